"""The questions that follow an estimate. Each function returns its steps, or none where it does not apply."""

from symlik.derivation.followups.bound import cramer_rao
from symlik.derivation.followups.delta import invariance
from symlik.derivation.followups.exact import exact_moments
from symlik.derivation.followups.hypotheses import null_tests
from symlik.derivation.followups.matching import method_of_moments

__all__ = ["cramer_rao", "exact_moments", "invariance", "method_of_moments", "null_tests"]
