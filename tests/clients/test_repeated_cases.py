"""A case counts once, whichever way its sample is stored again."""

import numpy as np
import pandas as pd
import pytest

import digline as dl
from digline.clients.store.same_cases import Overlap, Sample
from digline.runs.rules import Commitment
from tests.clients.folders import configure, digline
from tests.clients.test_audit_samples import cover
from tests.clients.test_labels import add

CONTRACT = 'new_cases = true\n[[commitments]]\nmetric = "{}"\nfloor = 0.825\nnew_cases = 200\n'


def sample(number, wrong=20, cases=200, *, numbered=False):
    rng = np.random.default_rng(number)
    label = rng.choice(["fraud", "clean"], cases, p=[0.35, 0.65])
    other = np.where(label == "fraud", "clean", "fraud")
    predicted = np.where(rng.permutation(cases) < wrong, other, label)
    ids = [str(at + 1) if numbered else f"m{number}-{at}" for at in range(cases)]
    return pd.DataFrame({"case_id": ids, "predicted": predicted, "label": label})


def statuses(table):
    status = np.where(table["predicted"] == table["label"], "pass", "fail")
    return table[["case_id"]].assign(status=status)


def agree(client, table=None):
    table = sample(0, 40, 400) if table is None else table
    configure(client, CONTRACT.format("accuracy" if "label" in table else "pass_rate"))
    add(client, table, date="2025-12-15")
    client.promote(by="Approver")
    return client


def imported(client, table, *options):
    table.to_csv(path := client.private / "results.csv", index=False)
    return digline(client, "import", path, "--suite", "s", *options)


def counts(client, **options):
    return client.compare(**options).commitments[["state", "total"]].values.tolist()


@pytest.mark.parametrize("numbered", [False, True])
@pytest.mark.parametrize("changed", [1, 18])
def test_a_month_with_other_labels_is_refused_until_they_are_recorded(client, changed, numbered):
    table = sample(1, 40, numbered=numbered)
    add(agree(client), table, date="2026-01-31")
    wrong = table.index[table["predicted"] != table["label"]][:changed]
    table.loc[wrong, "label"] = table["predicted"]
    refused = imported(client, table, "--date", "2026-01-31")
    assert (refused.exit_code, len(client.runs())) == (2, 2)
    assert "digline label" in refused.output
    assert client.label(table, by="Labeller").corrected == changed
    assert imported(client, table, "--date", "2026-01-31").exit_code == 0
    assert counts(client, run=[2, 3])[0][1] == 200


@pytest.mark.parametrize("numbered", [False, True])
def test_passes_and_fails_count_once_without_labels(client, tmp_path, numbered):
    accepted = statuses(sample(0, 40, 400, numbered=numbered))
    january = statuses(sample(1, 10, 100, numbered=numbered))
    add(agree(client, accepted), january, date="2026-01-31")
    assert "stored already" in imported(client, january, "--date", "2026-01-31").output
    add(client, january, date="2026-01-30")
    assert "accepted cases" in imported(client, accepted, "--date", "2026-02-28").output
    assert counts(client) == [["not_measured", 0]]
    assert counts(client, run=[2, 3, 4]) == [["not_measured", 100]]
    assert "Kept in 0 of 3 months" in cover(client, "2026-Q1", tmp_path)


def test_a_growing_log_is_imported_again_and_again(client, tmp_path):
    months = [sample(n, w).assign(date=f"2026-0{n}-20") for n, w in ((1, 10), (2, 60), (3, 20))]
    imported(agree(client), pd.concat([months[0], months[1][:150].assign(label="")]), "--by-month")
    said = imported(client, pd.concat(months), "--by-month").output
    assert "--run 0004" in said
    assert "Nothing new" in imported(client, pd.concat(months), "--by-month").output
    assert len(client.runs()) == 5
    assert [run.header.id[:4] for run in client.trend().runs] == ["0002", "0004", "0005"]
    for folder in (client, client.handover(tmp_path / "copy").path):
        page = cover(folder, "2026-Q1", tmp_path)
        assert "85.0% (510 of 600)" in page
        assert "breach in February 2026" in page
        assert "still to come" not in page


def test_a_refused_log_stores_none_of_its_months(client):
    add(agree(client), sample(2), date="2026-02-20")
    february = sample(2).assign(date="2026-02-20")
    february.loc[0, "label"] = "other"
    log = pd.concat([sample(1).assign(date="2026-01-20"), february])
    assert (imported(client, log, "--by-month").exit_code, len(client.runs())) == (2, 2)


