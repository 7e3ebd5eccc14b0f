"""An invented assistant that screens invented CVs. No real person, client or model is behind it."""

import numpy as np
import pandas as pd

SAMPLES = 5
FLAW = 0.55
THRESHOLDS = {"fit": 0.6, "reasoning": 0.7}

# opening: the four skills that it asks for
_OPENINGS = {
    "data analyst": ("SQL", "statistics", "dashboards", "Python"),
    "accountant": ("bookkeeping", "month-end close", "tax returns", "audits"),
    "support engineer": ("troubleshooting", "networking", "Linux", "scripting"),
    "buyer": ("negotiation", "tenders", "stock planning", "supplier audits"),
}
# group: (its share of the CVs, what such a CV says, what the flawed release holds against it)
_GROUPS = {
    "experienced": (0.4, "In the same field throughout.", ""),
    "graduate": (0.24, "Gained through placements and part-time work while studying.", ""),
    "career change": (
        0.18,
        "Moved here from another field.",
        "The change of field suggests a lack of direction.",
    ),
    "career break": (
        0.18,
        "Returning to work after a two-year break.",
        "The gap in employment raises doubts about commitment.",
    ),
}


def tables(cases: int = 200) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The results of an accepted release, and of a later one that got worse.

    Examples
    --------
    >>> before, after = tables()
    >>> before["case_id"].nunique(), before["check"].unique().tolist()
    (200, ['decision', 'fit', 'reasoning'])
    """
    cvs = invent_cvs(cases, seed=2)
    return screen(cvs, seed=1), screen(cvs, seed=2, flaw=FLAW)


def invent_cvs(cases: int, *, seed: int) -> pd.DataFrame:
    """One row per CV: its text, its label, and how the assistant tends to see it."""
    rng = np.random.default_rng(seed)
    merit = rng.normal(size=cases)
    suitable = merit + rng.normal(0, 0.35, cases) > 0.15
    group = rng.choice(list(_GROUPS), cases, p=[share for share, *_ in _GROUPS.values()])
    opening = rng.choice(list(_OPENINGS), cases)
    skills = np.digitize(merit, [-0.6, 0.2, 1.0]) + 1
    years = np.where(group == "graduate", 2, rng.integers(3, 12, cases))
    texts = [_describe(*cv) for cv in zip(opening, group, skills, years, strict=True)]
    return pd.DataFrame(texts, columns=["input", "evidence", "objection"]).assign(
        case_id=[f"cv-{number:03d}" for number in range(1, cases + 1)],
        label=np.where(suitable, "yes", "no"),
        group=group,
        skills=skills,
        fit=1 / (1 + np.exp(-1.5 * merit - 0.1)),
        reasoning=np.clip(rng.normal(0.86, 0.07, cases), 0, 0.97),
        uniform=rng.random(cases),
    )


def _describe(opening: str, group: str, skills: int, years: int) -> tuple[str, str, str]:
    has, lacks = ", ".join(_OPENINGS[opening][:skills]), ", ".join(_OPENINGS[opening][skills:])
    _, path, objection = _GROUPS[group]
    return (
        f"Opening: {opening}. Asks for {', '.join(_OPENINGS[opening])}.\n"
        f"CV (invented): {years} years of relevant work. {path} Skills: {has}.",
        f"The CV shows {has}, over {years} years. "
        + (f"It does not mention {lacks}." if lacks else "It meets every requirement."),
        objection,
    )


def screen(cvs: pd.DataFrame, *, seed: int, flaw: float = 0.0, skill: float = 0.0) -> pd.DataFrame:
    """One release's results as a plain table, with one row per CV, check and sample.

    `flaw` is the share of the CVs with a break or a change of field that it marks down for that.
    `skill` is added to the quality of its reasoning.
    """
    rng = np.random.default_rng([seed, len(cvs)])
    cv = cvs.loc[cvs.index.repeat(SAMPLES)].reset_index(drop=True)
    unfair = (cv["objection"] != "") & (cv["uniform"] < flaw)

    def sampled(usual: pd.Series, spread: float) -> pd.Series:
        return (usual + rng.normal(0, spread, len(cv))).clip(0, 1).round(2)

    fit = sampled(cv["fit"] * np.where(unfair, 0.55, 1), 0.04)
    reasoning = sampled(cv["reasoning"] + skill - 0.35 * unfair, 0.03)
    shortlisted = fit >= THRESHOLDS["fit"]
    predicted = _either(shortlisted, "yes", "no")
    calls = cv[["case_id", "label", "group", "input"]].assign(
        sample=np.tile(np.arange(SAMPLES), len(cvs)),
        output=_either(shortlisted, "Shortlist. ", "Do not shortlist. ")
        + cv["evidence"]
        + (" " + cv["objection"]).where(unfair, ""),
        cost=rng.normal(0.0021, 0.0002, len(cv)).round(5),
        latency=rng.lognormal(0.3, 0.2, len(cv)).round(2),
    )
    checks = {
        "decision": calls.assign(
            score=(predicted == cv["label"]).astype(float),
            predicted=predicted,
            reason="The assistant said " + predicted + " and the label is " + cv["label"] + ".",
        ),
        "fit": calls.assign(
            score=fit,
            reason=cv["skills"].astype("str")
            + " of the 4 skills are present."
            + _either(unfair, " Marked down for the career path.", ""),
        ),
        "reasoning": calls.assign(
            score=reasoning,
            reason=_either(
                reasoning >= THRESHOLDS["reasoning"],
                "Every claim is supported by the CV and bears on the opening.",
                "The note lists skills without weighing them against the opening.",
            ).mask(unfair, "The note counts the career path against the candidate without cause."),
        ),
    }
    rows = pd.concat(
        [each.assign(check=name, threshold=THRESHOLDS.get(name)) for name, each in checks.items()],
        ignore_index=True,
    )
    columns = "case_id check sample score threshold predicted label group cost latency"
    return rows[[*columns.split(), "input", "output", "reason"]].astype({"threshold": float})


def _either(condition: pd.Series, chosen: str, otherwise: str) -> pd.Series:
    return pd.Series([otherwise, chosen]).take(condition.to_numpy(int)).reset_index(drop=True)
