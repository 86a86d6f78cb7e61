"""The commands that measure players. Each loads only its own libraries."""


def match(arguments: list[str]) -> None:
    from ytrain.eval import match_command

    match_command.run(arguments)


def ladder(arguments: list[str]) -> None:
    from ytrain.eval import ladder_command

    ladder_command.run(arguments)


def gtp(arguments: list[str]) -> None:
    from ytrain.eval import gtp_command

    gtp_command.run(arguments)


def analyse(arguments: list[str]) -> None:
    from ytrain.eval import analysis_command

    analysis_command.run(arguments)
