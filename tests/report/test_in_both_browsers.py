"""Saving, finding and printing, in Chromium and in Firefox."""

import re
from io import BytesIO
from xml.etree import ElementTree

import pandas as pd
import pytest
from matplotlib.image import imread
from pypdf import PdfReader

from jobs.benchmarks.report import tile
from timearrow.report import write_report

SVG = "{http://www.w3.org/2000/svg}"


def test_a_figure_is_saved_at_a_journals_width(browser, cap_report, awkward):
    browser.open(cap_report)
    name, content = browser.save("figure[data-name$='heatmap-score'] button")
    picture = ElementTree.fromstring(content)
    assert (name, picture.get("width")) == ("b_cap_heatmap-score.svg", "183mm")
    assert {*awkward, "Time (s)"} < {text.text for text in picture.iter(f"{SVG}text")}

    name, content = browser.save("figure[data-name$='scalp-score'] button:last-of-type")
    pixels = imread(BytesIO(content))
    assert (name, pixels.shape[1]) == ("b_cap_scalp-score.png", round(89 / 25.4 * 600))
    blues, oranges = (sign * (pixels[..., 2] - pixels[..., 0]) > 0.2 for sign in (1, -1))
    assert min(blues.mean(), oranges.mean()) > 0.005


def test_a_table_is_saved_with_its_text_as_text(browser, cap_report, cap):
    browser.open(cap_report)
    name, content = browser.save("#series .tools button")
    saved, series = (
        pd.read_csv(BytesIO(content)),
        cap.series.sort_values("p_irreversible", kind="stable"),
    )
    assert name == "series.csv"
    assert sorted(saved.Series) == sorted(series.series.str.replace("=", "'="))
    assert saved.q.tolist() == pytest.approx(series.q_irreversible.tolist(), 1e-6, 0, True)


@pytest.fixture(scope="module")
def many_recordings(study, tmp_path_factory):
    folder = tmp_path_factory.mktemp("many")
    tile(study, folder, inputs=200, series=2, windows=4)
    return write_report(folder)


def test_the_last_of_200_recordings_is_found(browser, many_recordings):
    browser.open(many_recordings)
    assert browser.text("#recording-count") == "200 recordings"
    browser.type("#find-recording", "BLOCKS sub-200 ")
    assert browser.text("[data-number='200'] h3") == "sub-200_task-blocks_eeg.edf"
    assert browser.text("#recording-count") == "1 of 200 recordings"
    assert "Time (s)" in browser.text("[data-name='sub-200_task-blocks_eeg_heatmap-score'] svg")


def test_a_printed_table_has_every_column_on_every_page(browser, run, cap, tmp_path):
    long = "_".join(["a-rather-long-name"] * 4)
    table = pd.read_csv(cap.sources.source[0]).iloc[:, 1:5].add_prefix(long)
    for number in range(9):
        table.to_csv(tmp_path / f"sub-{number}_{long}.csv", index=False)
    results = run(tmp_path, window=1200, max_order=(1, 0))
    browser.open(write_report(results))
    pages = [page.extract_text() for page in PdfReader(BytesIO(browser.print_a4())).pages]
    pages = [re.sub(r"\s", "", text).replace("ﬀ", "ff") for text in pages]

    header = re.sub(r"\s", "", browser.text("#series thead"))
    assert header.startswith("SeriesInputpqEffectsize")
    rows = [
        f"{row.p_irreversible:.2g}{row.q_irreversible:.2g}{row.irreversibility:.2g}"
        for row in results.series.itertuples()
    ]
    assert any("e-" in row for row in rows)
    assert all(any(row in text for text in pages) for row in rows)
    assert sum(header in text for text in pages) >= 2
    assert all(header in text for text in pages if any(row in text for row in rows))
