"""What the reader knows about a model's names."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Names:
    variable: str = "x"
    parameters: tuple[str, ...] = ()
    known: tuple[str, ...] = ()
    covariates: tuple[str, ...] = ()
    open: bool = False
    """Whether an undeclared name is a new symbol, as in a density, or an error, as in homework."""
