import pandas as pd
from click.testing import CliRunner

from tests.io.reading import noise
from timearrow.cli.inspect import inspect


def test_inspect_shows_the_decisions_and_goes_on_past_a_bad_file(save):
    frame = pd.DataFrame({"date": pd.date_range("2024-01-01", periods=100), "x": noise(100)})
    bad = save("junk", "a.edf")
    good = save(frame.assign(sky="blue").drop(60)[::-1].to_csv(index=False, sep=";"))
    result = CliRunner().invoke(inspect, [str(bad), str(good), "--window", "30"])
    assert result.exit_code == 1
    assert "a.edf: it does not begin with an EDF or BDF header" in result.stderr
    shown = " ".join(result.stdout.split())
    for fact in ("split by ';'", "timed by 'date'", "Skipped 'sky': text"):
        assert fact in shown
    assert "x 99 one sample every day newest_first 1 0 3" in shown


def test_inspect_says_whose_input_it_is_and_what_is_pooled(save):
    frame = pd.DataFrame(noise(100, 4), columns=["Fz", "Cz", "Pz", "ECG"])
    path = save(frame.to_csv(index=False), "anna/rest.csv")
    shown = CliRunner().invoke(inspect, [str(path), "--name-pattern", "{subject}/{task}"]).stdout
    assert "subject anna, task rest" in shown
    assert "pooled over its 3 brain channels" in shown
