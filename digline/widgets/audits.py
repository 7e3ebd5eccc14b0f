"""A suite's audits: the trend, and the statement for a period."""

from datetime import UTC, datetime

import ipywidgets
import traitlets
from markupsafe import Markup

from digline.clients.audit.period import Period
from digline.clients.audit.statement import draw_up
from digline.clients.client import Client
from digline.display import shell
from digline.display.view import TONES
from digline.errors import DiglineError
from digline.reporting.statement.export import preview, statement
from digline.widgets import markup
from digline.widgets.base import Panel, button, field, on_change, row
from digline.widgets.parts.live_chart import drawn
from digline.widgets.parts.saving import NO_CLIENT, confirm_saved

_NO_AUDIT = (
    "There is no run since the acceptance that can be compared with it. Import each month's "
    "results with `digline import FILE --suite S --date YYYY-MM-DD`."
)


class TrendPanel(Panel):
    """The trend since the current reference, for one figure at a time.

    Attributes
    ----------
    value
        The result of `Client.trend`.
    """

    def __init__(self, client: Client | None, suite: str | None = None) -> None:
        super().__init__()
        self.value = None
        with self.explaining():
            if client is None:
                raise DiglineError(NO_CLIENT)
            self.value = trend = client.trend(suite) or client.trend(suite, captures=True)
            if trend is None:
                raise DiglineError(_NO_AUDIT)
            table = trend.table.sort_values("alarm", ascending=False, kind="stable")
            figures = {
                f"{check}: {metric.replace('_', ' ')}": {"check": check, "metric": metric}
                for check, metric in zip(table["check"], table["metric"], strict=True)
            }
            self.figure, chart = ipywidgets.Dropdown(options=figures.items()), ipywidgets.HTML()

            def draw() -> None:
                chosen = self.figure.value
                chart.value, _ = drawn(
                    lambda ax: trend.plot(ax, **chosen), trend.headline(), 9, 3.4
                )

            on_change(draw, self.figure)
            draw()
            said = [each.text() for each in trend.findings]
            banner = ipywidgets.HTML(markup.banner(trend.headline(), TONES[trend.outcome], said))
            self.lay_out(banner, field("Figure", self.figure, "320px"), chart)


class StatementPanel(Panel):
    """The redacted statement for a period that you choose, and a button that saves it."""

    value = traitlets.Unicode(None, allow_none=True, help="The period.")

    def __init__(self, client: Client | None, suite: str | None = None) -> None:
        super().__init__()
        with self.explaining():
            if client is None:
                raise DiglineError(NO_CLIENT)
            self._client, self._suite = client, client.pick_suite(suite)
            timeline = client.store(suite).timeline
            times = [each.time for each in timeline.measurements if timeline.in_force(each)][::-1]
            if not times:
                raise DiglineError(_NO_AUDIT)
            periods = [f"{time.year}-Q{(time.month + 2) // 3}" for time in times]
            periods += [f"{time:{form}}" for form in ("%Y", "%Y-%m") for time in times]
            self.period = ipywidgets.Dropdown(options=list(dict.fromkeys(periods)))
            self._page = ipywidgets.HTML()
            controls = row(field("Period", self.period), button("Save it", self.save, main=True))
            self.lay_out(controls, self.message, self._page)
            on_change(self._show, self.period)
            self._show()

    def _show(self) -> None:
        self.value = self.period.value
        with self.explaining(self._page):
            store, today = self._client.store(self._suite), datetime.now(UTC).date()
            drawn_up = draw_up(store, Period.parse(self.value), today, travelling=True)
            words = ["digline", "report", "--suite", self._suite, "--period", self.period.value]
            command = f"On the command line: {shell.join(words)} -o statement.html"
            self._page.value = markup.faint(command) + Markup(preview(drawn_up)._repr_html_())

    def save(self) -> None:
        """Write the statement beside the client's other reports, under private/."""
        with self.explaining():
            path = self._client.private / f"statement-{self._suite}-{self.value}.html"
            statement(self._client, self.period.value, path, suite=self._suite)
            self.message.value = confirm_saved("Saved. It holds no client data.", path)