def test_every_view_leaves_out_the_cases_of_an_earlier_month(client, tmp_path):
    add(agree(client), sample(1), date="2026-01-31")
    assert "only in the earlier month" in imported(client, sample(1), "--date", "2026-02-28").output
    assert "are not new" in client.compare().headline()
    assert dl.portfolio(client.path).table["not_measured"].item() == 1
    assert "could not be measured in February" in cover(client, "2026-02", tmp_path)
    add(client, pd.concat([sample(1)[:100], sample(3, 40)]), date="2026-03-31")
    assert counts(client) == [["breached", 200]]
    assert client.trend().table.groupby("position")["cases"].max().tolist() == [200, 200]


def test_samples_that_were_stored_before_the_setting_are_told_by_their_results(client):
    for table in (sample(0, 40, 400), sample(1, 10, 100), sample(1, 10, 100)):
        add(client, statuses(table))
    configure(client, CONTRACT.format("pass_rate"))
    client.promote(by="Approver", runs=1)
    assert counts(client, run=[2, 3]) == [["not_measured", 100]]


@pytest.mark.parametrize(
    "shape",
    [
        lambda table: table,
        statuses,
        lambda table: table.sort_values("label").assign(case_id=range(1, len(table) + 1)),
        lambda table: statuses(table).sort_values("status").assign(case_id=range(len(table))),
        lambda table: table.assign(
            case_id=np.random.default_rng(table["label"].eq("fraud").sum()).permutation(9000)[
                : len(table)
            ]
        ),
    ],
)
def test_new_samples_may_reuse_their_ids(client, shape):
    agree(client, shape(sample(0, 40, 400, numbered=True)))
    for number in range(1, 4):
        add(client, shape(sample(number, 18 + number, numbered=True)), date=f"2026-0{number}-20")
    assert counts(client, run=[2, 3, 4]) == [["kept", 600]]


def test_what_cannot_be_told_needs_inputs_or_a_word(client):
    table = statuses(sample(1, 0, numbered=True))
    add(agree(client, statuses(sample(0, 4, 400))), table, date="2026-01-20")
    refused = imported(client, table, "--date", "2026-02-20")
    assert refused.exit_code == 2
    assert "--new-sample" in refused.output
    assert imported(client, table, "--date", "2026-02-20", "--new-sample").exit_code == 0
    assert counts(client, run=[2, 3]) == [["kept", 400]]
    for name, month in (("a", 3), ("b", 4), ("b", 5)):
        texts = table.assign(input=name + table["case_id"])
        add(client, texts, date=f"2026-0{month}-20", new_sample=month < 4)
        if month == 3:
            for number in (2, 3):
                client.withdraw(number, by="Approver", reason="They have no inputs")
    assert counts(client, run=[4, 5, 6]) == [["kept", 400]]


def test_faultless_months_under_reused_ids_are_new(client):
    agree(client, statuses(sample(0, 8, 400, numbered=True)))
    for number in (1, 2):
        add(client, statuses(sample(number, 0, numbered=True)), date=f"2026-0{number}-20")
    assert counts(client, run=[2, 3]) == [["kept", 400]]


def test_the_accepted_cases_still_gate_a_release(client):
    configure(client, CONTRACT.format("pass_rate").removeprefix("new_cases = true"))
    add(client, table := statuses(sample(0, 0)))
    client.promote(by="Approver")
    for _ in range(2):
        add(client, table)
    assert (client.compare().outcome, len(client.runs())) == ("not_worse", 3)


def test_unrelated_samples_do_not_look_the_same():
    runs = [sample(n, n % 30, numbered=True) for n in range(40)]
    for shape in (lambda table: table, statuses):
        found = [Sample(dl.load(shape(each))) for each in runs]
        assert not any(Overlap(a, b).is_clear for at, a in enumerate(found) for b in found[:at])


def test_a_breach_that_comes_back_on_the_same_day_is_stored(client):
    agree(client, statuses(sample(0, 40, 400)))
    for wrong, code in ((70, 1), (10, 0), (70, 1)):
        imported(client, statuses(sample(1, wrong)))
        assert digline(client, "compare").exit_code == code


@pytest.mark.parametrize("numbered", [False, True])
@pytest.mark.parametrize(
    ("word", "answer"),
    [("pending", "every commitment was kept"), ("error", "a run with a breach was replaced")],
)
def test_a_month_of_verdicts_grows_and_is_filled_in(client, tmp_path, numbered, word, answer):
    agree(client, statuses(sample(0, 40, 400, numbered=numbered)))
    log = statuses(sample(1, 3, 240, numbered=numbered)).assign(date="2026-01-20")
    early = log[:200].assign(status=log["status"][:200].where(log.index[:200] < 120, word))
    assert [imported(client, each, "--by-month").exit_code for each in (early, log)] == [0, 0]
    assert counts(client) == [["kept", 240]]
    assert answer in cover(client, "2026-01", tmp_path)


