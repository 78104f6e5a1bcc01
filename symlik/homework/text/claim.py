"""One chain of equalities, with what the prose around it says."""

import re
from dataclasses import dataclass, field

from symlik.homework.text.formulas import Formula, Side
from symlik.homework.text.words import CONNECTIVES

ONE_OBSERVATION = r"(?:one|single|each|per)[- ](?:random )?(?:observation|count|draw|trial|data point)"


@dataclass
class Claim:
    sides: list[Side]
    """A blank first side continues the claim before."""
    before: str = ""
    """The words since the formula before, in lower case, with @ for each bare formula."""
    after: str = ""
    """The rest of its sentence."""
    mentioned: tuple[str, ...] = ()
    """What a statistic is said to be sufficient for."""
    remark: bool = False
    renamed: bool = False
    """Whether the prose has said which information its I is."""
    conditions: list[Formula] = field(default_factory=list)

    @property
    def line(self) -> int:
        return self.sides[0].line

    @property
    def cut_short(self) -> bool:
        """Whether an unknown word follows so closely that it may belong to the formula."""
        word = re.match(r" ([a-z]+)( @)?", self.after)
        return (
            word is not None and word[1] not in CONNECTIVES and (bool(word[2]) or not word[1].endswith(("ing", "ly")))
        )

    def says(self, pattern: str) -> bool:
        return bool(re.search(pattern, f"{self.before} @{self.after}"))

    def follows(self, pattern: str) -> bool:
        return bool(re.search(rf"\b(?:{pattern})$", self.before))
