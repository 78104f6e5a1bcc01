"""What a script asserts: chains of equalities, with what the prose around each says about it."""

import re
from dataclasses import dataclass, field

from symlik.homework.text.formulas import Formula, Side, formulas
from symlik.homework.text.fragments import Fragment, Kind, fragments
from symlik.homework.text.markup import without_markup
from symlik.homework.text.words import CONNECTIVES, rewritten
from symlik.notation.names import Names

EQUALITIES = ("=", "≈", "∝", "∼")
_SUBJECTS = {
    r"observed (?:fisher )?information(?: matrix)?": "I_{{obs}}({})",
    r"(?:total|sample)(?: fisher| expected)* information(?: matrix)?": "I_n({})",
    r"information(?: matrix)? (?:in|for|of|from) (?:the |a )?(?:whole |full |entire )?sample(?: of size @)?": "I_n({})",
    r"information(?: matrix)? (?:per|(?:in|for|of|from) (?:one|a single|each)) observation": "I_1({})",
    r"(?:per-observation|unit)(?: fisher)? information": "I_1({})",
    r"information(?: matrix)?": "I({})",
    r"(?:asymptotic|approximate|large-sample|estimated) variance": r"\operatorname{{Var}}({})",
    r"variance(?= of)": r"\operatorname{{Var}}({})",
    r"standard error": "SE({})",
    r"(?:maximum[- ]likelihood|ml) estimat(?:e|or)|mle": r"\hat{{{}}}",
    r"second[- ]derivative|hessian": r"\ell''({})",
    r"score(?: function)?": r"\ell'({})",
    r"log[- ]?likelihood(?: function)?": r"\ell({})",
    r"likelihood(?: function)?": "L({})",
    r"log[- ]density": r"\log f({})",
    r"sufficient statistics?": "T({})",
}
_LEAD = re.compile(
    rf"(?<![\w-])(?:{'|'.join(f'({subject})' for subject in _SUBJECTS)})"
    r"(?P<object> (?:of|for|about|in|at|evaluated at)(?: the)?(?P<named> @| mle| estimat(?:e|or))?)?"
    r"(?P<verb>(?: (?:is|are|equals|becomes|:|then|therefore|thus|just|simply|given by|equal to|approximately))*)$"
)
_SUFFICIENT = re.compile(r"^(?: ,)?(?: which)? (?:is|are)(?: (?!not)\w+){0,3} sufficient")
_LONGEST_LEAD = 60


@dataclass
class Claim:
    sides: list[Side]
    """A blank first side continues the claim before."""
    before: str = ""
    """The words since the formula before, in lower case, with @ for each bare formula."""
    after: str = ""
    """The rest of its sentence."""
    conditions: list[Formula] = field(default_factory=list)

    @property
    def line(self) -> int:
        return self.sides[0].line

    @property
    def cut_short(self) -> bool:
        """Whether an unknown word follows so closely that it may belong to the formula."""
        word = re.match(r" ([a-z]+)", self.after)
        return word is not None and word[1] not in CONNECTIVES

    def says(self, pattern: str) -> bool:
        return bool(re.search(pattern, f"{self.before} @{self.after}"))

    def follows(self, pattern: str) -> bool:
        return bool(re.search(rf"\b(?:{pattern})$", self.before))


def claims(script: str, names: Names) -> list[Claim]:
    text = rewritten(without_markup(script), names.variable)
    items = list(formulas(fragments(text, names)))
    found: list[Claim] = []
    conditions: list[Formula] = []
    lead: list[Formula | Fragment] = []
    for place, item in enumerate(items):
        if isinstance(item, Formula):
            lead = lead[-_LONGEST_LEAD:]
            rest = _rest_of_sentence(item, items[place + 1 : place + 12])
            claim = Claim(item.sides, _worded(lead), _worded(rest))
            if _is_condition(claim):
                conditions.append(item)
            elif _completed(claim, lead, rest, names):
                found.append(claim)
                lead = []
                continue
        lead.append(item)
    by_line = {side.line: claim for claim in found for side in claim.sides}
    for condition in conditions:
        if condition.line in by_line:
            by_line[condition.line].conditions.append(condition)
    return found


