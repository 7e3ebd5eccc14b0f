"""Over random comparisons, the page agrees with the comparison's tables."""

import json
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import digline as dl
from digline.display import numbers
from digline.display.wording import find, say
from digline.reporting.document import Report
from digline.reporting.names import PSEUDONYM
from digline.reporting.sections.registry import SECTIONS

KINDS = ("plain", "strict", "margin", "new_cases", "fields")
RULES = {"strict": {"strict": True}, "margin": {"margin": 0.1}, "new_cases": {"new_cases": True}}


def invent(rng, kind):
    """Two sides with added and removed cases and checks, errors and undefined rates."""
    cases, checks = rng.integers(8, 60), rng.choice([1, 2, 5, 12, 30])
    grid = [range(cases), [f"Check {n}" for n in range(checks)], range(rng.choice([1, 3]))]
    table = pd.MultiIndex.from_product(grid, names=["case_id", "check", "sample"]).to_frame(False)
    case, check = table["case_id"], table["check"].str[6:].astype(int)
    table["group"] = "team " + (case % rng.choice([2, 12])).astype(str)
    table["label"] = np.array(["0", "1", "2"])[case % 3]
    luck = rng.random((cases, checks))[case, check]
    sides = []
    for loss in (
        np.zeros(checks),
        rng.choice([0, 0, -0.1, 0.05, 0.5], checks) * (rng.random() < 0.7),
    ):
        passed = luck + rng.normal(0, 0.02, len(luck)) > 0.15 + loss[check]
        side = table.assign(status=np.where(passed, "pass", "fail"), score=passed * 1.0)
        side["predicted"] = side["label"].where(passed, "0").where(check == 0)
        if rng.random() < 0.2:  # a class that is never predicted
            side["predicted"] = side["predicted"].replace("2", "0")
        errors = rng.random(len(side)) < rng.choice([0, 0, 0.1])
        side.loc[errors, ["status", "score", "predicted"]] = "error", np.nan, None
        gone = (rng.random(cases) < rng.choice([0, 0, 0.2]))[case]
        gone |= (rng.random(checks) < rng.choice([0, 0, 0.3]))[check] & (check > 0)
        if kind == "new_cases":
            side["case_id"] += 100 * len(sides)
        if kind == "fields":
            right = case.map(lambda n: {"total": n, "payee": f"firm {n}"})
            side["label"] = right.where(check == 0)
            given = right.where(passed, case.map(lambda n: {"total": n}))
            side["predicted"] = given.where((check == 0) & ~errors)
            side = side[check == 0].drop(columns=["check", "score", "status"])
        sides.append(dl.load(side[~gone[side.index]]))
    return sides


def compare(sides, kind, folder):
    """As loose runs, or in a client's folder, where classes, groups and fields get pseudonyms."""
    if folder is None:
        return dl.compare(*sides, **RULES.get(kind, {}))
    client = dl.Client.init(folder, "Acme")
    client.suite_path("s").parent.mkdir()
    rules = "".join(f"{key} = {json.dumps(to)}\n" for key, to in RULES.get(kind, {}).items())
    client.suite_path("s").write_text(rules, encoding="utf-8")
    client.add(sides[0], "s")
    client.promote(by="Demo approver", accept="Errors are part of the test.")
    client.add(sides[1], "s")
    return client.compare()


def text(node):
    return " ".join("".join(node.itertext()).split())


def value(figure, locale):
    """The first percentage, and half of its last digit."""
    found = re.match(r"\d+[.,](\d+)(?=%)", figure)
    if not found:
        assert figure.startswith(find("numbers.undefined", locale))
        return pytest.approx(np.nan, nan_ok=True)
    return pytest.approx(float(found[0].replace(",", ".")) / 100, abs=0.00501 / 10 ** len(found[1]))


def more(section, key, locale):
    """The N of a section's "N more" sentence."""
    said = text(section)
    many = re.escape(say(f"report.{key}", locale, n=987)).replace("987", r"(\d+)")
    found = re.search(many, said)
    return int(found[1]) if found else int(say(f"report.{key}", locale, n=1) in said)


