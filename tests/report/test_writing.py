import shutil
from pathlib import Path

import fsspec
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import timearrow
from timearrow.cli.report import report
from timearrow.plots import tables
from timearrow.report import gather, write_report
from timearrow.simulate import simulate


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
    store.pipe("/remote-report/report.html", b"stale")
    assert write_report("memory://remote-report") == "memory://remote-report/report.html"
    assert b"too_short" in store.cat("/remote-report/report.html")
    write_report(small, "memory://remote-report/copy.html")
    assert store.cat("/remote-report/copy.html") == Path(write_report(small)).read_bytes()
    store.rm("/remote-report", recursive=True)


def test_mistakes_are_explained(small, tmp_path):
    with pytest.raises(timearrow.TimearrowError, match="no run has begun"):
        write_report(tmp_path)
    with pytest.raises(timearrow.TimearrowError, match=r"ends in \.html"):
        write_report(small, tmp_path / "data.csv")
    with pytest.raises(timearrow.TimearrowError, match="cannot write"):
        write_report(small, f"{small}/run.json/page.html")
    shutil.copytree(small, tmp_path / "damaged")
    next((tmp_path / "damaged/windows").iterdir()).write_text("no Parquet")
    with pytest.raises(timearrow.TimearrowError, match=r"cannot read .*windows/part"):
        write_report(tmp_path / "damaged")


def test_a_cap_that_spans_batches_is_placed_once(study, monkeypatch):
    whole = gather.gather(study).series
    monkeypatch.setattr(tables, "_BATCH_ROWS", 2)
    pieces = gather.gather(study).series
    assert pieces.montage_count == 1
    assert list(pieces.electrodes.index) == ["Cz", "FC5", "O2"]
    pd.testing.assert_frame_equal(pieces.electrodes, whole.electrodes)
    assert pieces.strongest.series.tolist() == whole.strongest.series.tolist()


def test_a_result_prints_its_verdict_and_model():
    result = timearrow.detect(simulate("arma", r=2, seed=1, count=1, length=1000)[0])
    for shown in (str(result), result._repr_html_()):
        assert f"Runs forward (z = {result.score:.1f}" in shown
        assert f"ARMA({result.ar_order}, {result.ma_order})" in shown
    assert str(timearrow.detect(np.ones(50))).startswith("Not scored: every value")


def test_results_print_their_answer_with_names_as_text(study):
    assert "<b>cap.csv is irreversible" in str(study)
    assert "24 not scored" in str(study)
    assert "&lt;b&gt;cap.csv is irreversible" in study._repr_html_()
