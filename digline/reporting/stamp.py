"""What a report says, for a machine, about the stored runs that it was made from."""

import hashlib
import html
import re
from datetime import date
from functools import cache

from pydantic import PositiveInt

from digline.clients.comparing import StoredComparison
from digline.clients.folder import run_number
from digline.display import catalogues
from digline.files import assets
from digline.reporting.document import Report
from digline.runs.rules import FileModel
from digline.version import __version__

_STAMP = re.compile(r'<meta name="digline-stamp" content="([^"]*)">')
_SEAL = re.compile(r'(?<=<meta name="digline-seal" content=")[0-9a-f]*')


class Stamp(FileModel):
    """Empty for a report on runs that no client's folder stores."""

    version: int = 1
    """1 for a report of digline 0.1, whose method and wording were not quite today's."""
    wording: str | None = None
    """Equal for reports that say the same results in the same sentences."""
    client_id: str | None = None
    suite: str | None = None
    runs: tuple[tuple[str, str], ...] = ()
    """The id and digest of each run of the reference, then of the candidate."""
    approval: tuple[PositiveInt, str] | None = None
    """The number and digest of the reference."""
    pooled: tuple[tuple[str, str], ...] = ()
    """The runs of a candidate that pools several."""
    labels: tuple[str, ...] = ()
    """The digests of the records of labels that it rests on."""
    withdrawals: tuple[str, ...] = ()
    """The digests of the withdrawals that were then on record."""
    missing: tuple[str, ...] = ()
    """The ids of the runs that it should rest on, and that were gone."""
    last_run: PositiveInt | None = None
    """The highest number of a run that it rests on."""
    period: str | None = None
    """Of a statement, whose `approval` is the last one on the day that it was `made`."""
    made: date | None = None
    positive: str | None = None
    alpha: float | None = None
    strict: bool | None = None
    margin: float | None = None
    new_cases: bool | None = None
    locale: str = "en"


@cache
def digest_wording() -> str:
    """Of this version of digline, its catalogues and its templates."""
    files = [*catalogues.FOLDER.glob("*/*.toml"), *assets("templates").glob("report/**/*.j2")]
    texts = sorted(each.read_text(encoding="utf-8") for each in files)
    return hashlib.sha256("".join([__version__, *texts]).encode()).hexdigest()[:16]


def stamp_of(report: Report) -> Stamp:
    comparison = report.comparison
    headers = [run.header for run in (*comparison.reference, comparison.candidate)]
    runs = tuple((each.id, each.digest) for each in headers if each.id and each.digest)
    if len(runs) < len(headers):
        return Stamp()
    approval = headers[0].approval
    sources = [
        *headers,
        *(run.header for run in (report.recent_trend.runs if report.recent_trend else ())),
    ]
    stored = comparison if isinstance(comparison, StoredComparison) else None
    missing = stored.missing if stored else ()
    ids = [*(str(each.id) for each in sources), *dict(headers[-1].pooled), *missing]
    return Stamp(
        version=2,
        wording=digest_wording(),
        client_id=headers[0].client_id,
        suite=headers[0].suite,
        runs=runs,
        approval=(approval.number, approval.digest) if approval else None,
        pooled=headers[-1].pooled,
        labels=tuple(sorted({each.digest for header in sources for each in header.labellings})),
        withdrawals=stored.withdrawals if stored else (),
        missing=missing,
        last_run=max(map(run_number, ids)),
        positive=comparison.positive,
        **comparison.rules.model_dump(include={"alpha", "strict", "margin", "new_cases"}),
        locale=report.branding.locale,
    )


def stamp_in(page: str) -> Stamp | None:
    """None for a file that is not a report."""
    found = _STAMP.search(page)
    try:
        return found and Stamp.model_validate_json(html.unescape(found[1]) or "{}")
    except ValueError:  # from pydantic, or from an entity with too many digits
        return None


def sealed(page: str) -> str:
    """The page with the digest of all the rest of it, so that an edit shows."""
    page = re.sub("\r\n?", "\n", page)
    digest = hashlib.sha256(_SEAL.sub("", page, count=1).encode()).hexdigest()
    return _SEAL.sub(digest, page, count=1)


def is_sealed(page: str) -> bool:
    """Whether the page has a seal, and is as it was when it got it."""
    return bool(_SEAL.search(page)) and sealed(page) == page
