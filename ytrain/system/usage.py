"""Running totals of the work done."""

from collections.abc import Mapping


class Usage(dict[str, float]):
    """Counts and seconds by name. What has not been counted yet is 0."""

    def __missing__(self, name: str) -> float:
        return 0

    def add(self, *others: Mapping[str, float], **amounts: float) -> None:
        for other in (*others, amounts):
            for name, amount in other.items():
                self[name] += amount
