"""The arguments that describe a model, shared by every command that takes one."""

import functools
import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import click

from symlik.errors import ModelError

if TYPE_CHECKING:
    from symlik.model.model import Model

Command = Callable[..., Any]
_DOMAIN = "NAME[=DOMAIN]"
_OPTIONS = (
    click.option(
        "--support", metavar="DOMAIN", help='Where the density lives: "(0, oo)", "{0, 1, ...}", "0 < x <= theta".'
    ),
    click.option("--parameter", multiple=True, metavar=_DOMAIN, help='To be estimated: "p=(0, 1)". Repeat for each.'),
    click.option(
        "--given", multiple=True, metavar="NAME[=VALUE]", help="A known parameter, symbolic or with its value."
    ),
    click.option("--known", multiple=True, metavar=_DOMAIN, help="A constant of the density that stays symbolic."),
    click.option("--covariate", multiple=True, metavar=_DOMAIN, help="A name with a fixed value in each row."),
    click.option("--variable", metavar="NAME", help="The observation's name in the density.  [default: x]"),
)
_NAMES = ("support", "parameter", "given", "known", "covariate", "variable")


def model_options(command: Command, several: bool = False) -> Command:
    """Adds MODEL and its options, and passes the command a `model`, or a list of `models` if there may be several."""

    @functools.wraps(command)
    def with_model(model: Any, **arguments: Any) -> Any:
        options = {name: arguments.pop(name) for name in _NAMES}
        if several:
            return command(models=[model_from(text, **options) for text in model], **arguments)
        return command(model=model_from(model, **options), **arguments)

    decorated: Command = with_model
    for option in (*reversed(_OPTIONS), click.argument("model", nargs=-1 if several else 1, required=True)):
        decorated = option(decorated)
    return decorated


def model_from(
    text: str,
    support: str | None,
    parameter: Sequence[str],
    given: Sequence[str],
    known: Sequence[str],
    covariate: Sequence[str],
    variable: str | None,
) -> "Model":
    from symlik.model.files import is_model_file, load
    from symlik.model.model import Model

    settings = dict(_named(setting) for option in given for setting in option.split(","))
    if is_model_file(text) or re.fullmatch(r"[A-Za-z][A-Za-z _-]{2,}", text):
        model = load(text)
        if support or parameter or known or covariate or variable:
            remedy = "Use --given, or type the density itself."
            raise ModelError(f"{text} already has its own names and domains.", remedy, "options_on_named_model")
    else:
        constants = dict(map(_named, known))
        parameters = dict(map(_named, parameter))
        constants |= {name: None for name in settings if name not in (*parameters, *constants)}
        covariates = dict(map(_named, covariate))
        model = Model(
            text, variable or "x", support=support, parameters=parameters, known=constants, covariates=covariates
        )
    fixed = {name: value for name, value in settings.items() if value is not None}
    return model.given(*(name for name in settings if name not in fixed), fixed) if settings else model


def _named(option: str) -> tuple[str, str | None]:
    """`p`, `p=(0, 1)`, `p in (0, 1)`, `p > 0` or `0 < p < 1`, as the name and what is said of it."""
    if match := re.fullmatch(r"\s*(\\?\w+)\s*(?:(?:=|:|∈|\bin\b)(.+))?", option):
        return match[1], match[2]
    if match := re.search(r"\\?[^\W\d]\w*(?<!\boo)(?<!\binf)", option):
        return match[0], option
    raise click.BadParameter(f"{option!r} names nothing; write it as NAME or NAME=VALUE.")
