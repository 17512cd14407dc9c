"""The test as part of a run: its tables, its summary and real recordings."""

import edfio
import numpy as np
import pandas as pd
import pytest

import timearrow
from jobs.resilience.harness import Crash, assert_same_tables, stop_after_one_part
from jobs.studies.multichannel_systems import REVERSIBLE
from timearrow.analyses.answer import answer
from timearrow.analyses.multichannel.channels import VALUES_AT_ONCE
from timearrow.simulate import simulate

RING = simulate("ring", count=4, length=3000)


@pytest.fixture
def run(tmp_path):
    def run(inputs, out="out", analyses="multichannel", scheduler="synchronous", **options):
        return timearrow.run(
            inputs, tmp_path / out, analyses=analyses, scheduler=scheduler, **options
        )

    return run


def table(results, name):
    return results.read(name).to_pandas()


def write_edf(path, x, rate, labels, annotations=()):
    signals = [edfio.EdfSignal(row, rate, label=name) for row, name in zip(x, labels, strict=True)]
    edfio.Edf(signals, annotations=annotations).write(path)
    return path


def test_the_tables_hold_what_the_call_in_memory_finds(run):
    results, expected = (
        run(pd.DataFrame(RING.T, columns=list("abcd"))),
        timearrow.multichannel(RING),
    )
    systems, pairs = table(results, "systems"), table(results, "pairs")
    assert systems["entropy_production"].tolist() == expected.entropy_production.tolist()
    assert pairs["leader"].tolist() == ["abcd"[row] for row in expected.pairs["leader"]]
    assert pairs["p_adjusted"].tolist() == expected.pairs["p_adjusted"].tolist()
    assert table(results, "series")["lead"].tolist() == pytest.approx(expected.lead.tolist())
    assert table(results, "sources")["p_multichannel"].tolist() == [expected.p_value]


def test_each_condition_is_tested_on_its_own_samples(run, tmp_path):
    trials = [RING[:, 300 * k :][:, :300][:, :: (1, -1)[k % 2]] for k in range(10)]
    events = [edfio.EdfAnnotation(3 * k, 3, ("on", "back")[k % 2]) for k in range(10)]
    path = write_edf(tmp_path / "a.edf", np.hstack(trials), 100, ["F3", "F4", "P4", "P3"], events)
    results = run(path, events="on,back", window=100, lags=[1, "40ms"])
    systems = table(results, "systems")
    assert systems.query("condition == 'on'")[["lag", "samples"]].to_numpy().tolist() == [
        [1, 5 * 299],
        [4, 5 * 296],
    ]
    pair = table(results, "pairs").query("leader in ('F3', 'F4') and follower in ('F3', 'F4')")
    assert dict(pair[["condition", "leader"]].to_numpy()) == {"on": "F3", "back": "F4"}


def test_other_channels_stay_out_of_the_verdict_on_a_brain_channel(run, tmp_path):
    labels = ["EEG Cz", "ECG I", "ECG II", "ECG III"]
    results = run(write_edf(tmp_path / "a.edf", RING, 100, labels))
    assert table(results, "systems")["p_multichannel"].min() < 0.001
    assert table(results, "sources")["p_multichannel"].isna().all()


def test_a_group_that_is_too_large_is_named_in_the_summary(run):
    results = run(np.random.default_rng(0).standard_normal((513, 50)), layout="rows")
    assert table(results, "pairs").empty
    assert "the limit is 512" in table(results, "systems")["note"][0]
    assert "left out 513 in" in "\n".join(answer(results))


def test_hum_whose_phase_differs_by_channel_is_no_arrow(run):
    rng, seconds = np.random.default_rng(0), np.arange(7500) / 250
    recordings = []
    for size in np.geomspace(0.1, 30, 20):
        phase = 2 * np.pi * (50 * seconds + 0.2 * np.sin(0.2 * seconds) + rng.random((6, 1)))
        hum = size * rng.uniform(0.5, 2, (6, 1)) * (np.sin(phase) + 0.3 * np.sin(2 * phase + 1))
        recordings.append(REVERSIBLE["VAR"](rng, 6, len(seconds)) + hum)
    kept, default = (
        table(run(recordings, mains, rate=250, mains=mains), "sources")["p_multichannel"]
        for mains in ("keep", "auto")
    )
    assert (kept < 0.05).sum() >= 16
    assert (default < 0.05).sum() <= 2


