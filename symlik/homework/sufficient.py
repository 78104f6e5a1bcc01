"""Marking a claim that a statistic is sufficient."""

import sympy as sp

from symlik.algebra.evaluate import UnevaluableError
from symlik.algebra.forms import mentions
from symlik.homework import hints
from symlik.homework.evidence.calculator import Undecidable
from symlik.homework.evidence.scenes import Bench
from symlik.homework.report import Mark, Words
from symlik.homework.rules.sufficiency import Statistic, confusion, minimal
from symlik.homework.slips import Slip, sum_repairs
from symlik.homework.text.claims import Claim


def marked(line: int, statistic: Statistic, claim: Claim, bench: Bench, reveal: bool) -> Mark:
    try:
        return _marked(line, statistic, claim, bench, reveal)
    except (Undecidable, UnevaluableError) as doubt:
        return Mark(line, "sufficient", "undecided", explanation=(doubt.args[0],))


def _marked(line: int, statistic: Statistic, claim: Claim, bench: Bench, reveal: bool) -> Mark:
    if mentions(sp.Tuple(*statistic), bench.law.parameters):
        return Mark(
            line,
            "sufficient",
            "wrong",
            None,
            ("A statistic is a function of the data alone, and this holds a parameter.",),
        )
    least = minimal(bench)
    lost = confusion(statistic, least, bench)
    if claim.says(r"\b(?:not|isn't|cannot be) (?:a |jointly )?sufficient|insufficient"):
        return Mark(
            line, "sufficient", "correct" if lost else "wrong", explanation=() if lost else ("It is sufficient.",)
        )
    answer: Words = (" A minimal sufficient statistic is ", sp.Tuple(*least) if len(least) > 1 else least[0], ".")
    answer = answer if reveal and hints.printable(least[0]) else ()
    if lost:
        slip = _slip(statistic, least, bench)
        return Mark(line, "sufficient", "wrong", slip.name, (*hints.hint(slip), *hints.confused(lost, True), *answer))
    claims_minimal = claim.says(r"\bminimal") and not claim.says(r"\b(?:not|isn't)(?: \w+)? minimal")
    if claims_minimal and (spare := confusion(least, statistic, bench)):
        return Mark(line, "sufficient", "wrong", None, (*hints.confused(spare, False), *answer))
    return Mark(line, "sufficient", "correct")


def _slip(statistic: Statistic, least: Statistic, bench: Bench) -> Slip:
    try:
        for place, part in enumerate(statistic):
            for name, repaired in sum_repairs(part) if part.is_Pow or isinstance(part, sp.Function) else ():
                if confusion((*statistic[:place], repaired, *statistic[place + 1 :]), least, bench) is None:
                    return Slip(name)
        return Slip("dropped_term" if confusion(least, statistic, bench) is None else None)
    except Undecidable:
        return Slip()
