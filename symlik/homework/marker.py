"""Marking a script from top to bottom, under the conventions that suit it best."""

import re
from collections.abc import Iterator
from dataclasses import replace

import sympy as sp

from symlik.algebra.law import Law
from symlik.errors import NotationError
from symlik.homework.chains import Marker
from symlik.homework.evidence.scenes import Scene
from symlik.homework.glossary import Glossary
from symlik.homework.meaning.terms import Style
from symlik.homework.report import Mark, Report
from symlik.homework.rules.links import Setting
from symlik.homework.text.claims import Claim, claims
from symlik.notation.symbols import Quantity

MAX_CLAIMS = 5000
_NOTES = {
    "total_information": "I is read as the information in the whole sample.",
    "small_likelihood": "l is read as the likelihood itself.",
    "capital_log": "L is read as the log-likelihood.",
    "single": "The script is read as being about a single observation.",
}


def mark(law: Law, script: str, data: Scene | None = None, reveal: bool = False) -> Report:
    source = tuple(re.split(r"\r\n|\r|\n", script))
    try:
        found = claims(script, Glossary(law).names)
        if len(found) > MAX_CLAIMS:
            raise NotationError(f"The script is beyond the limit of {MAX_CLAIMS:,} formulas.", "Split it.", "limit")
    except NotationError as error:
        return Report((Mark(1, None, "unreadable", explanation=(str(error),)),), law.names, (source[0][:200],))
    setting, notes = Setting(Style(), data), []
    marks = Marker(law, setting, source, reveal).marks(found)
    for convention in _plausible_conventions(marks, found, law):
        other = (
            replace(setting, single=True)
            if convention == "single"
            else replace(setting, style=replace(setting.style, **{convention: True}))
        )
        rival = Marker(law, other, source, reveal).marks(found)
        if _faults(rival) < _faults(marks):
            setting, marks = other, _annotated(rival, marks, _NOTES[convention])
            notes.append(_NOTES[convention])
    return Report(tuple(marks), law.names, source, tuple(notes))


def _plausible_conventions(marks: list[Mark], found: list[Claim], law: Law) -> Iterator[str]:
    if all(mark.verdict == "correct" for mark in marks):
        return
    formulas = [word for mark in marks for word in mark.echo if isinstance(word, sp.Basic)]
    used = {quantity.name for formula in formulas for quantity in formula.atoms(Quantity)}
    if "I" in used and "I_n" not in used and not any(claim.says(r"per observation") for claim in found):
        yield "total_information"
    if "ell" in used and not any(
        "ell" in side.text or "ℓ" in side.text for claim in found for side in claim.sides if "L" in used
    ):
        yield from (
            ["small_likelihood"]
            if not any(
                claim.follows(r"log[- ]?likelihood(?: is| :)*")
                and re.match(r"\s*(l|ℓ|\\ell)\s*[(=]", claim.sides[0].text)
                for claim in found[:1]
            )
            else []
        )
    if "L" in used and "ell" not in used and any(claim.says(r"log[- ]?likelihood") for claim in found):
        yield "capital_log"
    whole = any(
        symbol.name in ("n", f"{law.variable}_i", f"{law.variable}bar")
        for formula in formulas
        for symbol in formula.atoms(sp.Symbol)
    )
    if not whole and any(
        mark.verdict == "correct" and mark.step in ("density", "log_density", "score") for mark in marks
    ):
        yield "single"


def _faults(marks: list[Mark]) -> tuple[int, int]:
    """A convention is taken only if fewer lines are wrong under it, or as many and fewer undecided."""
    verdicts = [mark.verdict for mark in marks]
    return verdicts.count("wrong") + verdicts.count("undecided"), verdicts.count("undecided")


def _annotated(marks: list[Mark], before: list[Mark], note: str) -> list[Mark]:
    changed = {mark.number for mark in before if mark.verdict != "correct"}
    return [
        replace(mark, explanation=(*mark.explanation, " " + note))
        if mark.number in changed and mark.verdict == "correct"
        else mark
        for mark in marks
    ]
