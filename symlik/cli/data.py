"""The options that say where a command's data come from."""

from collections.abc import Callable
from typing import Any

import click

Command = Callable[..., Any]
_OPTIONS = (
    click.option("--column", metavar="NAME", help="The column that holds the observations."),
    click.option("--summary", metavar="TEXT", help='Statistics in place of a file: "n=112, sum(x_i)=4".'),
    click.option("--weights", metavar="COLUMN", help="How many times each row was observed."),
    click.option("--censored", metavar="COLUMN", help="1 where a time is right-censored, 0 where the event was seen."),
)


def data_options(command: Command) -> Command:
    """Adds options that have the names and the meanings of `symlik.fit`'s own keywords."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command
