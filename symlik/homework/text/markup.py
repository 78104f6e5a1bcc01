"""Taking LaTeX's and Markdown's markup out of a script, with every line left where it was."""

import re
import unicodedata
from dataclasses import dataclass

from symlik.errors import NotationError

MAX_CHARACTERS = 1_000_000
_MOST_EXPANSIONS = 8
_LONGEST_ARGUMENT = 2000


@dataclass(frozen=True)
class Macro:
    arguments: int
    body: str


_BUILT_IN = {
    **dict.fromkeys(
        re.findall(r"\w+", "nonumber notag qed qedhere noindent maketitle newpage hfill centering par"), Macro(0, " ")
    ),
    **dict.fromkeys(
        re.findall(
            r"\w+", "small large strut itshape bfseries smallskip medskip bigskip checkmark square blacksquare newline"
        ),
        Macro(0, " "),
    ),
    **dict.fromkeys(re.findall(r"\w+", "label hspace vspace phantom hphantom vphantom color"), Macro(1, " ")),
    **dict.fromkeys(re.findall(r"\w+", "title author date ref eqref cite url includegraphics footnote"), Macro(1, " ")),
    **dict.fromkeys(re.findall(r"\w+", "boxed Aboxed fbox ensuremath smash"), Macro(1, "#1")),
    **dict.fromkeys(re.findall(r"\w+", "section subsection subsubsection paragraph"), Macro(1, r"\text{#1. }")),
    **dict.fromkeys(("overset", "parbox", "stackrel", "textcolor"), Macro(2, " #2 ")),
    **dict.fromkeys(("dv", "pdv"), Macro(2, r"\frac{\partial #1}{\partial #2}")),
    **dict.fromkeys(("underbrace", "overbrace"), Macro(1, " #1 ")),
    "tag": Macro(1, r"\text{, note #1,}"),
    "underset": Macro(2, "#2_{#1}"),
    "xrightarrow": Macro(1, r"\to "),
}
_DEFINITION = re.compile(
    r"\\(?P<how>(?:re)?newcommand|providecommand|def|DeclareMathOperator)\*?\s*\{?\\(?P<name>[A-Za-z]+)\}?"
    r"\s*(?:\[(?P<count>[0-9])\]|(?P<marks>(?:#[0-9])*))\s*(?=\{)"
)
_COMMAND = re.compile(r"\\\\|\\([A-Za-z]+)\*?")
_ARGUMENT = re.compile(r"\s*(\\[A-Za-z]+|\S)")
_BLANKED = (
    r"(?s:\\end\{document\}.*)",
    r"(?s:\A---\n(?:\w+:[^\n]*\n)+---)",
    r"<!--(?:[^-]|-(?!->)){0,2000}-->",
    r"(?m)^[ \t]*(?:```|~~~).*",
    r"(?m)^[ \t]*(?:import |from \w+ import |print\(|.{0,200}\b(?:symbols|Symbol|IndexedBase|Idx)\().*",
    r"\\(?:documentclass|usepackage)\b.*",
    r"(?m)^[ \t]*(?:[-=_*][ \t]*){3,}$",
    r"\\(?:begin|end)\{(?:document|enumerate|itemize|center|proof|solution|problem|exercise|quote)\}(?:\[.*?\])?",
    r"\\item\b(?:\[.*?\])?",
    r"(?<=\\\\)\[-?[0-9.]+[a-z]{2}\]",
    r"\b(?:sp|sym|sympy|np|numpy|math)\.(?=[A-Za-z])",
    r"[`✓✔□∎■]",
    r"\\\)\\allowbreak(?:\{\})?\\\(|\\allowbreak\b(?:\{\})?",
)
_LABEL = re.compile(
    r"(?m)^(?:[ \t]*(?:[>#]+|[•◦▪*]|\(?(?:[0-9]{1,3}[a-z]?|[a-z]|[ivx]{1,4})\)(?![ \t]*[-+*/^=])"
    r"|[0-9]{1,3}(?:\.[0-9])?[a-z]?[.:]|[a-h]\."
    r"|(?i:step|part|question|problem|exercise|line|stage|q)\.? ?\(?(?:[0-9]{1,3}[a-z]?|[a-z]\b)\)?[.:]?)"
    r"(?=[ \t]|$)){1,4}"
)
_BULLET = re.compile(r"(?m)^[ \t]{0,8}[-+] +(?=.*[=≈∝]|[A-Z][a-z]+ |\$)")
_CURVATURE = re.compile(r"E[\[(]|\S{1,4}(?:''|″)|[d∂](?:²|\^2)")
_EMPHASIS = re.compile(
    r"(?<![^\s(])(\*\*|__|\*(?=[A-Za-z]{2}[^*=\n]{0,80}\*))(?=\S)(.{1,300}?)(?<=\S)\1(?=[\s.,:;)]|$)"
)


