import digline as dl
from digline.widgets import NoiseInspector
from tests.widgets.reading import text_of


def test_it_gives_the_samples_needed_and_the_unsteady_cases(runs):
    inspector = NoiseInspector(runs[0])
    inspector.loss.value = 0.02
    assert inspector.value == dl.noise(runs[0]).samples_needed(0.02, "decision") > 1
    cells = runs[0].by_case().query("check == 'decision' and 0 < pass_share < 1")
    assert set(inspector.table.frame["case_id"]) == set(cells["case_id"])
    inspector.check.value = "reasoning"
    assert inspector.table.value["check"] == "reasoning"
    assert "fall of the mean score" in text_of(inspector)


def test_one_sample_is_explained(runs):
    inspector = NoiseInspector(runs[0].samples([0]))
    assert inspector.value is None
    assert "no noise to measure" in text_of(inspector)
