"""This module keeps running totals of the work done."""

from collections.abc import Mapping


class Usage(dict[str, float]):
    """This dict holds counts and seconds by name. A name that has not been counted reads as 0."""

    def __missing__(self, name: str) -> float:
        return 0

    def add(self, *others: Mapping[str, float], **amounts: float) -> None:
        """Add the amounts in other mappings, and in keyword arguments, to the totals."""
        for other in (*others, amounts):
            for name, amount in other.items():
                self[name] += amount
