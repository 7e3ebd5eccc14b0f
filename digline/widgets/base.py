"""What every widget shares: its frame, its controls and its way of explaining a refusal."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import anywidget
import ipywidgets
import traitlets
from IPython.display import HTML, display

from digline.display.view import NARROW_TABLES
from digline.errors import DiglineError
from digline.widgets.markup import note

MOST_OPTIONS = 200
_STATIC = Path(__file__).parent / "static"
_STYLE = f"<style>{(_STATIC / 'panel.css').read_text(encoding='utf-8')}{NARROW_TABLES}</style>"


class Panel(ipywidgets.VBox):  # type: ignore[misc]
    """A column of widgets in our look, with a place for messages."""

    def __init__(self) -> None:
        super().__init__()
        self.message = ipywidgets.HTML()
        self._style = ipywidgets.HTML(_STYLE).add_class("dl-style")
        for name in ("dl-panel", "tex2jax_ignore", "mathjax_ignore"):
            self.add_class(name)
        self.lay_out(self.message)

    def lay_out(self, *parts: ipywidgets.Widget) -> None:
        self.children = (self._style, *parts)

    @contextmanager
    def explaining(self, *hidden: ipywidgets.DOMWidget) -> Iterator[None]:
        """Show a refusal in `message`, and hide the parts that it leaves stale."""
        try:
            self.message.value = ""
            yield
        except DiglineError as error:
            self.message.value, shown = note(str(error)), False
        else:
            shown = True
        for part in hidden:
            show(part, shown)

    def forget_message_on(self, *controls: traitlets.HasTraits) -> None:
        """A message such as "Saved" is about the values of its moment."""
        on_change(lambda: setattr(self.message, "value", ""), *controls)

    def __repr__(self) -> str:
        # The default spells out every child, and a notebook saves it as the cell's output.
        return f"{type(self).__name__}: run this cell in JupyterLab to use it."


class Surface(anywidget.AnyWidget):
    """Escaped HTML, in which elements with a `data-pick` number can be clicked."""

    _esm = (_STATIC / "surface.js").read_text(encoding="utf-8")
    value = traitlets.Unicode().tag(sync=True)

    def __init__(self, on_pick: Callable[[int], object] | None = None) -> None:
        super().__init__()
        self._on_pick = on_pick
        self.on_msg(self._receive)

    def show(self, html: str) -> None:
        self.value = html

    def _receive(self, _widget: object, content: dict[str, Any], _buffers: object) -> None:
        if "pick" in content and self._on_pick:
            self._on_pick(content["pick"])


class UnsavedSurface(Surface):
    """Its HTML reaches the screen by message, so no saved notebook or widget state holds it."""

    html = ""

    def show(self, html: str) -> None:
        self.html = html
        self.send({"html": html})

    def _receive(self, widget: object, content: dict[str, Any], buffers: object) -> None:
        if "ready" in content:
            self.show(self.html)
        super()._receive(widget, content, buffers)


@contextmanager
def explained() -> Iterator[None]:
    """Show a refusal as a note, so that the rest of a notebook still runs.

    Examples
    --------
    >>> with explained():
    ...     raise DiglineError("The run has no labels.")
    <IPython.core.display.HTML object>
    """
    try:
        yield
    except DiglineError as error:
        display(HTML(note(str(error))))  # type: ignore[no-untyped-call]


def field(label: str, control: ipywidgets.DOMWidget, width: str = "170px") -> ipywidgets.VBox:
    """A control under its label, which is our own text."""
    for part in getattr(control, "children", [control]):  # a box with a tooltip fails to render
        part.tooltip = label
    box = ipywidgets.VBox([ipywidgets.HTML(label), control], layout={"width": width})
    return box.add_class("dl-field")


def row(*parts: ipywidgets.Widget) -> ipywidgets.HBox:
    return ipywidgets.HBox(parts).add_class("dl-row")


def button(label: str, action: Callable[[], object], *, main: bool = False) -> ipywidgets.Button:
    made = ipywidgets.Button(description=label, button_style="primary" if main else "")
    made.on_click(lambda _button: action())
    return made


def checkbox(label: str, *, ticked: bool = False) -> ipywidgets.Checkbox:
    return ipywidgets.Checkbox(ticked, description=label, indent=False, layout={"width": "auto"})


def on_change(action: Callable[[], object], *controls: traitlets.HasTraits) -> None:
    for control in controls:
        control.observe(lambda _change: action(), "value")


def show(part: ipywidgets.DOMWidget, shown: bool) -> None:
    part.layout.display = None if shown else "none"
