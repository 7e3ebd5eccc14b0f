"""What a widget puts on the screen."""

import html
import re

from digline.widgets.base import UnsavedSurface

HOSTILE = "Is 1<2? </td><b>x</b> $5_$"


def markup_of(widget):
    """The HTML of every visible part."""
    if widget.layout.display == "none":
        return ""
    own = widget.html if isinstance(widget, UnsavedSurface) else getattr(widget, "value", "")
    shows_html = type(widget).__name__.endswith(("HTML", "Surface"))
    return (own if shows_html else "") + "".join(map(markup_of, getattr(widget, "children", ())))


def as_text(markup):
    spaced = re.sub(r"(?s)<style>.*?</style>|<[^>]*>", " ", re.sub("</?(ins|del)>", "", markup))
    return " ".join(html.unescape(spaced).split())


def text_of(widget):
    return as_text(markup_of(widget))