def test_late_labels_in_a_log_keep_their_model_and_show_their_breach(client):
    months = [sample(n, 60 if n == 1 else 20).assign(date=f"2026-0{n}-20") for n in range(1, 6)]
    log = pd.concat([months[0].assign(label=""), *months[1:]])
    imported(agree(client), log, "--by-month", "--model", "first")
    said = imported(client, pd.concat(months), "--by-month", "--model", "second").output
    assert "is worse. A commitment is breached" in said
    assert client.run(id=7).header.model == "first"
    assert dl.portfolio(client.path).table["attention"].item() == "breached"


def test_a_log_whose_row_numbers_shift_is_refused(client):
    log = sample(1).assign(input=lambda t: "text of " + t["case_id"], date="2026-01-20")
    first, second = (log[:n][::-1].assign(case_id=range(n)) for n in (150, 200))
    assert imported(agree(client), first, "--by-month").exit_code == 0
    refused = imported(client, second, "--by-month")
    assert (refused.exit_code, "under other ids" in refused.output) == (2, True)
    assert "text of" not in refused.output


def test_one_frequent_question_does_not_make_samples_the_same(client):
    def asked(number):
        frequent = np.random.default_rng([number, 1]).random(200) < 0.8
        table = statuses(sample(number, numbered=True))
        return table.assign(input=np.where(frequent, "hello", f"{number} " + table["case_id"]))

    add(agree(client, asked(0)), asked(1), date="2026-01-20")
    assert counts(client) == [["kept", 200]]


def test_last_months_labels_do_not_land_on_this_month(client):
    january, february = (sample(number, numbered=True) for number in (1, 2))
    add(agree(client), january.drop(columns="label"), date="2026-01-20")
    client.label(january, by="Labeller")
    add(client, february.drop(columns="label"), date="2026-02-20")
    with pytest.raises(dl.DiglineError, match="these very labels already"):
        client.label(january, by="Labeller")
    assert client.label(february, by="Labeller").added == 200


@pytest.mark.parametrize("shape", [lambda table: table, statuses])
@pytest.mark.parametrize(
    ("rows", "day"), [(slice(0, 260), "2026-01-28"), (slice(0, 200), "2026-02-05")]
)
def test_shifted_row_numbers_show_without_inputs(client, shape, rows, day):
    newest_first = shape(sample(1, 30, 260))
    first, second = (newest_first[at].drop(columns="case_id") for at in (slice(60, 260), rows))
    agree(client, shape(sample(0, 40, 400)))
    add(client, first.assign(case_id=range(len(first))), date="2026-01-20")
    with pytest.raises(dl.DiglineError, match="under other ids"):
        add(client, second.assign(case_id=range(len(second))), date=day)


def test_distinct_ids_name_one_case_whatever_its_answers(client):
    agree(client, statuses(sample(0, 40, 400)))
    tickets = np.random.default_rng(0).choice(10**6, 200, replace=False) + 1000
    for number in (1, 2):
        add(client, statuses(sample(number)).assign(case_id=tickets), date=f"2026-0{number}-20")
    assert counts(client) == [["not_measured", 0]]


def test_labels_that_cycle_do_not_make_samples_the_same(client):
    def in_turn(number):
        label = pd.Series(np.arange(200) % 5).map("queue {}".format)
        right = np.random.default_rng(number).random(200) < 0.95
        return pd.DataFrame(
            {"case_id": range(200), "label": label, "predicted": label.where(right, "none")}
        )

    agree(client, in_turn(0).assign(case_id=sample(0)["case_id"]))
    add(client, in_turn(2), date="2026-01-10")
    with pytest.raises(dl.DiglineError, match="--new-sample"):
        add(client, in_turn(1), date="2026-01-20")
    add(client, in_turn(1), date="2026-01-20", new_sample=True)
    assert counts(client) == [["kept", 200]]


def test_the_text_says_when_a_commitment_had_the_cases_compared_as_new(client):
    def sample(prefix):
        return dl.load(pd.DataFrame({"case_id": [f"{prefix}{at}" for at in range(40)], "score": 1}))

    client.add(sample("old"), "s")
    client.save_commitments("s", [Commitment(metric="pass_rate", floor=0.5, new_cases=40)])
    client.promote(by="Approver")
    for prefix, said in (("old", False), ("new", True)):
        client.add(sample(prefix), "s")
        assert ("compared as new ones" in digline(client, "compare").output) == said


