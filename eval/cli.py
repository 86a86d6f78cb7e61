"""These are the entry points of the commands that measure players and study positions.

Each imports its command only when it is called, so that it loads no other command's libraries.
"""


def match(arguments: list[str]) -> None:
    from ytrain.eval.match import command

    command.run(arguments)


def ladder(arguments: list[str]) -> None:
    from ytrain.eval.ladder import command

    command.run(arguments)


def gtp(arguments: list[str]) -> None:
    from ytrain.eval.gtp import command

    command.run(arguments)


def analyse(arguments: list[str]) -> None:
    from ytrain.eval.analysis import command

    command.run(arguments)


def solve(arguments: list[str]) -> None:
    from ytrain.eval.solve import command

    command.run(arguments)


def openings(arguments: list[str]) -> None:
    from ytrain.eval.solve import openings_command

    openings_command.run(arguments)


def info(arguments: list[str]) -> None:
    from ytrain.eval import info

    info.run(arguments)
