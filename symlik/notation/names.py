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
    defined: tuple[str, ...] = ()
    """Names that a student has introduced."""
    size: int | None = None
    """The sample size where it is known, so that a sum may run to it."""

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.variable, *self.covariates)

    @property
    def declared(self) -> tuple[str, ...]:
        return (*self.columns, *self.parameters, *self.known, *self.defined)
