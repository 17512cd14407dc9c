import mne
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import stats

import timearrow
from jobs.studies.shuffled_trials import shuffled_labels
from timearrow.cli import main
from timearrow.comparing.comparison import compare
from timearrow.simulate import simulate

QUICK = {"window": 200, "max_order": (1, 0), "scheduler": "synchronous"}


def channels(length, seed, *, arrow):
    """Three channels, of which the first has an arrow if asked."""
    data = simulate("ar1", count=3, length=length, noise="gaussian", seed=seed)
    if arrow:
        data[0] = simulate("ar1", count=1, length=length, noise="exponential", seed=seed)[0]
    return pd.DataFrame(data.T, columns=["Cz", "Fz", "Pz"])


def run_files(folder, names, arrow):
    for seed, name in enumerate(names):
        channels(1000, seed, arrow=arrow in name).to_csv(folder / f"{name}.csv", index=False)
    return timearrow.run(folder / "*.csv", folder / "out", **QUICK)


@pytest.fixture(scope="module")
def trials(tmp_path_factory):
    names = ["rest", "task"] * 10
    data = pd.concat(
        channels(400, seed, arrow=name == "task").assign(condition=name)
        for seed, name in enumerate(names)
    )
    out = tmp_path_factory.mktemp("trials")
    return timearrow.run(data.reset_index(drop=True), out, events="rest,task", **QUICK)


@pytest.fixture(scope="module")
def subjects(tmp_path_factory):
    names = [f"sub-{number}_task-{task}_eeg" for number in range(8) for task in ("on", "off")]
    return run_files(tmp_path_factory.mktemp("subjects"), [*names, "sub-9_task-on_eeg"], "-on_")


def test_trials_are_the_unit_and_the_channel_is_found(trials):
    found = compare(trials, "task", "rest")
    table = found.table.dropna(subset="series")
    assert found.unit == "trial"
    assert (found.table[["count_a", "count_b"]] == 10).all(axis=None)
    assert (found.overall["p_value"] < 0.01).all()
    assert table[table["p_adjusted"] < 0.01]["series"].tolist() == ["Cz", "Cz"]
    means = trials.windows.groupby("condition")["score"].mean()
    assert found.overall["difference"]["score"] == pytest.approx(means["task"] - means["rest"])
    pd.testing.assert_frame_equal(pd.read_parquet(found.path), found.table)


def test_swapping_the_conditions_only_changes_the_sign(trials):
    one, other = (compare(trials, *pair).table for pair in (("task", "rest"), ("rest", "task")))
    assert one["t"].tolist() == pytest.approx((-other["t"]).tolist())
    assert one["p_adjusted"].tolist() == other["p_adjusted"].tolist()


def test_subjects_are_paired_and_all_labellings_are_tried(subjects):
    found = compare(subjects, "on", "off", measure="irreversibility")
    (overall,) = found.overall.itertuples()
    assert (overall.by, overall.unit, overall.within) == ("task", "subject", "subject")
    assert (overall.count_a, overall.permutations, overall.p_value) == (8, 256, 2 / 256)
    assert found.notes == ("Left out, with nothing to be compared with: 1 of the subjects.",)


def test_without_events_a_recording_is_a_trial(subjects):
    assert compare(subjects, "on", "off", unit="trial").unit == "recording"


def test_groups_of_files_are_named_by_globs(tmp_path):
    results = run_files(
        tmp_path, [f"{group}{n}" for group in ("ill", "well") for n in range(5)], "we"
    )
    found = compare(results, "well*", "ill*", unit="subject", measure="irreversibility")
    assert found.overall["within"].isna().all()
    assert found.overall["p_value"].item() == 2 / 252


def test_a_tables_ids_are_subjects_in_labelled_groups(tmp_path):
    table = pd.concat(
        channels(600, n, arrow=n % 2).assign(id=f"s{n}", group="ab"[n % 2], time=np.arange(600))
        for n in range(10)
    )
    results = timearrow.run(table.reset_index(drop=True), tmp_path, **QUICK)
    found = compare(results, "b", "a", measure="score")
    assert (found.unit, found.overall["count_a"].tolist()) == ("subject", [5])
    means = results.windows.groupby("series", sort=False)["score"].mean().to_numpy().reshape(3, 10)
    expected = stats.ttest_ind(means[:, 1::2], means[:, ::2], axis=1, equal_var=False).statistic
    assert found.table["series"][1:].tolist() == ["Cz", "Fz", "Pz"]
    assert found.table["t"][1:].tolist() == pytest.approx(expected)


