"""Finding what a script asserts, and telling it from conditions and from formulas merely mentioned."""

import re
from dataclasses import replace

from symlik.homework.text.claim import Claim
from symlik.homework.text.formulas import Formula, Side, formulas
from symlik.homework.text.fragments import Fragment, Kind, fragments
from symlik.homework.text.markup import without_markup
from symlik.homework.text.subjects import LEAD, give_subject, spelled_out
from symlik.homework.text.words import CONNECTIVES, rewritten
from symlik.notation.names import Names

EQUALITIES = ("=", "≈", "∝", "∼")
_SUFFICIENT = re.compile(r"^(?: ,)?(?: which)? (?:is|are)(?: \w+){0,3} (?:in)?sufficient")
_IS = r"(?:^|[.,:]|so|and|then|thus|hence) @ (?:is|equals)(?: approximately| equal to| just)?"
_LONGEST_LEAD = 60


def claims(script: str, names: Names) -> list[Claim]:
    text = rewritten(without_markup(script), names.variable)
    items = list(formulas(fragments(text, names)))
    found: list[Claim] = []
    unowned: list[Formula] = []
    lead: list[Formula | Fragment] = []
    for place, item in enumerate(items):
        lead = [*lead[-_LONGEST_LEAD:], item]
        if not isinstance(item, Formula):
            continue
        rest = _rest_of_sentence(item, items[place + 1 : place + 12])
        claim = Claim(item.sides, _worded(lead[:-1]), _worded(rest), _objects([*lead, *rest]), item.remark)
        if conditional := _is_condition(claim):
            # A condition belongs to the claim before it on its line, or else to the one after.
            follows = found and found[-1].sides[-1].line == item.line
            (found[-1].conditions if follows else unowned).append(item)
        if (not conditional or _is_solution(claim, names)) and _completed(claim, lead[:-1], rest, names):
            claim.conditions += [
                condition for condition in unowned if condition.line == item.line and condition is not item
            ]
            found.append(claim)
            lead, unowned = [], []
    return found


def _is_solution(claim: Claim, names: Names) -> bool:
    """In `it is zero when θ = x̄`, the condition is itself a claim."""
    statistic = re.search(rf"sum|[Σ∑\u0304]|bar|overline|{re.escape(names.variable)}_", claim.sides[-1].text)
    return claim.sides[1].relation == "=" and claim.follows("if|when|for") and statistic is not None


def _worded(items: list[Formula | Fragment]) -> str:
    return "".join(" " + ("@" if isinstance(item, Formula) else item.text.lower()) for item in items)


def _objects(items: list[Formula | Fragment]) -> tuple[str, ...]:
    """What follows `sufficient for`."""
    if not any(isinstance(item, Fragment) and item.text == "sufficient" for item in items):
        return ()
    return tuple(
        item.sides[0].text
        for place, item in enumerate(items)
        if isinstance(item, Formula)
        and re.search(r"(?:sufficient|statistics?) for(?: @ (?:and|,))*$", _worded(items[:place][-6:]))
    )


def _rest_of_sentence(formula: Formula, items: list[Formula | Fragment]) -> list[Formula | Fragment]:
    rest = []
    for item in items:
        if item.line > formula.sides[-1].line or (isinstance(item, Fragment) and item.kind == Kind.STOP):
            break
        rest.append(item)
    return rest


def _is_condition(claim: Claim) -> bool:
    """θ > 0, `for x = 0` and `i = 1, ..., n` say where a claim holds, and claim nothing themselves."""
    first, *others = claim.sides
    if not others or first.blank:
        return False
    if all(side.relation not in EQUALITIES for side in others):
        if others[0].relation == "∈" and re.search(r"hat|\u0302", first.text) and not claim.follows("if|when|for"):
            return False
        return not re.search(r"''|″|ell|ℓ|\b[lLI]'?\(|[d∂]\W{0,2}[2²]|partial", first.text) or claim.follows("if|when")
    simple = len(others) == 1 and len(first.text.strip(" \\{}")) < 9 and not re.search(r"[(\u0302]|hat", first.text)
    listing = re.match(r" , @", claim.after) and re.fullmatch(r"\s*-?[0-9a-z]\s*", others[0].text)
    at_point = claim.follows(
        "for|(?:if|when)(?: all)?|whenever|under|(?:evaluated|evaluating|value|so|then|and|but|,|\\.) at"
    )
    bare_at = claim.before.strip() == "at" or (claim.follows("at") and bool(re.search(r"hat|\u0302", others[0].text)))
    index = first.text.strip() in ("i", "j") or re.fullmatch(r"H_\{?[01aA]\}?", first.text.strip())
    return simple and bool(listing or index or bare_at or (at_point and not LEAD.search(claim.before)))


