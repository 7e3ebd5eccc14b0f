"""TeX in commentary, as MathML: a browser draws it with no script."""

import re
from html import escape
from typing import Any

TAGS = """math menclose mfrac mi mn mo mover mpadded mroot mrow ms mspace msqrt mstyle msub msubsup
    msup mtable mtd mtext mtr munder munderover"""
ATTRIBUTES = "accent columnalign display displaystyle fence form linethickness mathvariant stretchy"
# As in pandoc, a closing dollar follows no space and precedes no digit, so prices stay prices.
_TEX = (
    r"\$\$(?P<tex_block>[\s\S]+?)\$\$"
    r"|(?P<tex_environment>\\begin\{(?P<tex_name>[a-zA-Z]+\*?)\}[\s\S]+?\\end\{(?P=tex_name)\})"
    r"|\$(?P<tex_inline>[^\s$](?:(?:\\\$|[^$])*?[^\s$\\])?)\$(?!\d)"
)


def read_maths(md: Any) -> None:
    """A plugin of mistune."""
    md.inline.register("maths", _TEX, _parse, before="link")


def _parse(_parser: object, found: re.Match[str], state: Any) -> int:
    from latex2mathml.converter import convert  # it reads a large table of symbols

    inline = found["tex_inline"]
    tex = inline or found["tex_block"] or found["tex_environment"]
    tex = re.sub(r"\\(begin|end)\{equation\*?\}", "", tex)
    tex = re.sub(r"(?<=\{)(aligned|align)\*?(?=\})", "align*", tex)
    try:
        markup = convert(tex, display="inline" if inline else "block")
    except Exception:  # the library's errors share no base
        markup = escape(found[0])
    state.append_token({"type": "inline_html", "raw": markup})
    return found.end()
