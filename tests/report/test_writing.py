import shutil
import subprocess
import sys
from io import BytesIO
from pathlib import Path
from xml.etree import ElementTree

import fsspec
import numpy as np
import pytest
from click.testing import CliRunner
from pypdf import PdfReader

import timearrow
from timearrow.cli.report import report
from timearrow.plots import journal
from timearrow.plots.chart import Axis, Chart, Points
from timearrow.report import files, recordings, write_report
from timearrow.report.contents import Contents
from timearrow.report.file_names import prefixes
from timearrow.simulate import simulate
from timearrow.store import results as stored


@pytest.fixture(scope="module")
def small(run):
    return run(np.arange(10.0)).folder.url


def test_the_command_writes_into_the_folder_or_where_it_is_told(small, tmp_path):
    elsewhere = tmp_path / "new" / "page.html"
    assert CliRunner().invoke(report, [small]).exit_code == 0
    assert str(elsewhere) in CliRunner().invoke(report, [small, "--out", elsewhere]).stderr
    assert elsewhere.read_bytes() == Path(small, "report.html").read_bytes()


def test_a_remote_folder(small):
    store = fsspec.filesystem("memory")
    store.put(small, "/remote-report", recursive=True)
    assert write_report("memory://remote-report") == "memory://remote-report/report.html"
    assert b"too_short" in store.cat("/remote-report/report.html")
    write_report(small, "memory://remote-report/copy.html")
    assert store.cat("/remote-report/copy.html") == Path(write_report(small)).read_bytes()
    store.rm("/remote-report", recursive=True)


def test_mistakes_are_explained_and_nothing_is_lost(small, tmp_path):
    (own := tmp_path / "own.html").write_text("mine")
    shutil.copytree(small, tmp_path / "damaged")
    next((tmp_path / "damaged/windows").iterdir()).write_text("no Parquet")
    for folder, options, message in (
        (tmp_path, {}, "no run has begun"),
        (small, {"out": tmp_path / "data.csv"}, r"ends in \.html"),
        (small, {"out": f"{small}/run.json/page.html"}, "cannot write"),
        (small, {"out": own}, "timearrow did not write it"),
        (small, {"figures": own}, "is a file"),
        (small, {"figures": f"{small}/series"}, "is for the table"),
        (tmp_path / "damaged", {}, r"cannot read .*windows/part"),
    ):
        with pytest.raises(timearrow.TimearrowError, match=message):
            write_report(folder, **options)
    assert own.read_text() == "mine"


def test_figures_are_written_for_every_input_with_no_heavy_import(run, tmp_path):
    for seed, home in enumerate("ab"):
        (tmp_path / home).mkdir()
        np.save(tmp_path / home / "rest.npy", simulate(count=2, length=600, seed=seed))
    results = run([tmp_path / "a", tmp_path / "b"], analyses="multichannel")
    out = tmp_path / "figures"
    program = (
        "import sys; from timearrow.cli import main; main(sys.argv[1:], standalone_mode=False);"
        "print({'scipy', 'numba', 'dask', 'matplotlib.pyplot'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", program, "report", results.folder.url, "--figures", out]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert (done.stdout, "Wrote 4 figures" in done.stderr) == ("set()\n", True)
    assert all(
        f"<li>{home}/rest.npy " in Path(results.folder.url, "report.html").read_text()
        for home in "ab"
    )
    names = [f"{home}_rest_{figure}" for home in "ab" for figure in ("lags", "pairs")]
    assert {path.name for path in out.iterdir()} == {
        f"{name}.{extension}" for name in names for extension in ("svg", "pdf")
    }
    (page,) = PdfReader(out / "b_rest_lags.pdf").pages
    assert float(page.mediabox.width) == pytest.approx(89 / 25.4 * 72, abs=0.5)
    assert "Entropy production" in page.extract_text()
    assert {font.get_object()["/Subtype"] for font in page["/Resources"]["/Font"].values()} == {
        "/Type0"
    }
    assert "Lag (samples)" in ElementTree.parse(out / "b_rest_lags.svg").getroot().itertext()

    # Its own files are replaced, and a user's stops it before any is.
    (out / "a_rest_lags.svg").unlink()
    (out / "b_rest_pairs.pdf").write_text("mine")
    with pytest.raises(timearrow.TimearrowError, match=r"b_rest_pairs\.pdf: it exists"):
        write_report(results, figures=out)
    assert (out / "b_rest_pairs.pdf").read_text() == "mine"
    assert not (out / "a_rest_lags.svg").exists()


