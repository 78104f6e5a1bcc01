"""Signs beyond ASCII, by the names that LaTeX gives them."""

_GREEK_NAMES = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi chi psi "
    "omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega vartheta varphi"
)
GREEK = dict(zip(_GREEK_NAMES.split(), "αβγδεζηθικλμνξπρστυϕχψωΓΔΘΛΞΠΣΥΦΨΩϑφ", strict=True))

RELATIONS = {
    "le": "≤",
    "ge": "≥",
    "ne": "≠",
    "approx": "≈",
    "propto": "∝",
    "sim": "∼",
    "in": "∈",
    "to": "→",
    "mapsto": "↦",
    "Rightarrow": "⇒",
    "Leftrightarrow": "⇔",
    "mid": "∣",
}
OPERATIONS = {"times": "×", "cdot": "⋅", "pm": "±", "mp": "∓", "cup": "∪", "cap": "∩"}
LARGE = {"sum": "∑", "prod": "∏", "int": "∫"}
LETTERS = GREEK | {
    "ell": "ℓ",
    "infty": "∞",
    "partial": "∂",
    "nabla": "∇",
    "ldots": "…",
    "cdots": "⋯",
    "top": "⊤",
    "checkmark": "✓",
    "lfloor": "⌊",
    "rfloor": "⌋",
    "lceil": "⌈",
    "rceil": "⌉",
}

COMMANDS = {sign: f"\\{name}" for name, sign in (LETTERS | RELATIONS | OPERATIONS | LARGE).items()} | {
    "ε": r"\varepsilon",
    "−": "-",
    "′": "'",
    "″": "''",
    "‴": "'''",
    "ℝ": r"\mathbb{R}",
    "ℤ": r"\mathbb{Z}",
    "𝟏": r"\mathbf{1}",
    "{": r"\{",
    "}": r"\}",
    "%": r"\%",
}
"""LaTeX for each sign, in mathematics."""

_OPERATOR_NAMES = "log exp sin cos tan cot sec csc sinh cosh tanh coth arcsin arccos arctan min max det lim sup inf"
OPERATOR_NAMES = frozenset(_OPERATOR_NAMES.split())
"""The upright words that LaTeX has commands for."""

SUPERSCRIPTS = dict(zip("0123456789+−()ni⊤", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾ⁿⁱᵀ", strict=True))
SUBSCRIPTS = dict(zip("0123456789+−()aehijklmnoprstuvx", "₀₁₂₃₄₅₆₇₈₉₊₋₍₎ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ", strict=True))
