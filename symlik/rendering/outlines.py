"""Formulas for HTML as inline SVG, which needs neither a network nor a mathematics font."""

import html
import re

from symlik.notation.printing.as_latex import latex_of
from symlik.notation.printing.boxes import Box
from symlik.rendering.spelling import typst_line
from symlik.rendering.typst import compiled

_EM, _STRUT = 10.0, 200.0
# Each formula takes two pages: itself, and a strut on its baseline, whose page is taller by the formula's depth.
_PREAMBLE = f"""#set page(width: auto, height: auto, margin: 0pt, fill: none)
#set text(size: {_EM}pt, font: "New Computer Modern", top-edge: "bounds", bottom-edge: "bounds")
#set par(leading: 0pt)
#let set-out(formula) = {{ page(box(formula)); page[#box(height: {_STRUT}pt, width: 1pt)#hide(box(formula))] }}
"""
_SIZE = re.compile(r'viewBox="0 0 ([\d.]+) ([\d.]+)"')
_GLYPH = re.compile(r'<symbol id="([^"]+)".*?</symbol>', re.DOTALL)
_PLACE = re.compile("\0([0-9]+)\0")


class Outlines:
    """Collects a page's formulas as it is written, and sets them all in one run of Typst."""

    GLYPHS = "\0glyphs\0"

    def __init__(self) -> None:
        self._formulas: dict[tuple[Box, bool], int] = {}

    def inline(self, box: Box, displayed: bool = False) -> str:
        return f"\0{self._formulas.setdefault((box, displayed), len(self._formulas))}\0"

    def displayed(self, box: Box) -> str:
        return self.inline(box, displayed=True)

    def drawn_into(self, page: str) -> str:
        if not self._formulas:
            return page.replace(self.GLYPHS, "")
        calls = [
            f"#set-out(${'display' if displayed else 'inline'}({typst_line(box)})$)"
            for box, displayed in self._formulas
        ]
        pages = [svg.decode() for svg in compiled(_PREAMBLE + "\n".join(calls), "svg")]
        glyphs = {match[1]: match[0] for svg in pages[::2] for match in _GLYPH.finditer(svg)}
        names = {name: f"g{place}" for place, name in enumerate(glyphs)}
        drawings = [
            _element(svg, strut, latex_of(box), names)
            for (box, _), svg, strut in zip(self._formulas, pages[::2], pages[1::2], strict=True)
        ]
        shared = "".join(_compact(glyph.replace(name, names[name])) for name, glyph in glyphs.items())
        page = page.replace(self.GLYPHS, f'<svg class="glyphs" aria-hidden="true"><defs>{shared}</defs></svg>')
        return _PLACE.sub(lambda place: drawings[int(place[1])], page)


def _size(svg: str) -> tuple[float, float]:
    width, height = _SIZE.findall(svg)[0]
    return float(width), float(height)


def _element(svg: str, strut: str, alternative: str, names: dict[str, str]) -> str:
    (width, height), depth = _size(svg), _size(strut)[1] - _STRUT
    body = re.sub(r"<defs.*?</defs>|</?svg[^>]*>", "", svg, flags=re.DOTALL)
    body = re.sub(r'xlink:href="#([^"]+)"', lambda link: f'href="#{names[link[1]]}"', body)
    style = f"width:{width / _EM:.2f}em;vertical-align:{-depth / _EM:.2f}em"
    return (
        f'<svg class="formula" role="img" aria-label="{html.escape(alternative)}" style="{style}" '
        f'viewBox="0 0 {width:.2f} {height:.2f}">{_compact(body)}</svg>'
    )


def _compact(svg: str) -> str:
    svg = re.sub(r' (?:fill="#000000"|fill-rule="nonzero"|[xy]="0"|class="[^"]*")|(?<=>)\s+', "", svg)
    return re.sub(r"(\.\d{3})\d+", r"\1", svg).replace("#000000", "currentColor")