@pytest.mark.parametrize(("old", "new"), [(70, 16), (4, 34)])
def test_cases_that_are_asked_again_neither_hide_a_loss_nor_are_hidden(client, old, new):
    add(agree(client), sample(1, 16), date="2026-01-28")
    add(client, pd.concat([sample(1, old), sample(2, new)]), date="2026-02-28")
    assert client.compare().outcome == "worse"


def test_a_month_that_is_topped_up_after_a_release_is_held_to_its_own_reference(client):
    add(agree(client), sample(1), date="2026-01-31")
    add(client, sample(2, 8, 400), date="2026-02-10")
    client.promote(by="Approver")
    add(client, pd.concat([sample(1), sample(3, 1, 10)]), date="2026-01-31")
    said = digline(client, "compare")
    assert said.exit_code == 0 and "held to reference 1" in " ".join(said.output.split())
    assert client.compare(reference=2).outcome == "worse"
    add(client, sample(4), date="2026-03-31")
    assert client.compare().outcome == "worse"


def test_a_month_that_comes_again_less_two_rows_is_one_point_of_the_trend(client):
    add(agree(client), sample(1), date="2026-01-31")
    add(client, pd.concat([sample(1)[2:], sample(2, 36, 80)]), date="2026-01-31")
    table = client.trend().table.query("metric == 'pass_rate'")
    assert table[["cases", "value"]].values.tolist() == [[280, pytest.approx(224 / 280)]]


@pytest.mark.parametrize("as_objects", [False, True])
def test_a_month_that_grows_keeps_the_labels_that_were_recorded(client, as_objects):
    def table(*given):
        rows = sample(*given)
        sides = ["predicted", "label"] * as_objects
        return rows.assign(**{side: '{"kind": "' + rows[side] + '"}' for side in sides})

    configure(client, "new_cases = true\n")
    add(client, table(0, 40, 400), date="2025-12-15")
    client.promote(by="Approver")
    add(client, table(1).assign(label=None), date="2026-01-31")
    client.label(table(1), by="Labeller")
    grown = pd.concat([table(1), table(2, 5, 50)]).assign(label=None)
    run = add(client, grown, date="2026-01-31")
    assert (len(run.unlabelled), [*run.header.overlaps.values()]) == (50, ["replaced"])
    assert add(client, grown, date="2026-01-31").header.id == run.header.id


def test_the_log_names_a_breach_from_before_the_last_release(client):
    add(agree(client), sample(1, 44), date="2026-05-31")
    add(client, sample(2, 30, 400), date="2026-06-10")
    client.promote(by="Approver")
    assert "breached in May 2026" in digline(client, "log", "--trend").output


def test_labels_find_cases_whose_ids_were_made_from_their_first_column(client):
    table = sample(1).rename(columns={"case_id": "Lease"})
    run = add(client, table.assign(label=None))
    assert "#" in run.cases["case_id"][0]
    assert client.label(sample(1), by="Labeller").added == 200


def test_a_run_of_the_day_of_a_release_is_held_to_that_release(client):
    add(agree(client), sample(2, 8, 400), date="2026-02-10T15:00")
    client.promote(by="Approver")
    add(client, sample(1), date="2026-02-10")
    assert client.compare().outcome == "worse"


@pytest.mark.parametrize(("wrong", "has_eased"), [(18, True), (50, False)])
def test_the_statement_says_that_the_month_after_a_fall_was_better(
    client, tmp_path, wrong, has_eased
):
    add(agree(client), sample(1, 70), date="2026-01-28")
    add(client, sample(2, wrong), date="2026-02-28")
    assert client.trend().is_falling
    assert ("was much better" in cover(client, "2026-02", tmp_path)) == has_eased


def test_pending_verdicts_are_asked_for_by_an_import_and_not_as_labels(client):
    agree(client, statuses(sample(0, 40, 400)))
    month = statuses(sample(1))
    pending = month.assign(status=month["status"].where(month.index < 120, "pending"))
    imported(client, pending, "--date", "2026-01-31")
    said = digline(client, "compare").output
    assert "import FILE --date 2026-01-31" in said and "label FILE" not in said
    imported(client, month, "--date", "2026-01-31")
    assert client.compare().outcome == "not_worse"


def test_the_trend_of_one_class_can_be_drawn():
    trend = dl.trend(dl.load(sample(0)), [dl.load(sample(1)), dl.load(sample(2))], new_cases=True)
    for name in ("fraud", "clean"):
        axes = trend.plot(of=name)
        assert name in axes.get_ylabel()
    with pytest.raises(dl.DiglineError, match=r"`of` must be one of .*'fraud'"):
        trend.plot(of="spam")