@pytest.mark.parametrize("label", ["patient", "participant_id"])
def test_a_label_that_names_the_subject_joins_its_ids(label, tmp_path):
    table = pd.concat(
        channels(300, n, arrow=0).assign(
            id=f"s{n}", **{label: f"p{n // 2}"}, group="ab"[n // 6], time=np.arange(300)
        )
        for n in range(12)
    )
    results = timearrow.run(table.reset_index(drop=True), tmp_path, id_column="id", **QUICK)
    found = compare(results, "b", "a", measure="score")
    assert (found.unit, found.overall["count_a"].tolist()) == ("subject", [3])


def test_a_tables_ids_with_trials_of_their_own_are_paired(tmp_path):
    table = pd.concat(
        channels(400, n, arrow=n % 2).assign(
            id=f"s{n // 2}", condition="ab"[n % 2], time=np.arange(400) + 400 * (n % 2)
        )
        for n in range(14)
    )
    results = timearrow.run(table.reset_index(drop=True), tmp_path, events="a,b", **QUICK)
    overall = compare(results, "b", "a").overall.loc["irreversibility"]
    assert (overall.unit, overall.within, overall.permutations) == ("subject", "subject", 2**7)


def test_labels_of_single_trials_divide_what_is_pooled(tmp_path):
    info, answers = mne.create_info(["Cz", "Fz"], 250, "eeg"), {"correct": ["yes", "no"] * 3}
    epochs = {
        f"sub-{seed}": mne.EpochsArray(
            simulate(count=12, length=200, seed=seed).reshape(6, 2, 200),
            info,
            metadata=pd.DataFrame(answers),
            verbose=False,
        )
        for seed in range(6)
    }
    results = timearrow.run(epochs, tmp_path, **QUICK)
    windows = results.windows
    means = windows.groupby([dict(each)["correct"] for each in windows["labels"]])[
        "irreversibility"
    ]
    found = compare(results, "yes", "no", measure="irreversibility").overall
    assert found["mean_a"].item() == pytest.approx(means.mean()["yes"])
    with pytest.raises(timearrow.InputError, match="pooled over whole inputs and conditions"):
        compare(results, "[012]", "[345]", where="correct=no", measure="entropy_production")


def test_a_subjects_recordings_are_not_taken_for_independent(tmp_path):
    names = [f"sub-{task}_task-{task}_run-{run}_eeg" for task in "ab" for run in (1, 2)]
    with pytest.raises(timearrow.SettingsError, match="use --unit subject"):
        compare(run_files(tmp_path, names, "none"), "a", "b")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["rest", "tsak"], "condition has 'rest', 'task'"),
        (["rest", "*"], "both match condition 'rest'"),
        (["rest", "task", "--unit", "subject"], "only one subject"),
        (["rest", "task", "--by", "session"], "have no session"),
        (["rest", "task", "--measure", "aic"], "'score', 'irreversibility', 'arrow' or"),
    ],
)
def test_mistakes_are_explained(trials, arguments, message):
    outcome = CliRunner().invoke(main, ["compare", str(trials.folder), *arguments])
    assert outcome.exit_code == 2
    assert message in outcome.output


@pytest.mark.parametrize(
    ("window", "a", "empty"),
    [(200, "rest", "'task'"), (500, "rest", "'rest', 'task'"), (500, "T0", "'rest', 'task'")],
)
def test_events_too_short_for_a_window_are_named(tmp_path, window, a, empty):
    table = channels(1000, 0, arrow=False).assign(event=(["T0"] * 400 + ["T1"] * 100) * 2)
    options = QUICK | {"window": window, "events": "T0=rest,T1=task", "event_column": "event"}
    results = timearrow.run(table, tmp_path, **options)
    with pytest.raises(timearrow.InputError, match=f"event of {empty}; .* smaller --window"):
        compare(results, a, "task")


def test_events_are_advised_only_if_they_were_not_given_and_windows_were_scored(tmp_path):
    for length, message in ((400, "run with --events"), (100, "no window was scored")):
        results = timearrow.run(channels(length, 0, arrow=False), tmp_path / str(length), **QUICK)
        with pytest.raises(timearrow.TimearrowError, match=message):
            compare(results, "rest", "task")


def test_few_labellings_are_pointed_out(trials):
    for permutations, is_few in (("19", True), ("99", False)):
        line = ["compare", str(trials.folder), "rest", "task", "--permutations", permutations]
        assert ("may not reach p = 0.05" in CliRunner().invoke(main, line).output) == is_few


def test_the_command_names_its_unit(trials):
    output = CliRunner().invoke(main, ["compare", str(trials.folder), "rest", "task"]).output
    assert output.startswith("The unit is the trial: 10 of rest against 10 of task")
    assert "1 of 3 channels differs after correction: 'Cz'" in output


def test_overwriting_a_run_removes_its_comparisons(tmp_path):
    results = run_files(tmp_path, ["a1", "a2", "b1", "b2"], "a")
    compare(results, "a*", "b*")
    timearrow.run(np.arange(9.0), tmp_path / "out", overwrite=True)
    assert not list((tmp_path / "out" / "comparisons").iterdir())


def test_shuffled_trial_labels_of_real_eeg(data):
    recording = data / "eeg" / "eegmmidb_S001R04.edf"
    rates = shuffled_labels(recording, 25, series=["C*"], max_order=(2, 0))
    assert rates[["overall", "any channel"]].mean(axis=None) <= 10  # Of only 100 tests.
