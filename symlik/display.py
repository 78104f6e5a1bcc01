"""The one door through which results reach the renderer above them."""

from types import ModuleType
from typing import Any


def showing() -> ModuleType:
    from symlik.api import showing

    return showing


class Displayed:
    """A result that shows itself as text in a terminal and typeset in a notebook."""

    def __str__(self) -> str:
        return showing().as_text(self)

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        return showing().as_bundle(self)
