"""How results show themselves in a terminal and in a notebook."""

from typing import Any

from symlik.rendering import formats
from symlik.rendering.document import Document
from symlik.rendering.handout import Part, handout
from symlik.rendering.wording import Wording


def as_text(result: Any, colour: bool = False) -> str:
    return formats.as_text(_document(result), colour=colour).rstrip("\n")


def as_bundle(result: Any) -> dict[str, str]:
    document = _document(result)
    return {"text/markdown": formats.as_markdown(document), "text/plain": formats.as_text(document).rstrip("\n")}


def _document(result: Any) -> Document:
    # By name, so that showing one kind of result loads none of the others.
    kind = next(cls.__name__.lower() for cls in type(result).__mro__ if cls.__module__.startswith("symlik."))
    if kind == "derivation":
        return handout([Part(result.working.law, tuple(result.steps))])
    names = getattr(getattr(result, "law", result), "names", None)
    return Document(tuple(Wording(names.declared if names else ()).blocks(f"results/{kind}", **{kind: result})))