def without_markup(script: str) -> str:
    if len(script) > MAX_CHARACTERS:
        raise _too_long()
    text = script.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    text = "".join(c if c.isprintable() or c in "\n\t" else " " * (unicodedata.category(c) != "Cf") for c in text)
    text = re.sub(r"(?m)^[ \t]*%.*", "", text)
    if "\\" in text:
        text = _expanded(re.sub(r"(?<!\\)(?<![0-9]{2})%.*", "", text))
        preamble, begin, body = text.partition(r"\begin{document}")
        text = _blank(preamble) + body if begin else text
    for pattern in _BLANKED:
        text = re.sub(pattern, lambda match: _blank(match.group()), text)
    return _without_bullets(_LABEL.sub("", _EMPHASIS.sub(r"\2", text)))


def _too_long() -> NotationError:
    return NotationError(f"The script is beyond the limit of {MAX_CHARACTERS:,} characters.", "Split it.", "limit")


def _blank(text: str) -> str:
    return "\n" * text.count("\n")


def _without_bullets(text: str) -> str:
    """A dash before ℓ″ or E[...] is a minus sign, unless the script is a list."""
    listed = any(not _CURVATURE.match(text, bullet.end()) for bullet in _BULLET.finditer(text))
    displayed = "\\begin" in text or "$$" in text

    def replacement(bullet: re.Match[str]) -> str:
        worded = re.compile(r"[A-Z][a-z]+ |\$").match(text, bullet.end())
        return "" if worded or (listed and not displayed) else bullet.group()

    return _BULLET.sub(replacement, text)


def _argument(text: str, start: int) -> tuple[str, int] | None:
    """A macro's argument without its braces, and where it ends."""
    first = _ARGUMENT.match(text, start)
    if first is None or first[1] != "{":
        return first and (first[1], first.end())
    depth = 0
    for brace in re.compile(r"\\.|[{}]").finditer(text, first.start(1), start + _LONGEST_ARGUMENT):
        depth += {"{": 1, "}": -1}.get(brace.group(), 0)
        if not depth:
            return text[first.end() : brace.start()], brace.end()
    return None


def _expanded(text: str) -> str:
    macros, kept, position = dict(_BUILT_IN), [], 0
    for definition in _DEFINITION.finditer(text):
        if definition.start() >= position and (found := _argument(text, definition.end())):
            count = int(definition["count"] or len(definition["marks"] or "") // 2)
            body = found[0].replace("\n", " ")
            macros[definition["name"]] = _BUILT_IN.get(definition["name"] if "@" in body else "") or Macro(
                count, rf"\operatorname{{{body}}}" if "Operator" in definition["how"] else body
            )
            kept += [text[position : definition.start()], _blank(text[definition.start() : found[1]])]
            position = found[1]
    text = "".join([*kept, text[position:]])
    room = min(MAX_CHARACTERS, 10 * len(text) + 10_000)
    for _ in range(_MOST_EXPANSIONS):
        text, before = _expanded_once(text, macros, room), text
        if text == before:
            break
    return text


def _expanded_once(text: str, macros: dict[str, Macro], room: int) -> str:
    kept, position = [], 0
    for command in _COMMAND.finditer(text):
        macro = macros.get(command[1])
        if macro is None or command.start() < position or not (use := _used(macro, text, command)):
            continue
        body, end = use
        lost = text.count("\n", command.start(), end) - body.count("\n")
        kept += [text[position : command.start()], body, " " * body[-1:].isalpha(), "\n" * lost]
        position, room = end, room - len(body)
        if room < 0:
            raise NotationError("The script's macros grow without end.", "Remove those that use themselves.", "limit")
    return "".join([*kept, text[position:]])


def _used(macro: Macro, text: str, command: re.Match[str]) -> tuple[str, int] | None:
    arguments, end = [], command.end()
    for _ in range(macro.arguments):
        if not (found := _argument(text, end)):
            return None
        arguments.append(found[0])
        end = found[1]
    if command[1].endswith("brace") and text[end : end + 1] in ("_", "^") and (caption := _argument(text, end + 1)):
        end = caption[1]
    spelled = dict(enumerate(arguments, 1))
    return re.sub(r"#([1-9])", lambda mark: spelled.get(int(mark[1]), ""), macro.body), end
