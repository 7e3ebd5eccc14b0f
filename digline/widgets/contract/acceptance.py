"""From chosen floors to an accepted release and its record."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import ipywidgets
import tomlkit

from digline.clients.approvals.eligibility import unjudged_cases
from digline.clients.client import Client
from digline.clients.folder import refuse_exposed
from digline.display.view import TONES
from digline.errors import DiglineError
from digline.files import StrPath, write_atomically
from digline.reporting.export import report
from digline.runs.run import Run
from digline.widgets.base import Panel, button, checkbox, field, on_change, row, show
from digline.widgets.contract.cards import describe
from digline.widgets.contract.sliders import ContractSliders
from digline.widgets.markup import banner, faint
from digline.widgets.parts.saving import NO_CLIENT, confirm_saved, to_paste

_CONTROLS = {
    "--accept": 'To go ahead all the same, say why under "Why it is accepted all the same".',
    "--suspend-unjudged": "Complete them, or tick the box that suspends them and say why.",
    "--reason": 'Give it under "Why they are suspended".',
    "--sign": "Set `signing_key` in the first cell to the approver's SSH key, and run all cells.",
}
"""What to do here, where a refusal ends by naming an option of the command line."""


class Acceptance(Panel):
    """Save the floors on show, promote their run in the approver's name, and export the record.

    Parameters
    ----------
    contract
        The sliders that hold the floors.
    client
        The folder that stores their run. Without one, only exporting works.
    folder
        Where exports go. By default the client's private/, or else the current folder.
    sign
        The approver's SSH key.

    Attributes
    ----------
    value
        The runs of the reference that was promoted here; None until then.

    Examples
    --------
    >>> import digline as dl, tempfile
    >>> from digline.demo.screening import tables
    >>> client = dl.Client.init(tempfile.mkdtemp(), name="Acme")
    >>> steps = Acceptance(ContractSliders(client.add(dl.load(tables()[0]), "screening")), client)
    >>> steps.approver.value = "Demo approver"
    >>> steps.save.click(); steps.promote.click()
    >>> len(steps.value[0].header.rules.commitments)
    2
    """

    def __init__(
        self,
        contract: ContractSliders,
        client: Client | None = None,
        *,
        folder: StrPath | None = None,
        sign: StrPath | None = None,
    ) -> None:
        super().__init__()
        self.value: list[Run] | None = None
        self._contract, self._client, self._sign = contract, client, sign
        if client and contract.draft.release.client is None:
            contract.attach(client)
        self._folder = Path(folder or (client.private if client else Path.cwd())).expanduser()
        self.approver = ipywidgets.Text(placeholder="name")
        self.accept = ipywidgets.Text(placeholder="if the gate blocks it, or a limit is eased")
        self.suspend = ipywidgets.Textarea(placeholder="their ids, one to a line", rows=1)
        self.reason = ipywidgets.Text()
        unjudged = len(set().union(*map(unjudged_cases, contract.draft.release.runs)))
        self.suspend_unjudged = checkbox(
            f"Suspend the cases with no verdict or label ({unjudged:,})"
        )
        self.replace = checkbox("Replace the approved commitments")
        self.save = button("1. Save the commitments", self._save, main=True)
        self.promote = button("2. Promote", self._promote, main=True)
        self.export = button("3. Export the record", self._export, main=True)
        self._standing = ipywidgets.HTML()
        self.lay_out(
            self._standing,
            row(
                field("Approved by", self.approver, "240px"),
                field("Why it is accepted all the same", self.accept, "400px"),
            ),
            row(
                field("Cases to suspend", self.suspend, "240px"),
                field("Why they are suspended", self.reason, "400px"),
            ),
            row(self.suspend_unjudged, self.replace),
            row(self.save, self.promote, self.export),
            self.message,
        )
        show(self.suspend_unjudged, bool(unjudged))
        on_change(self._follow, contract)
        self.forget_message_on(contract)
        self._follow()

    def _follow(self) -> None:
        draft, release = self._contract.draft, self._contract.draft.release
        self.replace.value = False
        show(self.replace, bool(draft.overwritten) and self._client is not None)
        if draft.is_approved:
            this = "This run is" if release.holds_runs else "This run is not part of"
            said = f"{this} accepted release {release.number}, whose commitments are on show."
        else:
            said = "The commitments on show are "
            said += "saved, and not approved yet." if draft.is_saved else "not saved yet."
        self._standing.value = faint(said) if self._client else ""
        if gate := release.gate:
            title = (
                f"Against release {release.number}, this run is {gate.outcome.replace('_', ' ')}."
            )
            self._standing.value += banner(title, TONES[gate.outcome], [gate.headline()])

    @contextmanager
    def _acting(self) -> Iterator[None]:
        with self.explaining():
            try:
                if self._contract.failed:
                    raise DiglineError(
                        "There is no floor yet. The note under the sliders says why."
                    )
                yield
            except DiglineError as error:
                raise DiglineError(_name_the_control(str(error))) from None

    def _current_suite(self, client: Client) -> str:
        """The suite's name, provided that nobody has changed it behind what is on show."""
        release = self._contract.draft.release
        suite = str(release.suite)
        rules = client.run(suite, release.runs[0].header.id).header.rules
        if (rules, len(client.references(suite))) != (release.rules, release.number or 0):
            self._contract.reload(client)
            raise DiglineError(
                "Nothing was done, as the suite has changed since this notebook read it. "
                "The contract above now shows it as it is."
            )
        return suite

    def _save(self) -> None:
        draft, client = self._contract.draft, self._client
        with self._acting():
            if client is None:
                tables = [each.terms.model_dump(exclude_none=True) for each in draft.lines]
                self.message.value = to_paste(tomlkit.dumps({"commitments": tables}))
                return
            suite = self._current_suite(client)
            if draft.overwritten and not self.replace.value:
                raise DiglineError(
                    f"Nothing was saved. Release {draft.release.number} was approved with "
                    f"{' and '.join(map(describe, draft.overwritten))}. If the client agrees to "
                    'the change, tick "Replace the approved commitments".'
                )
            kept = draft.lines
            let_out = client.save_commitments(
                suite,
                [
                    at.terms if at.result or not at.proposal else at.proposal
                    for at in draft.proposed
                ],
                remove=[each.terms for each in draft.saved if each not in kept],
            )
            self._contract.reload(client)
            then = "promote." if client.inside else "send that file to the client."
            listed = " and ".join(map(describe, self._contract.draft.lines)) or "no commitments"
            then = f" A change binds from the next promotion, so now {then}"
            self.message.value = confirm_saved(
                f"Saved: {listed}.{then * (not self._contract.draft.is_approved)} {let_out or ''}",
                client.suite_path(suite),
            )

    def _promote(self) -> None:
        draft, client = self._contract.draft, self._client
        suspend = [line.strip() for line in self.suspend.value.splitlines() if line.strip()]
        with self._acting():
            if client is None:
                raise DiglineError(f"Nothing was promoted. {NO_CLIENT}")
            suite = self._current_suite(client)
            if not draft.is_saved:
                raise DiglineError(
                    "Save the commitments first: those on show are not in suite.toml."
                )
            release = draft.release
            runs = release.runs
            if release.holds_runs:
                runs, cases = release.reference, release.reference[0].cases
                suspended = cases["case_id"][cases["suspended"]].tolist()
                is_repeat = draft.is_approved and release.has_todays_rules
                if is_repeat and set(suspend) <= set(suspended):
                    raise DiglineError(
                        f"This run is accepted release {release.number} already, under these rules."
                    )
            if not self.approver.value.strip():
                raise DiglineError("Type the name of the person who approves this release.")
            self.value = client.promote(
                suite,
                by=self.approver.value,
                runs=runs,
                accept=self.accept.value,
                suspend=suspend,
                suspend_unjudged=self.suspend_unjudged.value,
                reason=self.reason.value,
                sign=self._sign,
            )
            self._contract.reload(client)
            self.message.value = confirm_saved(
                f"Promoted: this is accepted release {self._contract.draft.release.number}. "
                "The clause now quotes its digest.",
                client.path / suite,
            )

    def _export(self) -> None:
        draft, locale = self._contract.draft, self._contract.locale.value
        with self._acting():
            limits, approved = self._contract.value, draft.is_approved
            clauses = draft.write_clauses(locale)
            if len(clauses) < len(draft.lines) or not (clauses or approved):
                raise DiglineError("There is no whole clause to export. The list above says why.")
            if draft.release.runs[0].header.approval and not approved:
                raise DiglineError(
                    "These are not the floors that were approved. Save and promote them first."
                )
            stem = "acceptance" if approved else "draft"
            folder = next(f for n in count(1) if not (f := self._folder / f"{stem}-{n}").exists())
            refuse_exposed(folder)
            write_atomically(folder / "clause.txt", "\n\n\n".join(clauses) + "\n")
            metrics = [each.terms.metric for each in limits]
            for at, (metric, each) in enumerate(zip(metrics, limits, strict=True)):
                repeat = metrics[:at].count(metric)
                name = f"{metric}-{repeat + 1}" if repeat else metric
                each.export(folder / f"{name}.xlsx", locale=locale)
            if approved:
                report(draft.release.reference, folder / "report.html", locale=locale)
            what = f"the record of release {draft.release.number}" if approved else "a draft"
            names = ", ".join(sorted(each.name for each in folder.iterdir()))
            self.message.value = confirm_saved(f"Exported {what}: {names}.", folder)


def _name_the_control(refusal: str) -> str:
    *sentences, last = re.split(r"(?<=\.) (?=[A-Z])", refusal)
    advice = next((words for option, words in _CONTROLS.items() if option in last), None)
    return " ".join([*sentences, advice]) if advice and sentences else refusal
