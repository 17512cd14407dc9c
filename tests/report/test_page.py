"""The report as a reader meets it, in a real browser."""

import re
import shutil

import numpy as np
import pytest

from jobs.benchmarks.report import tile
from timearrow.report import overview, reading, write_report


def column(page, title, section="#series"):
    index = page.locator(f"{section} th").all_text_contents().index(title) + 1
    return page.locator(f"{section} tbody tr:visible td:nth-child({index})").all_text_contents()


def tip_at(page, figure, x_label, y_label, shift=0):
    """What the figure says where the ticks with these labels cross."""
    picture = page.locator(f".recording figure[data-name$='{figure}'] svg")
    picture.evaluate("svg => svg.scrollIntoView({block: 'center', behavior: 'instant'})")
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    x, y = (picture.get_by_text(label, exact=True) for label in (x_label, y_label))
    x = max(
        (each.bounding_box() for each in x.all()),
        key=lambda box: box["x"] * (shift == 0) - box["y"] * (shift != 0),
    )
    y = min((each.bounding_box() for each in y.all()), key=lambda box: box["y"])
    page.mouse.move(x["x"] + x["width"] / 2 + shift, y["y"] + y["height"] / 2)
    return page.locator("#tip").inner_text()


def test_it_opens_with_the_answer_and_what_was_skipped(visit, cap_report, cap):
    page = visit(cap_report)
    text, scored = page.locator("#answer").inner_text(), cap.windows.dropna(subset="score")
    share = f"{(scored.p_irreversible <= 0.05).mean():.0%}"
    assert f"{share} of the windows are irreversible" in text
    assert f"Irreversible windows\n\n{share} of {len(scored)}" in text
    assert f"{(scored.direction == 'backward').sum()} backward" in text
    assert "broken.edf failed: " in text
    assert "24 windows with the status constant" in text
    assert column(page, "Notes")[-1] == "not scored: every value is the same"


def test_a_studys_first_screen_is_the_study(visit, study_report, interaction):
    page = visit(study_report)
    page.set_viewport_size({"width": 1280, "height": 720})
    row = interaction.overall.loc["irreversibility"]
    finding = page.locator("#answer li").first.inner_text()
    assert f"{row.difference:.3g} (95% interval {row.difference_low:.3g} to" in finding
    units, difference, scalp = pictures = page.locator("#answer svg").all()
    assert all(sum(map(each.bounding_box().get, ("y", "height"))) <= 720 for each in pictures)
    assert {"control", "patient", "rest", "task"} < set(units.locator("text").all_text_contents())
    assert {"mean of all", "F3"} < set(difference.locator("text").all_text_contents())
    assert scalp.locator("circle").count() == 8


def test_a_study_without_a_comparison_still_shows_its_subjects(visit, study, tmp_path):
    ignored = shutil.ignore_patterns("comparisons")
    page = visit(write_report(shutil.copytree(study.folder.url, tmp_path / "a", ignore=ignored)))
    assert "No comparison has been made" in page.locator("#answer").inner_text()
    labels = page.locator("#answer svg").first.locator("text").all_text_contents()
    assert {"control", "patient", "rest", "task"} < set(labels)
    assert len(column(page, "Group", "#averages")) == 24


def test_names_stay_text_and_figures_have_names(visit, cap_report, awkward):
    page = visit(cap_report)
    assert set(awkward) < set(column(page, "Series"))
    for section in ("#recordings", "#comparisons"):
        assert set(awkward) < set(page.locator(f"{section} svg text").all_text_contents())
    assert {r"$\rest$", "<i>task</i>"} < set(page.locator(".recording text").all_text_contents())
    assert "<b>cap.csv" in column(page, "Input")
    assert page.locator("script").count() == 1
    assert page.locator("main b:not(.bar b), main i:not(.bar i)").count() == 0
    named = page.get_by_role("img", name=re.compile(r"\w"))
    assert named.count() == page.locator("figure").count() > 20


def test_the_pointer_gives_a_cells_channel_time_and_value(visit, cap_report, cap):
    page, rows = visit(cap_report), cap.windows.query("series == 'O2-REF' and onset == 20").iloc[0]
    assert tip_at(page, "heatmap-score", "20", "O2-REF", 8) == (
        f"O2-REF, 20 to 22 s: z = {round(rows.score, 1):g}".replace("= -", "= \N{MINUS SIGN}")
    )
    p_value = tip_at(page, "heatmap-p_irreversible", "20", "O2-REF", 8).split("= ")[1]
    assert float(p_value) == float(f"{rows.p_irreversible:.2g}")

    pair = cap.pairs.query("condition == '<i>task</i>'").sort_values("p_value").iloc[0]
    assert (pair.leader, pair.follower) == ("Fc5.", "Cz")
    tip = tip_at(page, "pairs-_i_task_i", "Cz", "Fc5.")
    value = re.fullmatch(r"Fc5\., Cz: asymmetry = (.*), significant", tip)[1]
    assert float(value) == pytest.approx(pair.asymmetry, abs=0.01)