@pytest.mark.parametrize("seed", range(20))
def test_the_page_agrees_with_the_tables(seed, tmp_path):
    locale, kind, is_stored = ("en", "it")[seed % 2], KINDS[seed % 5], seed >= 10
    sides = invent(np.random.default_rng(seed), kind)
    report = Report.of(compare(sides, kind, tmp_path if is_stored else None), locale=locale)
    c, checks = report.comparison, report.comparison.checks.rename(index=report.words.check)
    page = {
        name: ElementTree.fromstring(report.section(name).markup or "<p/>") for name in SECTIONS
    }

    # Each rate and count of the closing table, which lists every check.
    rows = {row[0].text.strip(): row for row in page["method"].findall(".//tbody/tr")}
    assert len(rows) + more(page["method"], "answers.more", locale) == len(checks) + len(
        c.aggregates
    )
    for name, check in checks.iterrows():
        for side, cell in zip(("before", "after"), rows[name][1:], strict=False):
            assert check[side] == value(text(cell), locale)
            if check["cases"]:
                counts = check[f"{side}_count"], check[f"{side}_total"]
                if abs(round(counts[0]) / round(counts[1]) - counts[0] / counts[1]) <= 0.01:
                    counts = map(round, counts)
                assert f"{numbers.share_of(*counts, locale)})" in text(cell)

    # The first page: its figures, its colours, its largest loss and what it leaves out.
    pairs = {text(each[0][0]): each for each in page["cover"].findall(".//div[@class='pair']")}
    shown = checks[checks.index.isin(pairs)]
    assert len(shown) + more(page["cover"], "cover.more", locale) == len(checks)
    for name, check in shown[shown["cases"] > 0].iterrows():
        figures = [at.text for at in pairs[name].iter("text") if "fact" in at.get("class", "")]
        assert [check["before"], check["after"]] == [value(each, locale) for each in figures]
    if checks["difference"].min() < 0:
        assert shown["difference"].min() == pytest.approx(checks["difference"].min())
    assert find(f"report.cover.{c.outcome}", locale) in text(page["cover"]) or c.outcome == "worse"
    advice = find("report.advice" if c.paired else "report.advice.new_cases", locale)
    refusals = (advice[each] for each in ("worse", "inconclusive"))
    assert any(each in text(page["cover"]) for each in refusals) == (c.outcome != "not_worse")

    # Nothing unmeasured is green, in a chart or in a table.
    undefined = find("numbers.undefined", locale)
    blocks = [*pairs.values(), *page["checks"].iter("tr"), *page["answers"].iter("tr")]
    for block in [*blocks, *page["checks"].findall("div"), *page["answers"].findall("div")]:
        is_green = block.find(".//span[@class='tag good']") is not None
        unmeasured = any(
            f"{name} " in f"{text(block)} " for name in checks.query("cases == 0").index
        )
        assert not (is_green and (undefined in text(block) or unmeasured))

    listed = len(page["checks"].findall(".//h3")) + len(page["checks"].findall(".//tbody/tr"))
    assert listed + more(page["checks"], "checks.more", locale) == len(checks)
    groups = len(page["groups"].findall(".//tbody//th")) + more(
        page["groups"], "groups.more", locale
    )
    assert groups == c.groups.query("beyond_noise")["group"].nunique()
    under_a_margin = " or change == 'broke'" * bool(c.rules.margin)
    real = c.cases.query(
        f"change in ['broke', 'fell'] and (beyond_noise or blocks{under_a_margin})"
    )
    cases = len(page["cases"].findall(".//tbody/tr")) + more(page["cases"], "cases.more", locale)
    assert cases == real["case_id"].nunique()

    said = " ".join(text(section) for section in page.values())
    assert not re.search(
        r"\b(class|group|answer|risposta) \d|\b(nan|None)\b|\d[.,]\d (of|su) ([6-9]\d|\d{3})", said
    )
    # A pseudonym stands alone, in a cell or a list, where it can be looked up.
    for node in (node for section in page.values() for node in section.iter()):
        for words in (node.text or "", node.tail or ""):
            assert not PSEUDONYM.search(words) or PSEUDONYM.fullmatch(words.strip())
    assert not is_stored or PSEUDONYM.fullmatch(c.cases["case_id"].iloc[0])
    is_whole = (c.cases["judged_after"] > 0).sum() == len(checks) * c.cases["case_id"].nunique()
    assert is_whole or find("report.unjudged.none", locale)[:20] not in said


@pytest.mark.parametrize("seed", range(4))
def test_the_page_agrees_with_the_trend(seed, tmp_path):
    rng, locale, decay = np.random.default_rng(seed), ("en", "it")[seed % 2], 0.06 * (seed // 2)
    client = dl.Client.init(tmp_path, "Acme")
    client.suite_path("s").parent.mkdir()
    client.suite_path("s").write_text("new_cases = true\n", encoding="utf-8")
    for month in range(rng.integers(4, 7)):
        passed = rng.random(200) < 0.9 - decay * month
        table = pd.DataFrame({"case_id": np.arange(200) + 200 * month, "score": passed})
        client.add(dl.load(table), "s", date=f"2026-{month + 1:02}-15")
        if not month:
            client.promote(by="Demo approver")
    report, trend = Report.of(client.compare(), locale=locale), client.trend()
    section, cover = (ElementTree.fromstring(x.markup) for x in (report.trend(), report.cover()))

    assert trend.outcome == ("worse" if decay else "not_worse")
    assert trend.headline(locale) in text(section)
    figures = [at.text for at in section.iter("text") if "fact" in at.get("class", "")]
    assert trend.table["value"].tolist() == [value(each, locale) for each in figures]
    alarms = ["bad" in dot.get("class") for dot in section.iter("circle")]
    assert alarms == trend.table["alarm"].tolist()
    assert not (alarms[-1] and any(at.get("class") == "verdict good" for at in cover.iter()))
