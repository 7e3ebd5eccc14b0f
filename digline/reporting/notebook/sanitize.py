"""What of a notebook may reach a client: an allow-list of cells, outputs and markup."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from html import escape
from itertools import groupby
from typing import Any

import mistune
import nh3

from digline.reporting.notebook import maths

Node = Mapping[str, Any]

_TEXT = """article b blockquote br caption code dd del div dl dt em figcaption figure footer h1 h2
    h3 h4 h5 h6 header hr i img ins li ol p pre section small span strong sub sup table tbody td
    tfoot th thead tr u ul"""
_DRAWING = "circle clipPath defs ellipse g image line path pattern polygon polyline rect svg text "
_DRAWING += "tspan use"
_GEOMETRY = """clip-path cx cy d dx dy fill height href patternUnits points r rx ry stroke
    text-anchor transform viewBox width x x1 x2 y y1 y2"""
_UNSEEN = "annotation audio button canvas desc iframe metadata noscript object script select style "
_UNSEEN += "template textarea title video"
_STYLES = """color fill fill-opacity fill-rule font font-family font-size font-style font-weight
    opacity stroke stroke-dasharray stroke-dashoffset stroke-linecap stroke-linejoin stroke-opacity
    stroke-width text-align text-anchor"""

_MARKDOWN = mistune.create_markdown(
    escape=False, plugins=["strikethrough", "footnotes", "table", maths.read_maths]
)
_EMBEDDED = re.compile(r"data:image/(png|jpeg|gif|webp|svg\+xml);base64,[\w+/=\s]*")
_OUTSIDE = re.compile(r"url\((?!#)|\\", re.IGNORECASE)
# Matplotlib names its groups after the order of drawing, and refers only to these.
_DRAWN_ID = re.compile(r"[mph][0-9a-f]{10}|C[0-9a-f]+_\w+|DejaVu[\w-]+|STIX[\w-]+")
_PATH = re.compile(r"(?<![\w/:.])(?:[A-Za-z]:\\|~?/)(?:[^\s/\\'\"]+[/\\])+[^\s'\",)]*")
_EMPTY_IMAGE = re.compile(r'<img(?: (?!src=)[\w-]+="[^"]*")*>')
_ESCAPES = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")


def fragments(notebook: Node) -> Iterator[str]:
    """The safe HTML of each piece of commentary and each output that is meant to be read."""
    for cell in notebook["cells"]:
        if cell["cell_type"] == "markdown":
            pieces = [_markdown(cell["source"], cell.get("attachments", {}))]
        else:
            pieces = list(_outputs(cell))
        for piece in filter(None, (clean(piece).strip() for piece in pieces)):
            yield piece if piece.startswith("<section") else f'<div class="added">{piece}</div>'


def _outputs(cell: Node) -> Iterator[str]:
    """A kernel cuts printed text wherever it happens to flush, so the parts are joined."""
    shown = (each for each in cell.get("outputs", ()) if each.get("name") != "stderr")
    for printed, parts in groupby(shown, lambda each: each.get("name") == "stdout"):
        if printed:
            text = "".join(each["text"] for each in parts)
            yield f"<pre>{escape(_PATH.sub('…', _ESCAPES.sub('', text)))}</pre>"
        else:
            yield from map(_output, parts)


def _output(output: Node) -> str:
    data = output.get("data", {})
    if "text/html" in data:
        return str(data["text/html"])
    if "text/markdown" in data:
        return _markdown(data["text/markdown"], {})
    if "text/latex" in data:
        return _markdown(data["text/latex"], {})
    if "image/svg+xml" in data:
        drawing = str(data["image/svg+xml"])
        return drawing[drawing.find("<svg") :]
    if picture := _picture(data):
        return f'<img alt="" src="{picture}">'
    return ""


def _picture(data: Node) -> str:
    kinds = [kind for kind in ("image/png", "image/jpeg") if kind in data]
    return f"data:{kinds[0]};base64,{''.join(data[kinds[0]].split())}" if kinds else ""


def _markdown(source: str, attachments: Node) -> str:
    for name, data in attachments.items():
        source = source.replace(f"attachment:{name}", _picture(data))
    return str(_MARKDOWN(source))


def clean(markup: str) -> str:
    """`markup` with nothing that runs, fetches or is kept out of sight, such as a comment."""
    return _EMPTY_IMAGE.sub("", _cleaner().clean(markup))


@cache
def _cleaner() -> nh3.Cleaner:
    return nh3.Cleaner(
        tags={*_TEXT.split(), *_DRAWING.split(), *maths.TAGS.split()},
        clean_content_tags=set(_UNSEEN.split()),
        attributes={
            "*": {"aria-hidden", "aria-label", "class", "role", "style"},
            "img": {"alt", "src"},
            "section": {"data-section"},
            "td": {"colspan", "rowspan", "data-label"},
            "th": {"colspan", "rowspan", "scope"},
            **{tag: {"id", *_GEOMETRY.split()} for tag in _DRAWING.split()},
            **{tag: set(maths.ATTRIBUTES.split()) for tag in maths.TAGS.split()},
        },
        attribute_filter=_local_only,
        filter_style_properties=set(_STYLES.split()),
        url_schemes={"data"},
    )


def _local_only(tag: str, attribute: str, value: str) -> str | None:
    if attribute in ("src", "href"):
        keep = value.startswith("#") if tag == "use" else bool(_EMBEDDED.fullmatch(value))
    elif attribute == "id":
        keep = bool(_DRAWN_ID.fullmatch(value))
    else:
        keep = attribute not in ("style", "fill", "stroke", "clip-path") or not _OUTSIDE.search(
            value
        )
    return value if keep else None
