"""Everything that symlik raises for a user's mistake."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Span:
    """A stretch of a user's text, kept as data so that each display can underline it in its own way."""

    text: str
    start: int
    end: int

    def underlined(self, width: int = 100) -> str:
        line_start = self.text.rfind("\n", 0, self.start) + 1
        first = max(line_start, self.start - width // 2)
        line = self.text[first : first + width].partition("\n")[0].replace("\t", " ")
        offset = self.start - first
        return f"{line}\n{' ' * offset}{'^' * max(1, min(self.end - self.start, len(line) - offset))}"


class SymlikError(Exception):
    """A cause, its remedy, a stable code for programs, and the place in the text if there is one."""

    def __init__(self, cause: str, remedy: str = "", code: str = "error", span: Span | None = None) -> None:
        super().__init__(cause, remedy, code, span)
        self.cause, self.remedy, self.code, self.span = cause, remedy, code, span

    def __str__(self) -> str:
        message = f"{self.cause} {self.remedy}".strip()
        return f"{message}\n{self.span.underlined()}" if self.span else message


class NotationError(SymlikError):
    """Text that cannot be read as a formula."""


class ModelError(SymlikError):
    """A model that is incomplete, or is not a probability distribution."""


class DataError(SymlikError):
    """Data that cannot be read, or cannot have come from the model."""


class NoMaximumError(SymlikError):
    """The likelihood rises towards a supremum that it never attains."""


class NotIdentifiableError(SymlikError):
    """Different parameter values give the same distribution."""