def test_hum_is_set_aside_where_there_is_no_rate_and_an_arrow_beside_it_is_kept(run):
    rng, recordings = np.random.default_rng(0), []
    for rate in np.repeat([128, 250, 1000], 7):
        phase = 2 * np.pi * (50 * np.arange(3000) / rate + rng.random((4, 1)))
        hum = 10 ** rng.uniform(-0.5, 1) * (np.sin(phase) + 0.3 * np.sin(3 * phase))
        recordings.append(REVERSIBLE["VAR"](rng, 4, 3000) + hum)
    assert (table(run(recordings), "sources")["p_multichannel"] < 0.05).sum() <= 2

    forward, backward = (
        table(run((RING + hum)[:, ::way], f"way{way}"), "systems") for way in (1, -1)
    )
    expected = timearrow.multichannel(RING).entropy_production[1]
    assert forward["entropy_production"][0] == pytest.approx(expected, rel=0.15)
    assert forward["without_sines"].all()
    assert "period of 20 samples" in forward["note"][0]
    assert forward["p_multichannel"].equals(backward["p_multichannel"])


def test_the_first_line_takes_in_both_tests_and_tells_inputs_apart(run, tmp_path):
    for folder, x in ("ring", RING), ("noise", simulate("ring", count=4, length=3000, coupling=0)):
        (tmp_path / folder).mkdir()
        np.save(tmp_path / folder / "a.npy", x)
    results = run([tmp_path / "ring", tmp_path / "noise"], analyses=None)
    noise, ring = sorted(list(answer(results))[:2])
    assert ring.startswith("ring/a.npy has an arrow between its channels (q = ")
    assert noise.startswith("noise/a.npy shows no clear sign of irreversibility")
    assert "and no clear arrow between its channels" in noise


def test_the_line_on_many_inputs_opens_with_what_was_found(run):
    rings = [simulate("ring", count=6, length=600, seed=seed) for seed in range(9)]
    first = next(answer(run(rings, analyses="irreversibility,multichannel")))
    assert first.startswith("9 of 9 inputs have an arrow between their channels; ")


def test_an_arrow_is_told_even_if_no_window_is_whole(run):
    assert "has an arrow between its channels" in next(answer(run(RING, window=5000)))


def test_the_tables_do_not_depend_on_the_workers_or_on_a_crash(run, tmp_path):
    (inputs := tmp_path / "inputs").mkdir()
    np.save(inputs / "long.npy", simulate("ring", count=8, length=VALUES_AT_ONCE // 7).astype("f4"))
    np.savez(inputs / "many.npz", *(RING[:, 20 * k :][:, :200] for k in range(100)))
    run(inputs, "alone")
    with pytest.raises(Crash):
        run(inputs, "shared", on_progress=stop_after_one_part)
    run(inputs, "shared", scheduler="threads", workers=2)
    run(inputs, "processes", scheduler="processes", workers=2)
    for out in "shared", "processes":
        assert_same_tables(tmp_path / out, tmp_path / "alone")


def test_rain_leads_flow_in_every_basin(run, data):
    pairs = table(run(data / "corpus/hydro_france.npz"), "pairs")
    rain_and_flow = pairs[pairs["leader"].str.endswith("0") & pairs["follower"].str.endswith("2")]
    assert len(rain_and_flow) == 70
    assert (rain_and_flow["p_adjusted"] < 0.05).sum() >= 63


def test_the_input_of_the_gas_furnace_leads_its_output(run, data):
    (pair,) = table(run(data / "multivariate/gas_furnace.csv"), "pairs").itertuples()
    assert (pair.leader, pair.follower, pair.lag) == ("gas_rate", "co2", 4)
    assert pair.p_adjusted < 0.01


def test_resting_fmri_has_an_arrow_in_all_seven_people(run, data):
    systems = table(run(data / "multivariate/hcp_rest.npz"), "systems")
    assert (systems.query("lag == 1")["p_multichannel"] < 0.01).tolist() == [True] * 7


def test_the_skew_of_a_real_amplifier_does_not_decide_who_leads(run, data):
    def lead_and_order(results):
        return np.corrcoef(table(results, "series")["lead"], np.arange(64))[0, 1]

    aligned, kept = (
        run(data / "eeg/eegmmidb_S001R04.edf", skew, skew=skew) for skew in ("auto", "keep")
    )
    assert lead_and_order(kept) > 0.7
    assert abs(lead_and_order(aligned)) < 0.4
    assert "sampled in turn" in "\n".join(answer(aligned))
