"""Choosing the limits of a contract."""

from collections.abc import Sequence
from typing import Any

import ipywidgets
import traitlets
from markupsafe import Markup

from digline.analysis.commitments.evidence import FEWEST_REPEATS
from digline.analysis.commitments.proposal import DEFAULT_RISK, Proposal
from digline.analysis.commitments.propose import commitment
from digline.analysis.metrics import PRECISION, RECALL
from digline.analysis.pooling import as_runs, pool_runs
from digline.clients.client import Client
from digline.clients.suite_edits import list_new_names
from digline.display import numbers
from digline.display.catalogues import locales
from digline.errors import DiglineError
from digline.runs.run import Run
from digline.widgets import markup
from digline.widgets.base import Panel, Surface, button, checkbox, field, on_change, row, show
from digline.widgets.contract import cards
from digline.widgets.contract.draft import Draft
from digline.widgets.contract.release import Release
from digline.widgets.contract.subject import Subject
from digline.widgets.markup import note, tag
from digline.widgets.parts.number import NumberSlider, Scale

_RISK = Scale(0.01, 0.25, 0.01, share=True, limits=(0, 1))


class ContractSliders(Panel):
    """Read a contract's commitments and their clause, propose others, and remove some.

    It opens on the commitments that are saved or, where there are none, on a proposal.

    Parameters
    ----------
    run, positive
        As for `digline.commitment`.
    locale
        The language that the clause starts in.
    client
        The folder that stores the run, and that knows what was approved.

    Examples
    --------
    >>> import digline as dl
    >>> from digline.demo.screening import tables
    >>> contract = ContractSliders(dl.load(tables()[0]))
    >>> [each.terms.metric for each in contract.value]
    ['precision', 'recall']
    >>> floor = contract.proposal.floor
    >>> contract.basis.value = "new_cases"
    >>> contract.proposal.floor < floor
    True
    """

    value = traitlets.Any((), help="The limits on show, as results of `digline.commitment`.")

    def __init__(
        self,
        run: Run | Sequence[Run],
        *,
        positive: object = None,
        locale: str = "en",
        client: Client | None = None,
    ) -> None:
        super().__init__()
        self.draft = Draft(Release(as_runs(run), client))
        self._build_controls(pool_runs(as_runs(run)), positive)
        languages = {
            str(numbers.conventions(each).display_name).title(): each for each in locales()
        }
        self.locale = ipywidgets.Dropdown(options=languages, value=locale)
        self.propose = button("Propose from this run", self._propose)
        self._list = Surface(self.toggle)
        self._floors, self._clause = ipywidgets.HTML(), ipywidgets.HTML()
        self.lay_out(
            self._list,
            ipywidgets.HTML(tag("h4", "Propose a limit")),
            row(self._subject, self.with_recall),
            row(
                field("Risk of a breach with no change", self.risk, "280px"),
                field("Measurements in the contract's life", self.measurements, "230px"),
                field("Commitments outside this list", self.other_floors, "200px"),
            ),
            row(
                field("Later measurements are made on", self.basis, "280px"),
                field("Number of new cases", self.new_cases, "230px"),
                self.propose,
            ),
            self.message,
            self._floors,
            field("Language", self.locale, "110px"),
            self._clause,
        )
        on_change(self._gather, self._subject)
        on_change(self._propose, self.risk, self.basis, self.new_cases, self.with_recall)
        on_change(self._propose, self.measurements, self.other_floors)
        on_change(self._show, self.locale)
        self._open()

    @property
    def proposal(self) -> Proposal:
        """The first limit on show."""
        if not self.value:
            raise DiglineError("There is no floor yet. The note under the sliders says why.")
        first: Proposal = self.value[0]
        return first

    def reload(self, client: Client) -> None:
        """Drop what is not saved, and show the contract as this folder has it."""
        header = self.draft.release.runs[0].header
        runs = [client.run(header.suite, each.header.id) for each in self.draft.release.runs]
        self.draft = Draft(Release(runs, client))
        self._open(propose=False)

    def attach(self, client: Client) -> None:
        """Keep the choices, and hold them against what this folder has saved and approved."""
        old, self.draft = self.draft, Draft(Release(self.draft.release.runs, client))
        self.draft.removed = old.removed
        self.draft.propose([each.proposal for each in old.proposed if each.proposal])
        self._show()

    def toggle(self, position: int) -> None:
        """Remove the commitment in this row of the list, or put it back, as a click does."""
        for line in [*self.draft.lines, *self.draft.dropped][position : position + 1]:
            self.draft.toggle(line)
        self.message.value, self.failed = "", False
        self._show()

    def _build_controls(self, run: Run, positive: object) -> None:
        saved = [each.terms for each in self.draft.saved]
        first = saved[0] if saved else None
        self._subject = Subject(run, positive, first)
        self.metric, self.check, self.positive, self.field, self.quantile, self.group = (
            self._subject.lists.values()
        )
        paired = not saved or any(each.metric == RECALL.name for each in saved)
        self.with_recall = checkbox("With a recall floor", ticked=paired)
        terms = first.model_dump(exclude_none=True) if first else {}
        cases, repeats = len(run.cases), run.by_case()["samples"].median()
        self.risk = NumberSlider(terms.get("overall_risk", terms.get("risk", DEFAULT_RISK)), _RISK)
        self.basis = ipywidgets.ToggleButtons(
            options={"The same cases again": "same_cases", "New cases": "new_cases"},
            index=int("new_cases" in terms or repeats < FEWEST_REPEATS),
            style={"button_width": "auto"},
        )
        self.new_cases = NumberSlider(
            terms.get("new_cases", cases), _count(1, max(1000, 2 * cases))
        )
        self.measurements = NumberSlider(terms.get("measurements", 1), _count(1, 60))
        others = max(0, terms.get("commitments", 0) - len(saved))
        self.other_floors = NumberSlider(others, _count(0, 20))

    def _open(self, *, propose: bool = True) -> None:
        self._first: Proposal | None = None
        self.message.value, self.failed = "", False
        if propose and not (self.draft.saved or self.draft.agreed):
            self._propose()
        else:
            self._show()

    def _gather(self) -> None:
        self._first = None
        self._propose()

    def _propose(self) -> None:
        draft = self.draft
        terms: dict[str, Any] = {
            "risk": self.risk.value,
            "new_cases": self.new_cases.value if self.basis.value == "new_cases" else None,
            "measurements": self.measurements.value,
        }
        draft.propose([])
        self.failed = True
        with self.explaining(self._floors, self._clause):
            # The evidence is slow to gather on a large run, and the sliders do not change it.
            self._first = self._first or commitment(
                draft.release.runs, **self._subject.value, **terms
            )
            first = self._first.at(**terms)
            limits = [first, first.recall] if first.recall else [first]
            subjects = [each.terms.subject for each in limits]
            draft.removed -= set(subjects)
            if not self.with_recall.value:
                draft.removed |= set(subjects[1:])
                del limits[1:]
            staying = {each.subject for each in draft.lines} | set(subjects[: len(limits)])
            count = len(staying) + self.other_floors.value
            draft.propose([each.at(commitments=count) for each in limits])
            self.failed = False
        self._show()

    def _show(self) -> None:
        draft = self.draft
        self.new_cases.disabled = self.basis.value == "same_cases"
        show(self.with_recall, self.metric.value == PRECISION.name)
        self._list.show(cards.tabulate(draft) + Markup().join(map(note, self._warn())))
        limits = () if self.failed else tuple(filter(None, (at.proposal for at in draft.lines)))
        clauses = [] if self.failed else draft.write_clauses(self.locale.value)
        show(self._floors, bool(limits))
        show(self._clause, bool(clauses))
        self._floors.value = Markup().join(map(cards.show_risks, limits))
        self._clause.value = tag("h4", "The clause") + markup.columns(
            *(tag("div", each, css="dl-clause") for each in clauses)
        )
        self.value = limits

    def _warn(self) -> list[str]:
        draft, warnings = self.draft, []
        metrics = {each.terms.metric for each in draft.lines}
        if PRECISION.name in metrics and RECALL.name not in metrics:
            warnings.append("A system that flags almost nothing keeps a floor on precision alone.")
        if not draft.is_approved and any(each.proposal is None for each in draft.lines):
            warnings.append("These runs cannot measure every commitment, so the clause lacks one.")
        if draft.release.client and draft.proposed:
            store = draft.release.client.store(draft.release.suite)
            if names := list_new_names(store, [each.terms for each in draft.proposed]):
                warnings.append(
                    f"Saving lets these names travel, to the consultant and into reports: {names}."
                )
        return warnings


def _count(least: int, usual: int) -> Scale:
    return Scale(least, usual, 1, whole=None, count=True, limits=(least, 10**7), from_least=True)
