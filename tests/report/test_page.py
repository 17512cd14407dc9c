"""The report as a reader meets it, in a real browser."""

import numpy as np

import timearrow
from jobs.benchmarks.report import tile
from timearrow.report import gather, write_report
from timearrow.simulate import simulate


def column(page, index):
    return page.locator(f"#series tbody tr:visible td:nth-child({index})").all_inner_texts()


def test_it_opens_with_the_answer_and_what_was_skipped(visit, study_report, study):
    text = visit(study_report).locator("section").first.inner_text()
    scored = study.windows.dropna(subset="score")
    assert f"{(scored.p_irreversible <= 0.05).mean():.0%} of the windows are irreversible" in text
    assert "chance would give up to 5%" in text
    assert f"{(scored.direction == 'backward').sum()} backward" in text
    assert "broken.edf failed: " in text
    assert "24 windows with the status constant" in text


def test_names_stay_text(visit, study_report, awkward):
    page = visit(study_report)
    assert set(awkward) < set(column(page, 1))
    for section in ("#recordings", "#comparisons", "#series"):
        labels = page.locator(f"{section} svg text").all_text_contents()
        assert set(awkward) < {label.removeprefix("<b>cap.csv: ") for label in labels}
    bands = set(page.locator("#recordings svg text").all_text_contents())
    assert {r"$\rest$", "<i>task</i>"} < bands
    assert "<b>cap.csv" in column(page, 2)
    assert page.locator("script").count() == 1


def test_a_column_sorts_both_ways_with_blanks_last(visit, study_report, study):
    page = visit(study_report)
    expected = [f"{score:z.1f}" for score in study.series.score.dropna().sort_values()]
    for order in (expected, expected[::-1]):
        page.locator("#series").get_by_role("button", name="z").last.click()
        assert column(page, 7) == [*order, ""]


def test_one_recording_shows_at_a_time(visit, study_report):
    page = visit(study_report)
    for name, pictures in (("other.csv", 2), ("<b>cap.csv", 4)):
        page.select_option("#recording", label=name)
        assert page.locator(".recording:visible h3").all_inner_texts() == [name]
        assert page.locator(".recording:visible svg").count() == pictures


def test_the_methods_and_comparison_come_from_the_run(visit, study_report):
    page = visit(study_report)
    methods = page.locator(".methods").inner_text()
    for words in ("200 samples long", "up to (2, 2)", "δ = 0.07", "whole trials", r"a ($\rest$)"):
        assert words in methods
    assert r"The unit is the trial: 12 of $\rest$" in page.locator("#comparisons").inner_text()


def test_it_fits_a_phone(visit, study_report):
    page = visit(study_report)
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_it_says_what_it_leaves_out(visit, study, tmp_path, monkeypatch):
    monkeypatch.setattr(gather, "MOST_ROWS", 15)
    monkeypatch.setattr(gather, "MOST_RECORDINGS", 1)
    tile(study, tmp_path, inputs=20, series=12, windows=300)
    page = visit(write_report(tmp_path))
    text = page.locator("main").inner_text()
    for words in ("15 of 240 series", "15 of 20 inputs", "1 of the 20 scored", "are averaged"):
        assert words in text
    assert "The mean of 20 recordings" in text
    names = column(page, 1)
    page.locator("#series input").fill(names[0].upper())
    assert set(column(page, 1)) == {name for name in names if names[0] in name} != set(names)


def test_one_window_without_times(visit, run):
    results = run(np.random.default_rng(0).normal(size=100))
    text = visit(write_report(results)).locator("main").inner_text()
    assert "shows no clear sign of irreversibility" in text
    assert "A heatmap needs several windows" in text
    assert "None was made" in text


def test_nothing_scored(visit, run, tmp_path):
    (tmp_path / "broken.edf").write_text("not a recording")
    for source, why in ((np.arange(10.0), "too_short"), (tmp_path / "broken.edf", "failed: ")):
        page = visit(write_report(run(source)))
        assert "No window could be scored" in page.locator("#answer").inner_text()
        assert why in page.locator("#answer").inner_text()
        assert page.locator("svg").count() == 0


def test_a_real_cap_is_placed_whole(visit, run, data):
    results = run(data / "eeg/eegmmidb_S001R04.edf", window="4s", events="T1=left", step="8s")
    page = visit(write_report(results))
    head = set(page.locator(".recording .halves svg").first.locator("text").all_text_contents())
    assert {name.rstrip(".").lower() for name in results.series.series} < set(map(str.lower, head))


def test_a_models_scores_are_shown_only_if_there_is_one(visit, run, study_report):
    model = timearrow.train(simulate(count=2, length=8000), window=200, rate=100)
    channels = simulate(count=4, length=1000, seed=1)
    channels[0] = channels[0, ::-1].copy()
    results = run(channels, window=200, rate=250, model=model)
    forward, backward = (
        (results.windows.direction_model == way).mean() for way in ("forward", "backward")
    )
    assert forward > backward > 0

    page = visit(write_report(results))
    answer = page.locator("#answer").inner_text()
    assert f"calls {forward:.0%} of the windows forward and {backward:.0%} backward" in answer
    assert "trained at 100 Hz" in page.locator("#answer .caution").inner_text()
    assert f"Model\t{forward:.0%}\t{backward:.0%}" in page.locator("#rules").inner_text()
    assert "Model's score" in page.locator("#recordings svg text").all_text_contents()
    assert "trained" not in visit(study_report).locator("main").inner_text()
