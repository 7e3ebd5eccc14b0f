"""Labelling cases by keyboard, blind to the judge."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import ipywidgets
import pandas as pd
import traitlets
from markupsafe import Markup

from digline.analysis.calibration.agreement.measure import agreement
from digline.analysis.calibration.agreement.result import Agreement, warn_of_judge
from digline.analysis.calibration.labels import join_labels
from digline.clients.client import Client
from digline.errors import DiglineError
from digline.readers.names import class_name
from digline.runs.run import Run
from digline.stats.intervals import Estimate
from digline.widgets import markup
from digline.widgets.base import (
    MOST_OPTIONS,
    Panel,
    UnsavedSurface,
    button,
    checkbox,
    field,
    on_change,
    row,
    show,
)
from digline.widgets.labelling.label_file import VERDICTS, LabelFile
from digline.widgets.labelling.plan import count_labels_needed, draw_cases, find_classes
from digline.widgets.markup import faint, note, tag
from digline.widgets.parts.cases import only_cases
from digline.widgets.parts.diff import LONGEST_TEXT
from digline.widgets.parts.number import NumberSlider, Scale
from digline.widgets.parts.saving import NO_CLIENT, confirm_saved, suite_of

BATCH = 10
"""The estimate follows the labels in batches, so that it gives away no single verdict."""
_MARGIN = Scale(0.02, 0.2, 0.01, share=True, limits=(0.001, 0.5))
_SKIP, _BACK = MOST_OPTIONS, MOST_OPTIONS + 1
_PICKS = MOST_OPTIONS + 2
_KEYS = dict(enumerate("1234567890")) | {_SKIP: "s", _BACK: "b"}
_NO_TEXT = (
    "There is nothing to read here: the results came without inputs or outputs, or this is the "
    "consultant's copy. Label where the text is."
)


class Labeller(Panel):
    """Label randomly drawn cases by keyboard. Each label is saved as it is given.

    No score, verdict, prediction, reason or earlier label is shown.

    Parameters
    ----------
    run, check
        The judge's results, and the check to start on.
    classes
        The labels to offer. By default those that the check chooses among, or else pass and fail.
    by
        The labeller's name. By default whoever labelled last.
    client
        The folder that stores the run. The labels go in its private/, or else in this folder.

    Examples
    --------
    >>> import contextlib, digline as dl, tempfile
    >>> from digline.demo.screening import tables
    >>> with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
    ...     labeller = Labeller(dl.load(tables()[0]), "reasoning", by="Demo labeller")
    ...     labeller.give("pass")
    ...     labeller.labels["label"].tolist()
    ['pass']
    """

    value = traitlets.Unicode(None, allow_none=True, help="The id of the case on show.")

    def __init__(
        self,
        run: Run,
        check: str | None = None,
        *,
        classes: Sequence[object] | None = None,
        by: str | None = None,
        client: Client | None = None,
    ) -> None:
        super().__init__()
        self._run, self._client, self._suite = run, client, suite_of([run], client)
        self._offered = list(dict.fromkeys(str(class_name(each)) for each in classes or ()))
        start = run.checks[0] if check is None else run.pick_check(check)
        self.check = ipywidgets.Dropdown(options=run.checks, value=start)
        self.by = ipywidgets.Text(by or "", placeholder="to begin", continuous_update=False)
        self.margin = NumberSlider(0.05, _MARGIN)
        self.with_output = checkbox("Show the output")
        self.save = button("Save to the suite", self._save, main=True)
        self._card, self._progress = UnsavedSurface(self._press), ipywidgets.HTML()
        self._turn = 0
        if not run.payload["field"].isin(["input", "output"]).any():
            self.message.value = note(_NO_TEXT)
            return
        wanted = field("Agreement wanted to within", self.margin, "260px")
        self._desk = ipywidgets.VBox(
            [self._card, self._progress, row(wanted, self.with_output, self.save)]
        )
        chosen = row(field("Your name", self.by), field("Check to label for", self.check))
        self.lay_out(chosen, self._desk, self.message)
        self._load()
        on_change(self._load, self.check)
        on_change(self._resume, self.by)
        on_change(self._show, self.margin, self.with_output)

    @property
    def path(self) -> Path:
        """The file of labels, as `digline label`, `agreement` and `sweep` take it."""
        return self._file.path

    @property
    def labels(self) -> pd.DataFrame:
        """Everyone's labels so far. Where they are classes, the run's own fill the gaps."""
        return self._file.labels(self._run, with_own=self._of_cases)

    def agreement(self) -> Agreement:
        """The judge against `labels`."""
        if (labels := self.labels).empty:
            raise DiglineError("No case has been labelled yet.")
        return self._measure(labels)

    def _measure(self, labels: pd.DataFrame) -> Agreement:
        positive = None if self._of_cases else VERDICTS[0]
        given = None if labels.empty else labels
        return agreement(self._run, self.check.value, labels=given, positive=positive)

    def give(self, label: str | None) -> None:
        """Label the case on show, or with None skip it, and show the next."""
        with self.explaining():
            if self.value is None or label not in (*self.classes, None):
                raise DiglineError(f"Open a case, and give one of {', '.join(self.classes)}.")
            self._votes = self._file.record(self.value, self._name, label)
            self._advance()

    @property
    def _name(self) -> str:
        return " ".join(self.by.value.split())

    @property
    def _mine(self) -> pd.Series:
        """This person's label of each case that they have seen, oldest first."""
        votes = self._votes[self._votes["annotator"] == self._name]
        return votes[self._order.get_indexer(pd.Index(votes["case_id"])) >= 0].set_index("case_id")[
            "label"
        ]

    def _load(self) -> None:
        run, check = self._run, self.check.value
        classes = self._offered or find_classes(run, check)
        self._of_cases, self.classes = bool(classes), classes[:MOST_OPTIONS] or list(VERDICTS)
        self._file = LabelFile.of(run, None if classes else check, self._client)
        self._order = draw_cases(run, check, unlabelled_first=self._of_cases)
        self.value, self._batch = None, -1
        with self.explaining(self._desk):
            self._votes = self._file.read()
            # A classifier's output states its answer.
            predicts = run.verdicts["predicted"][run.verdicts["check"] == check].notna().any()
            self.with_output.value = not (predicts and (run.payload["field"] == "input").any())
            if not self._name and len(self._votes):
                self.by.value = self._votes["annotator"].iloc[-1]
        if not self.message.value:
            self._resume()

    def _resume(self) -> None:
        show(self._desk, bool(self._name))
        self._advance()

    def _advance(self) -> None:
        waiting = self._order[~self._order.isin(self._mine.index)]
        self.value = waiting[0] if len(waiting) and self._name else None
        self._show()

    def _press(self, pick: int) -> None:
        turn, choice = divmod(pick, _PICKS)
        if turn != self._turn:
            return  # a second key before the next case was on screen
        if choice != _BACK:
            self.give(None if choice == _SKIP else self.classes[choice])
            return
        seen = self._mine.index.tolist()
        if earlier := seen[: seen.index(self.value) if self.value in seen else None]:
            self.value = earlier[-1]
            self._show()

    def _show(self) -> None:
        if not self._name:
            return
        self._turn += 1
        choices = dict(enumerate(self.classes)) | {_SKIP: "skip"} if self.value else {}
        given = self._mine.get(self.value)
        keys = (
            Markup('<span role="button" data-pick="{}" data-key="{}" aria-current="{}">').format(
                self._turn * _PICKS + at, _KEYS.get(at, ""), str(name == given).lower()
            )
            + tag("kbd", _KEYS.get(at, ""))
            + markup.shortened(name, 60)
            + Markup("</span>")
            for at, name in (choices | {_BACK: "back"}).items()
        )
        self._card.show(self._ask() + tag("div", *keys, css="dl-keys") + self._read_case())
        self._progress.value = faint(self._describe_progress())

    def _ask(self) -> Markup:
        if self.value is None:
            return tag("h4", "You have seen every case.")
        rule = self._run.header.rules.check(self.check.value)
        question = f"Does it pass {rule.title or self.check.value}? {rule.description or ''}"
        return tag("h4", "Which class is it?" if self._of_cases else question) + faint(
            "Click here once, then use the keys."
        )

    def _read_case(self) -> Markup:
        if self.value is None:
            return Markup()
        payload = only_cases(self._run, self.value).payload.sort_values(
            "sample", na_position="first"
        )
        payload = payload[payload["check"].isna() | (payload["check"] == self.check.value)]
        texts = payload.dropna(subset="text").groupby("field")["text"].first()
        # Any other column may hold the judge's view, and the expected answer may be the class.
        names = ["input", "context"] + ["expected"] * (not self._of_cases)
        names += ["output"] * self.with_output.value
        return faint(f"Case {markup.shortened(self.value)}") + Markup().join(
            tag("h4", name.capitalize())
            + tag("div", markup.shortened(texts[name], LONGEST_TEXT), css="dl-text")
            for name in names
            if name in texts
        )

    def _describe_progress(self) -> str:
        labelled, mine = self.labels["case_id"].nunique(), int(self._mine.count())
        if self._of_cases and not labelled:
            labelled = int(self._run.cases["label"].count())
        if self._batch != labelled // BATCH:
            self._batch = labelled // BATCH
            self._agreed: Estimate | None = None
            with suppress(DiglineError):  # too few labels, or no threshold yet
                self._agreed = self._measure(self.labels).accuracy if self._batch else None
        needed = count_labels_needed(self._agreed, self.margin.value)
        goal = f"the judge's agreement to within {100 * self.margin.value:g} points"
        if needed <= labelled:
            plan = f"That gives {goal}."
        elif needed <= len(self._order):
            plan = f"About {needed - labelled:,} more give {goal}."
        else:
            plan = f"It takes about {needed:,} to give {goal}, and the run has fewer."
        return (
            f"You have labelled {mine:,} of {len(self._order):,} cases"
            + f", and {labelled:,} have a label in all" * (labelled != mine)
            + f". {plan} Each is saved at once, in {self.path}."
        )

    def _save(self) -> None:
        with self.explaining():
            if self._client is None or self._suite is None:
                raise DiglineError(f"The labels are kept in {self.path} only. {NO_CLIENT}")
            judge, said = self.agreement(), []
            if self._of_cases:
                given = self._file.labels(self._run, with_own=False)
                joined = join_labels(self._run, given, classes=given["label"].unique())
                agreed = joined.run.cases[["case_id", "label"]].dropna()
                stored = self._client.label(agreed, self._suite, by=self._name)
                said.append(f"{stored.added:,} labels were added, {stored.corrected:,} corrected.")
            self._client.save_agreement(self._suite, judge)
            said.insert(0, f"Saved: a kappa of {judge.record.kappa} on {judge.record.cases} cases.")
            self.message.value = confirm_saved(" ".join(said), self._client.suite_path(self._suite))
            if judge.poor:
                self.message.value += note(warn_of_judge(judge.check, judge.record), "bad")
