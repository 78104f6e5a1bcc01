"""One pass down a script: each chain is read, judged link by link, and explained."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product

import sympy as sp

from symlik.algebra.forms import parts
from symlik.algebra.law import Law
from symlik.errors import NotationError
from symlik.homework import hints, intervals, sufficient
from symlik.homework.answers import revealed
from symlik.homework.evidence.calculator import Undecidable
from symlik.homework.evidence.scenes import bench_of
from symlik.homework.glossary import INTRODUCING, Definition, Glossary
from symlik.homework.meaning.beliefs import Beliefs
from symlik.homework.meaning.resolver import NAMED, Resolver
from symlik.homework.meaning.terms import has_data, has_hats, hats, parameters_in, unhatted
from symlik.homework.report import Mark, Words
from symlik.homework.rules.following import Trail
from symlik.homework.rules.judging import judged
from symlik.homework.rules.links import Link, Outcome, Setting
from symlik.homework.slips import diagnosed
from symlik.homework.steps import subject_of
from symlik.homework.text.claims import Claim
from symlik.homework.text.formulas import Side
from symlik.notation.reading.functions import is_condition
from symlik.notation.symbols import Expectation, Quantity

_ONE_ROW = r"(?:one|single|each|per)[- ](?:random )?(?:observation|count|draw|trial|data point|sample point)"
_SUBSTITUTING = r"substitut|plug|profil|evaluat|\bat the (?:mle|estimat|maxim)|\bat @|estimated information|insert"
_WHOLE_SAMPLE = re.compile(r"\\(?:mathbf|boldsymbol|bm|vec|underline)|𝐱")
_ARGMAX = re.compile(r"arg\W{0,3}\s*max")
_HAT_WITH_ARGUMENTS = re.compile(
    r"^(\s*(?!.*(?:SE|se|[Vv]ar\b|I|V|J|ell|Cov))(?:\\(?:wide)?hat[^()]*|[^()\s]*(?:\u0302|_hat)[^()\s]*))(?:\\left)?\([^()+*/-]*\)\s*$"
)


@dataclass
class Chain:
    """The chain that the next line may continue."""

    heads: tuple[sp.Basic, ...]
    last_false: tuple[int, Link] | None = None
    """The side before, if it was false, with the line at which that fault began."""
    last_true: sp.Basic | None = None


class Marker:
    def __init__(self, law: Law, setting: Setting, source: tuple[str, ...], reveal: bool) -> None:
        self.law, self.setting, self.source, self.reveal = law, setting, source, reveal
        self.glossary = Glossary(law, setting.data.size if setting.data else None)
        self.truth = Beliefs(law)
        self.trail = Trail(self.truth)
        self.chain: Chain | None = None
        self.claims: list[Claim] = []
        self.definitions: dict[int, Definition] = {}

    def marks(self, claims: list[Claim]) -> list[Mark]:
        self.claims = claims
        self._survey()
        found: list[Mark] = []
        for place, claim in enumerate(claims):
            try:
                found += self._claim(claim, self.definitions.get(place))
            except NotationError as error:
                found.append(_unreadable(claim.line, error))
            except Undecidable as doubt:
                found.append(Mark(claim.line, None, "undecided", explanation=(str(doubt),)))
        return [replace(mark, names=self.law.names.declared) for mark in found]

    def _survey(self) -> None:
        """A definition may follow its use, and an estimate the formula that needs it."""
        estimated = set()
        for place, claim in enumerate(self.claims):
            with suppress(NotationError):
                if definition := self.glossary.definition(claim):
                    self.definitions[place] = definition
                    if definition.name not in self.glossary.own:
                        self.glossary.define(definition)
                elif len(self.law.parameters) > 1 and not claim.sides[0].blank:
                    head = self._heads(claim.sides[0].text)[0]
                    estimated |= set(parameters_in(head, self.law)) if not parts(head, NAMED) else set()
        self.setting = replace(self.setting, estimated=frozenset(estimated))

    def _heads(self, text: str) -> tuple[sp.Basic, ...]:
        return self.glossary.read(_HAT_WITH_ARGUMENTS.sub(r"\1", text))

    def _claim(self, claim: Claim, definition: Definition | None) -> Iterator[Mark]:
        sides = [side for side in claim.sides if not _ARGMAX.search(side.text)]
        if intervals.is_interval(claim):
            yield from self._interval(claim)
        elif definition:
            yield from self._definition(claim, definition)
        elif len(claim.sides) == 1:
            yield self._unnamed(claim)
        elif len(sides) > 1 and not self._names_a_distribution(sides):
            yield from self._chain(claim, sides)

    def _names_a_distribution(self, sides: list[Side]) -> bool:
        """X ∼ Poisson(θ) restates the question."""
        normal = re.match(r"\s*(?:\\math\w+\s*\{?)?(?:N|Normal|𝒩)\b", sides[1].text)
        return sides[1].relation == "∼" and not normal and not re.search(r"(?i)var|se\W", sides[0].text)

    def _chain(self, claim: Claim, sides: list[Side]) -> Iterator[Mark]:
        first, *rest = sides
        if first.blank and self.chain is None:
            raise Undecidable("The left side of this line could not be read, so it cannot be checked.")
        if not first.blank:
            self.chain = None
            heads, rest = self._led_by_quantity(self._heads(first.text), first, rest)
            self.chain = Chain(heads)
        setting = self._setting(claim)
        for place, side in enumerate(rest):
            try:
                for mark in self._side(claim, side, setting, last=place == len(rest) - 1):
                    shown = place and rest[place - 1].line == side.line and mark.echo[1:2] == (f" {side.relation} ",)
                    yield replace(mark, echo=("", *mark.echo[1:])) if shown else mark
            except NotationError as error:
                yield _unreadable(side.line, error)

    def _led_by_quantity(
        self, heads: tuple[sp.Basic, ...], first: Side, rest: list[Side]
    ) -> tuple[tuple[sp.Basic, ...], list[Side]]:
        """In 0 = ℓ′(θ) = ... and x̄ = θ̂, the step is not named on the left."""
        if parts(heads[0], NAMED) or has_hats(heads[0]) or any(side.relation != "=" for side in rest):
            return heads, rest
        for place, side in enumerate(rest):
            with suppress(NotationError):
                other = self.glossary.read(side.text)
                subject = subject_of(other[0], self.law, self.setting.style)
                if (
                    subject.term
                    or subject.step in ("variance", "standard_error")
                    or other[0] in hats(self.law).values()
                ):
                    return other, [replace(first, relation="="), *rest[:place], *rest[place + 1 :]]
        return heads, rest

    def _setting(self, claim: Claim) -> Setting:
        guards = []
        for condition in claim.conditions:
            with suppress(NotationError):
                guard = self.glossary.read("".join(f" {side.relation} {side.text}" for side in condition.sides))[0]
                listing = isinstance(guard, sp.Eq) and (guard.lhs in self.law.columns or claim.says(r"@ , @ , @"))
                guards += [guard] if is_condition(guard) and not (listing and claim.says("@ , @")) else []
        if not claim.sides[0].blank:
            one_row = claim.says(_ONE_ROW) or (self.setting.one_row and not claim.says(r"sample|observations"))
            joint = claim.says("joint") or bool(_WHOLE_SAMPLE.search(claim.sides[0].text))
            self.setting = replace(self.setting, one_row=one_row, joint=joint, substituted=claim.says(_SUBSTITUTING))
        return replace(self.setting, guards=tuple(guards))

    def _side(self, claim: Claim, side: Side, setting: Setting, last: bool) -> Iterator[Mark]:
        assert self.chain is not None
        if claim.says(r"@(?: ,)? (?:otherwise|elsewhere|else)") and side.text.strip() in ("0", r"-\infty", "-oo", "−∞"):
            return
        links = list(self._links(self.chain.heads, side.relation, side.text))
        if isinstance(links[0].value, Quantity) and links[0].value.name == "N":
            yield from (self._marked(side.line, [link], setting) for link in self._normal(links[0]))
        elif side.relation == "∈":
            yield from (self._marked(side.line, [link], setting) for link in links[:1])
        else:
            mark = self._marked(side.line, links, setting)
            if mark.verdict == "wrong" and last and claim.cut_short:
                word = claim.after.split()[0]
                mark = Mark(
                    side.line,
                    mark.step,
                    "unreadable",
                    None,
                    (f"The formula runs on into the word {word!r}.",),
                    mark.echo,
                )
            yield mark

    def _links(self, heads: tuple[sp.Basic, ...], relation: str, text: str) -> Iterator[Link]:
        """Under each reading of the two sides; a ± stands for either root."""
        for spelled in dict.fromkeys(intervals.PLUS_OR_MINUS.sub(sign, text) for sign in "+-"):
            for head, (choice, value) in product(heads[:3], enumerate(self.glossary.read(spelled))):
                nudged = self.glossary.nudged(spelled, choice, self.setting.data is not None)
                yield Link(head, "≈" if relation == "∼" else relation, value, nudged)

    def _normal(self, link: Link) -> list[Link]:
        """θ̂ ∼ N(m, v) claims a mean and a variance."""
        if len(link.value.arguments) != 2:
            raise Undecidable("A normal distribution needs a mean and a variance.")
        mean, variance = link.value.arguments
        limiting = has_hats(link.head) and not has_data(link.head, self.law)
        centre = unhatted(link.head, self.law) if limiting else Expectation(link.head)
        spread = Link(Quantity("Var", link.head), "≈", variance)
        return (
            [spread]
            if centre == mean or (limiting and mean == 0 and centre.is_Matrix)
            else [Link(centre, "=", mean), spread]
        )

    def _marked(self, line: int, links: list[Link], setting: Setting, step: str | None = None) -> Mark:
        outcomes = []
        for link in links:
            outcomes.append((link, judged(link, setting, self.truth)))
            if outcomes[-1][1].holds:
                break
        link, outcome = outcomes[-1] if outcomes[-1][1].holds else outcomes[0]
        if not outcome.holds and self._rounds_last(link, setting):
            outcome = Outcome(True, outcome.style)
        subject = subject_of(link.head, self.law, outcome.style)
        about = parameters_in(sp.Tuple(*subject.term.coordinates) if subject.term else link.head, self.law)
        mark = Mark(
            line, step or subject.step, "correct", echo=_echo(link), about=tuple(map(str, about or self.law.parameters))
        )
        if outcome.holds is False:
            return self._false(mark, links, outcome, setting)
        if self.chain and link.value != 0:
            self.chain.last_false, self.chain.last_true = None, link.value if outcome.holds else None
        if outcome.holds and subject.term and link.value != 0 and subject.step != "information":
            self.setting = replace(
                self.setting, one_row=outcome.style.one_row or (setting.one_row and subject.term.row)
            )
        return replace(
            mark,
            verdict="correct" if outcome.holds else "undecided",
            explanation=(outcome.reason,) * bool(outcome.reason),
        )

    def _rounds_last(self, link: Link, setting: Setting) -> bool:
        """A number worked out from rounded figures is right if it is what those figures give."""
        before = self.chain and self.chain.last_true
        return bool(
            link.nudged
            and before is not None
            and before.is_number
            and judged(replace(link, head=before), setting, self.truth).holds
        )

    def _false(self, mark: Mark, links: list[Link], outcome: Outcome, setting: Setting) -> Mark:
        origin, link = next(
            ((line, link) for link in links[:4] if (line := self._origin(link, setting))), (None, links[0])
        )
        self.trail.record(origin or mark.number, link, outcome.style)
        if self.chain:
            self.chain.last_false, self.chain.last_true = (origin or mark.number, link), None
        answer = revealed(link.head, self.law, outcome.style) if self.reveal else ()
        if origin:
            return replace(
                mark,
                verdict="carried",
                explanation=(f"This follows from the slip in line {origin}.", *answer),
                echo=_echo(link),
            )
        assert outcome.comparison is not None and outcome.witness is not None
        step = subject_of(link.head, self.law, outcome.style).step
        slip = diagnosed(outcome.comparison, outcome.witness, step, self.law)
        example = hints.counterexample(outcome.comparison, outcome.witness, step, has_hats(link.value))
        return replace(mark, verdict="wrong", mistake=slip.name, explanation=(*hints.hint(slip), *example, *answer))

    def _origin(self, link: Link, setting: Setting) -> int | None:
        if origin := self.trail.source(link, setting):
            return origin
        line, before = (self.chain and self.chain.last_false) or (None, None)
        rewritten = before is not None and judged(replace(link, head=before.value), setting, self.truth).holds
        return line if rewritten else None

    def _definition(self, claim: Claim, definition: Definition) -> Iterator[Mark]:
        self.chain = None
        self.glossary.define(definition)
        value = self.glossary.read(definition.body)[0]
        others = [side for side in claim.sides[1:] if side.text != definition.body]
        if claim.sides[1].text != definition.body or len(others) == len(claim.sides) - 1:
            others = claim.sides[1:-1]
        self.chain = Chain((value,))
        if self._claims_sufficiency(claim, definition):
            yield self._sufficiency(claim, definition, value)
        elif not claim.follows(INTRODUCING + "|and") and not self._is_used(claim, definition):
            explanation = (f"{definition.name} is not a step of the recipe, and is not used again.",)
            yield Mark(
                claim.line,
                None,
                "undecided",
                None,
                explanation,
                (definition.name, " = ", value) * hints.printable(value),
            )
        for side in others:
            yield from self._side(claim, side, self.setting, last=False)

    def _is_used(self, claim: Claim, definition: Definition) -> bool:
        word = re.compile(rf"(?<![A-Za-z]){re.escape(definition.name.partition('_')[0])}|[^\x00-\x7f]")
        texts = (side.text for other in self.claims if other is not claim for side in other.sides)
        return any(word.search(text) for text in texts)

    def _claims_sufficiency(self, claim: Claim, definition: Definition) -> bool:
        if "sufficient" in claim.after or claim.follows(r"sufficient(?: \S+){0,8}"):
            return not claim.follows(INTRODUCING) or "sufficient" in claim.after
        bare = (
            claim.sides[0].text.strip() == "T"
            and not claim.says("sufficient|factori")
            and self._is_used(claim, definition)
        )
        return (
            definition.name[0] == "T"
            and len(definition.name.partition("_")[0]) == 1
            and not bare
            and not claim.follows(INTRODUCING)
        )

    def _sufficiency(self, claim: Claim, definition: Definition, value: sp.Basic) -> Mark:
        """Statistics that are named together, or numbered T₁ and T₂, are claimed to be sufficient together."""
        companions = [
            self.glossary.meanings.get(sp.Symbol(other.name), value)
            for place, other in self.definitions.items()
            if other != definition
            and (self.claims[place].line == claim.line or "T_" == other.name[:2] == definition.name[:2])
        ]
        resolve = Resolver(self.truth, self.setting.style)
        readings = [
            resolve(part)
            for part in (
                value,
                *(companions if "_" in definition.name or claim.says("statistics|jointly|together") else ()),
            )
        ]
        statistic = tuple(entry for part in readings for entry in (part.flat() if part.is_Matrix else [part]))
        if not all(isinstance(entry, sp.Expr) for entry in statistic):
            raise Undecidable("A condition stands where a statistic is needed.")
        mark = sufficient.marked(claim.line, statistic, claim, bench_of(self.law), self.reveal)
        return replace(mark, echo=_echo(Link(Quantity("T"), "=", value)))

    def _interval(self, claim: Claim) -> Iterator[Mark]:
        self.chain = None
        for side in claim.sides:
            level = intervals.level_in(" ".join(self.source[max(0, claim.line - 2) : side.line]))
            options = intervals.restated(side.text, self.glossary.names, level)
            centred = (
                option for option in options if judged(self._restated(*option[0])[0], self.setting, self.truth).holds
            )
            for head, text in next(centred, options[0] if options else []):
                yield self._marked(side.line, self._restated(head, text), self.setting, "interval")

    def _restated(self, head: str, text: str) -> list[Link]:
        return list(self._links(self.glossary.read(head), "≈", text))

    def _unnamed(self, claim: Claim) -> Mark:
        """A formula with no left side is right if it is one of the steps."""
        side = claim.sides[0]
        heads = [
            "L",
            "ell",
            "log f",
            *(text.format(rf"{name}") for name in self.law.names.parameters for text in _STEP_HEADS),
        ]
        for head in heads:
            links = list(self._links(self.glossary.read(head), "=", side.text))
            if links[0].value != 0 and any(judged(link, self.setting, self.truth).holds for link in links[:2]):
                self.chain = Chain((links[0].head,))
                return self._marked(side.line, links, self.setting)
        self.chain = Chain(self.glossary.read(side.text))
        return Mark(side.line, None, "undecided", None, ("Say what this formula is equal to.",), _echo(links[0])[2:])


_STEP_HEADS = ("ell'({0})", "ell''({0})", r"\hat{{{0}}}", "I_1({0})", "I_n({0})")


def _echo(link: Link) -> Words:
    head, value = (side if hints.printable(side) else "…" for side in (link.head, link.value))
    return head, f" {link.relation} ", value


def _unreadable(line: int, error: NotationError) -> Mark:
    place = (
        f" It stops at {error.span.text[error.span.start : error.span.end][:40]!r}."
        if error.span and error.code == "limit"
        else ""
    )
    return Mark(line, None, "unreadable", None, (f"{error.cause} {error.remedy}{place}".strip(),))