def test_several_processes_write_the_same_files(run, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_AT_ONCE", 2)
    results = run(simulate(count=2, length=600), analyses="multichannel")
    for workers in (1, 2):
        write_report(results, figures=tmp_path / str(workers), workers=workers)
    one, two = ([path.read_bytes() for path in sorted(tmp_path.glob(f"{n}/*.svg"))] for n in "12")
    assert len(one) == 2
    assert one == two


def test_a_pdf_has_every_letter_of_its_names_whichever_font_draws_it():
    with journal.small_font() as font:
        for name in ("Fc5 \N{MINUS SIGN}1", "Волга"):
            chart = Chart(Axis(0, 1, "x"), Axis.of_names([name]), [Points([0.5], [0], "ink")])
            (page,) = PdfReader(BytesIO(journal.as_files(chart, font)[1])).pages
            assert name in page.extract_text()
            fonts = (each.get_object() for each in page["/Resources"]["/Font"].values())
            assert {each["/BaseFont"].partition("+")[2] for each in fonts} == {"DejaVuSans"}


def test_files_are_named_apart_on_any_system():
    names = [
        "a/x.edf",
        "A/x.edf",
        "a_x.edf",
        "../<b>?.csv",
        "y" * 300 + "1.csv",
        "y" * 300 + "2.csv",
    ]
    chosen = list(prefixes(dict(zip(names, names, strict=True))).values())
    assert chosen[:4] == ["a_x", "A_x-2", "a_x-3", "b"]
    assert [name[-2:] for name in chosen[4:] if len(name) < 120] == ["y1", "y2"]
    assert prefixes({"1": "x.csv", "2": "x.edf"}) == {"1": "x.csv", "2": "x.edf"}


@pytest.mark.parametrize(
    ("analysis", "figures", "words"),
    [
        ("irreversibility", {"scalp-irreversibility", "scales", "heatmap-p_irreversible"}, "flips"),
        ("direction", {"scalp-score", "heatmap-score"}, "ARMA models"),
        ("multichannel", {"scalp-lead", "lags", "pairs"}, "entropy production was"),
        ("model", {"scalp-probability_model", "heatmap-probability_model"}, "public data sets"),
    ],
)
def test_one_analysis_alone_shows_and_states_only_itself(run, cap, analysis, figures, words):
    results = run(
        cap.sources.source[0], window=1200, series=["Fc5.", "Cz", "O2*"], analyses=analysis
    )
    (recording,) = Contents(results).recordings
    shown = {figure.name for each in recordings.panels_of(recording) for figure in each.figures}
    assert shown == figures
    page = Path(write_report(results)).read_text()
    others = [
        "features that change sign",
        "ARMA models",
        "entropy production was",
        "were calibrated",
    ]
    assert words in page
    assert sum(each in page for each in others) == 1


def test_the_page_does_not_depend_on_the_batches(cap, cap_report, tmp_path, monkeypatch):
    monkeypatch.setattr(stored, "_BATCH_ROWS", 7)
    assert Path(write_report(cap, tmp_path / "a.html")).read_text() == Path(cap_report).read_text()


def test_a_result_prints_its_verdict_and_model():
    result = timearrow.detect(simulate("arma", r=2, seed=1, count=1, length=1000)[0])
    for shown in (str(result), result._repr_html_()):
        assert f"Runs forward (z = {result.score:.1f}" in shown
        assert f"ARMA({result.ar_order}, {result.ma_order})" in shown
    assert str(timearrow.detect(np.ones(50))).startswith("Not scored: every value")


def test_results_print_their_answer_with_names_as_text(cap):
    assert "<b>cap.csv is irreversible" in str(cap)
    assert "24 not scored" in str(cap)
    assert "&lt;b&gt;cap.csv is irreversible" in cap._repr_html_()


def test_a_window_given_in_seconds_without_the_unit_is_explained(run):
    assert "write --window 4s" in str(run(simulate(count=1, length=40), window=4))
    assert "--window" not in str(run(simulate(count=1, length=40), window=30))