def _worded(items: list[Formula | Fragment]) -> str:
    return "".join(" " + ("@" if isinstance(item, Formula) else item.text.lower()) for item in items)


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
        return not re.search(r"''|″|ell|ℓ|\b[lLI]'?\(|[d∂]\W{0,2}[2²]|partial", first.text) or claim.follows("if|when")
    simple = len(others) == 1 and len(first.text.strip(" \\{}")) < 9 and not re.search(r"[(\u0302]|hat", first.text)
    listing = re.match(r" , @", claim.after) and re.fullmatch(r"\s*-?[0-9a-z]\s*", others[0].text)
    at_point = claim.follows("for|if|when|whenever|under|(?:evaluated|evaluating|value|so|then|and|but|,|\\.) at")
    bare_at = claim.before.strip() == "at" or (claim.follows("at") and bool(re.search(r"hat|\u0302", others[0].text)))
    index = first.text.strip() in ("i", "j") or first.text.strip().startswith("H_")
    return simple and bool(listing or index or bare_at or (at_point and not _LEAD.search(claim.before)))


def _completed(claim: Claim, lead: list[Formula | Fragment], rest: list[Formula | Fragment], names: Names) -> bool:
    """Give the claim the left side that its prose names, and say whether it asserts anything."""
    first = claim.sides[0]
    if _SUFFICIENT.match(claim.after) and len(claim.sides) == 1:
        earlier = re.search(r"(?: @(?: ,| and))*$", claim.before)
        others = [item for item in lead if isinstance(item, Formula)][::-1][
            : earlier.group().count("@") if earlier else 0
        ]
        first.text = ", ".join([*(other.sides[0].text for other in others[::-1]), first.text])
        claim.sides = [Side("", first.line, "T"), Side("=", first.line, first.text)]
    elif subject := _LEAD.search(claim.before):
        _give_subject(claim, subject, lead, names)
    if claim.says("sufficient") or re.match(r"\s*T\b", claim.sides[0].text):
        _take_in_list(claim, rest)
    return len(claim.sides) > 1 or _stands_alone(claim, lead)


def _give_subject(claim: Claim, subject: re.Match[str], lead: list[Formula | Fragment], names: Names) -> None:
    template = next(template for place, template in enumerate(_SUBJECTS.values(), 1) if subject[place])
    first, named = claim.sides[0], subject["named"]
    bare = [item.sides[0].text for item in lead if isinstance(item, Formula)]
    if subject["object"] and not named:
        if len(claim.sides) > 1 and "(" not in first.text.lstrip()[1:] and not subject["verb"]:
            first.text = _head(template, first.text, names)
        return
    hats = ", ".join(rf"\hat{{{name}}}" for name in names.parameters)
    head = _head(template, bare[-1] if named == " @" else hats if named else "", names)
    ends = not claim.cut_short and not re.match(r" (?:of|in|at|to|from)\b", claim.after)
    if first.blank:
        first.text = head
    elif len(claim.sides) == 1 and subject["verb"] and ends and not re.fullmatch(r"\s*0\s*", first.text):
        claim.sides = [Side("", first.line, head), Side("=", first.line, first.text)]
    elif subject["verb"] and ends and len(claim.sides) > 1 and not re.match(_OWN_HEAD, first.text):
        claim.sides = [Side("", first.line, head), Side("=", first.line, first.text), *claim.sides[1:]]


_OWN_HEAD = r".*(?:hat|\u0302|partial|∂|ell|ℓ|\b[a-zA-Z]'*\(|\b[dLE]|[A-Z]_)|\W*\w+\W*(?:\^?[2²])?\s*$|\W*\w+(?:_\S+)?\(.*\)\s*$"


def _head(template: str, about: str, names: Names) -> str:
    about = about.strip()
    if "hat" in template:
        return about if re.search(r"hat|\u0302", about) else template.format(about or ", ".join(names.parameters))
    if template.startswith("T"):
        return "T"
    bracketed = re.fullmatch(r"\((.*,.*)\)", about)
    return template.format(bracketed[1] if bracketed else about).removesuffix("()")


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