def _completed(claim: Claim, lead: list[Formula | Fragment], rest: list[Formula | Fragment], names: Names) -> bool:
    """Give the claim the left side that its prose names, and say whether it asserts anything."""
    first = claim.sides[0]
    first.text = spelled_out(first.text, names) if len(claim.sides) > 1 else first.text
    if _SUFFICIENT.match(claim.after) and len(claim.sides) == 1:
        earlier = re.search(r"(?: @(?: ,| and))*$", claim.before)
        others = [item for item in lead if isinstance(item, Formula)][::-1][
            : earlier.group().count("@") if earlier else 0
        ]
        first.text = ", ".join([*(other.sides[0].text for other in others[::-1]), first.text])
        claim.sides = [Side("", first.line, "T"), Side("=", first.line, first.text)]
    elif subject := LEAD.search(claim.before):
        give_subject(claim, subject, [item.sides[0].text for item in lead if isinstance(item, Formula)], names)
    elif len(claim.sides) == 1 and (named := _named_before(claim, lead)):
        claim.sides = [Side("", first.line, named), Side("≈", first.line, first.text)]
    elif first.blank and re.search(r"[a-z]$", claim.before) and not claim.follows("|".join(CONNECTIVES)):
        # `the result = 0` does not continue the chain above it.
        claim.sides = [replace(claim.sides[1], relation=""), *claim.sides[2:]]
        return claim.sides[-1].text.strip() != "0" or len(claim.sides) > 1
    if claim.says("sufficient") or re.match(r"\s*T\b", claim.sides[0].text):
        _take_in_list(claim, rest)
    return len(claim.sides) > 1 or _stands_alone(claim, lead)


def _named_before(claim: Claim, lead: list[Formula | Fragment]) -> str | None:
    """The θ̂ of `θ̂ is x̄.`, where it opens its clause."""
    formulas = [item for item in lead if isinstance(item, Formula)]
    if re.search(_IS + "$", claim.before) and claim.after.strip()[:1] in ("", ",") and len(formulas[-1].sides) == 1:
        text = formulas[-1].sides[0].text
        return (
            text
            if re.search(r"hat|\u0302|(?:SE|Var|I)\(", text)
            and not re.match(r"\s*\W*(?:math\w+\W*)?N", claim.sides[0].text)
            else None
        )
    return None


def _take_in_list(claim: Claim, rest: list[Formula | Fragment]) -> None:
    """`T = Σx, Σx²` and `the sufficient statistics are Σx and Σx²` name one statistic."""
    while len(claim.sides) > 1 and len(rest) > 1 and _worded(rest[:2]) in (" , @", " and @"):
        following, rest = rest[1], rest[2:]
        if not isinstance(following, Formula) or len(following.sides) > 1:
            break
        claim.sides[-1].text += ", " + following.sides[0].text


def _stands_alone(claim: Claim, lead: list[Formula | Fragment]) -> bool:
    """A formula with a line to itself, or an interval, is part of the working even though it has no left side."""
    text = claim.sides[0].text
    if re.search(r"±|\\pm", text) and claim.says(r"interval|\bci\b"):
        return True
    if claim.says(r"interval|\bci\b") and re.fullmatch(r"\s*[(\[][-−0-9. ]+,[-−0-9. ]+[)\]]\s*", text):
        return True
    alone = not claim.after.strip(" ,") and not (lead and lead[-1].line == claim.line)
    return (
        alone
        and bool(re.search(r"\S\s*(?:[-+*/^−±]|\\frac|\\sum|Σ)", " ." + text))
        and bool(re.search(r"[^\W\d]", text))
    )