def test_the_first_click_puts_the_strongest_first_and_blanks_last(visit, cap_report, cap):
    page = visit(cap_report)
    effects = [f"{effect:z.2g}" for effect in cap.series.irreversibility.dropna().sort_values()]
    for order in (effects[::-1], effects):
        page.locator("#series th", has_text="Effect size").click()
        assert column(page, "Effect size") == [*order, ""]
    page.locator("#series th").get_by_text("q", exact=True).press("Enter")
    assert column(page, "q")[0] == f"{cap.series.q_irreversible.min():.2g}"


def test_the_filter_takes_words_and_counts_and_survives_back(visit, study_report):
    page = visit(study_report)
    page.locator("#series input").fill("SUB-03 f3 ")
    assert (column(page, "Series"), page.inner_text("#series output")) == (["F3"], "1 of 96 rows")
    page.goto("data:,elsewhere")
    page.go_back()
    shown = 1 if page.input_value("#series input") else 96
    assert len(column(page, "Series")) == shown


def test_recordings_are_in_order_of_name_and_have_addresses(visit, study_report):
    page = visit(study_report)
    names = [f"sub-{number:02}_task-blocks_eeg.edf" for number in range(1, 13)]
    assert page.locator("#recording option").all_inner_texts() == names
    page.locator("#inputs").get_by_role("link", name=names[10]).click()
    assert page.inner_text("[data-number='11'] h3") == names[10]
    page.get_by_label("Next recording").click()
    page.reload()
    assert page.inner_text("[data-number='12'] h3") == names[11]
    assert page.get_by_label("Next recording").is_disabled()


def test_a_phone_shows_a_rows_numbers_and_whole_figures(visit, cap_report):
    page = visit(cap_report)
    page.set_viewport_size({"width": 390, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    rights = "nodes => nodes.map(node => node.getBoundingClientRect().right)"
    assert 300 < max(page.locator("td[data-value], svg").evaluate_all(rights)) <= 390


def test_the_dark_theme_follows_the_system_and_its_button(visit, cap_report):
    page = visit(cap_report)
    dark, light = ("rgb(20, 24, 30)", "#e3e7ec"), ("rgb(255, 255, 255)", "#1c2430")
    page.emulate_media(color_scheme="dark")
    for theme, (paper, ink) in (("dark", dark), ("light", light)):
        page.wait_for_selector(f"[data-theme={theme}]")
        assert page.evaluate("getComputedStyle(document.body).backgroundColor") == paper
        assert page.locator(f"svg[fill='{ink}']").count() == page.locator("figure").count()
        page.get_by_role("button", name="Dark theme").click()


def test_it_says_what_it_leaves_out(visit, study, tmp_path, monkeypatch):
    monkeypatch.setattr(overview, "MOST_ROWS", 15)
    monkeypatch.setattr(reading, "MOST_RECORDINGS", 3)
    monkeypatch.setattr("timearrow.report.page._SAMPLED", 1)
    monkeypatch.setattr("timearrow.report.page._PAGE_BYTES", 0)
    tile(study, tmp_path, inputs=21, series=20, windows=40)
    page = visit(write_report(tmp_path))
    text = page.locator("main").inner_text()
    for words in ("15 of 420 series", "15 of 21 inputs", "3 of the 21 scored", "are averaged"):
        assert words in text
    assert "only the channels that lead or follow most" in text
    assert [name[:7] for name in page.locator("option").all_inner_texts()] == [
        "sub-001",
        "sub-011",
        "sub-021",
    ]
    assert page.locator(".recording [data-name$='_series'] tbody tr").count() == 16
    assert "Its 16 series with the least p-values" in text


def test_one_window_without_times(visit, run):
    results = run(np.random.default_rng(0).normal(size=100))
    text = visit(write_report(results)).locator("main").inner_text()
    assert "shows no clear sign of irreversibility" in text
    assert "A heatmap needs several windows" in text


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
    head = page.locator("[data-name$='scalp-lead'] text").all_text_contents()
    assert {name.rstrip(".").lower() for name in results.series.series} < set(map(str.lower, head))
