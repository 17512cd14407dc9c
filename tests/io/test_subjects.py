"""Who is who: names, patterns, tables of subjects, and objects that know their subject."""

import ntpath
import os

import mne
import numpy as np
import pandas as pd
import pytest

from tests.io.reading import noise, read
from tests.io.test_recordings import raw_array
from timearrow import InputError, SettingsError
from timearrow.io.inputs import find_inputs
from timearrow.io.name_pattern import match_path
from timearrow.io.settings import ReadSettings

TABLE = pd.DataFrame({"x": noise(40)}).to_csv(index=False)
PARTICIPANTS = "participant_id\tgroup\tage\nsub-01\tpatient\t31\nsub-02\tcontrol\tn/a\n"


def find(inputs, **options):
    return find_inputs(inputs, settings=ReadSettings.parse(options))


def who(inputs, **options):
    return [each.study.entities | each.study.labels for each in find(inputs, **options)]


def labels(reading):
    return {name: dict(pairs) for name, pairs in reading.series.labels.items()}


def test_a_bids_tree_s_tables_become_labels(tmp_path, save):
    save(PARTICIPANTS, "participants.tsv")
    save("session_id\tdrug\nses-a\tplacebo\nses-b\tketamine\n", "sub-01/sub-01_sessions.tsv")
    first = save(TABLE, "sub-01/ses-b/func/sub-01_ses-b_task-rest_timeseries.csv")
    derived = save(TABLE, "derivatives/parcels/sub-02/func/sub-02_timeseries.csv")
    reading = read(first)
    assert labels(reading) == {"x": {"group": "patient", "age": "31", "drug": "ketamine"}}
    assert dict(reading.places.labels[0])["group"] == "patient"
    assert labels(read(derived)) == {"x": {"group": "control"}}
    unlisted = read(save(TABLE, "sub-03/sub-03_timeseries.csv"))
    assert "subject '03' is missing from participants.tsv" in unlisted.notes


def test_only_its_own_row_changes_an_input_s_fingerprint(tmp_path, save):
    for subject in ("01", "02"):
        save(TABLE, f"sub-{subject}/sub-{subject}_timeseries.csv")
    save(PARTICIPANTS, "participants.tsv")
    before = find(tmp_path)
    save(PARTICIPANTS.replace("31", "32") + "sub-03\tcontrol\t50\n", "participants.tsv")
    after = find(tmp_path)
    assert [a.fingerprint == b.fingerprint for a, b in zip(before, after, strict=True)] == [0, 1]
    assert before[0].context != after[0].context


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("{subject}/{session}/*.csv", {"subject": "s1", "session": "day2"}),
        ("{sub}/*/{task}_{dose}.csv", {"subject": "s1", "task": "rest", "dose": "0.5"}),
        ("{task}_{dose}", {"task": "rest", "dose": "0.5"}),
        ("data/{subject}/**/*.csv", {"subject": "s1"}),
        ("s{subject}/day{session}/*", {"subject": "1", "session": "2"}),
        ("{subject}/{subject}/*.csv", None),
        ("ay{session}/*.csv", None),
    ],
)
def test_a_pattern_fits_the_end_of_a_path(pattern, expected):
    assert match_path(pattern, "/home/data/s1/day2/rest_0.5.csv") == expected


def test_a_pattern_that_does_not_fit_is_named(tmp_path, save):
    save(TABLE, "s1/rest.csv")
    with pytest.raises(InputError, match=r"'{subject}/\*.edf' matches no input.*s1/rest.csv"):
        find(tmp_path, name_pattern="{subject}/*.edf")
    save(TABLE, "stray.csv")
    with pytest.raises(InputError, match=r"does not match '.*stray.csv'"):
        find(tmp_path, name_pattern="s{subject}/*.csv")
    for pattern in ("*.csv", "{subject/*.csv", "{a b}.csv"):
        with pytest.raises(SettingsError, match="name_pattern"):
            find(tmp_path, name_pattern=pattern)


@pytest.mark.parametrize(
    "write",
    [
        lambda frame, path: frame.to_csv(path, index=False),
        lambda frame, path: frame.to_csv(path, encoding="utf-8-sig"),
        lambda frame, path: frame.to_csv(path, sep=";", decimal=",", encoding="cp1252"),
        lambda frame, path: frame.to_csv(path, index=False, sep="\t", encoding="utf-16"),
        lambda frame, path: frame.to_excel(path.with_suffix(".xlsx"), index=False),
        lambda frame, path: frame.to_parquet(path.with_suffix(".parquet")),
    ],
)
def test_a_table_of_subjects_as_people_save_it(tmp_path, save, write):
    frame = pd.DataFrame({"id": [1, 2], "site": ["Zürich, Süd", "Köln"], "age": [30.5, np.nan]})
    write(frame, tmp_path / "people.csv")
    (table,) = tmp_path.iterdir()
    for name in ("01/rest.csv", "02/rest.csv"):
        save(TABLE, name)
    assert who(tmp_path, subjects=table, name_pattern="{subject}/{task}.csv") == [
        {"subject": "01", "task": "rest", "site": "Zürich, Süd", "age": "30.5"},
        {"subject": "02", "task": "rest", "site": "Köln"},
    ]


def test_trouble_with_the_table_of_subjects_is_named(save):
    paths = [save(TABLE, f"sub-{subject}_x.csv") for subject in "abc"]
    with pytest.raises(InputError, match=r"subjects 'b', 'c' are missing from t.csv, whose column"):
        find(paths, subjects=save("id,group\na,x\n", "t.csv"))
    with pytest.raises(InputError, match="subject 'a' has 2 different rows"):
        find(paths[0], subjects=save("id,group\na,x\na,y\n", "t.csv"))
    with pytest.raises(InputError, match=r"cannot read absent.csv: No such file"):
        find(paths, subjects="absent.csv")
    with pytest.raises(InputError, match="set --name-pattern"):
        read(save(TABLE), subjects=save("id,group\na,x\n", "t.csv"))


def test_a_subject_may_have_a_row_for_each_session(save):
    table = save("subject,session,sex,drug\na,1,f,none\na,2,f,lsd\n", "t.csv")
    found = who([save(TABLE, "sub-a_ses-2_x.csv"), save(TABLE, "a.csv")], subjects=table)
    assert found == [
        {"subject": "a", "sex": "f"},
        {"subject": "a", "session": "2", "sex": "f", "drug": "lsd"},
    ]


def test_one_table_may_hold_many_subjects(save):
    table = save("id,group\na,x\nb,y\n", "t.csv")
    wide = pd.DataFrame(noise(40, 2), columns=["a", "b"])
    expected = {"a": {"group": "x", "subject": "a"}, "b": {"group": "y", "subject": "b"}}
    assert labels(read(wide, subjects=table)) == expected
    long = pd.DataFrame(noise(80, 2), columns=["u", "v"]).assign(subject=np.repeat(["a", "b"], 40))
    assert labels(read(long, subjects=table))["b/u"] == expected["b"]
    with pytest.raises(InputError, match="subject 'c' is missing"):
        read(wide.assign(c=noise(40, seed=1)), subjects=table)


def test_a_dict_names_its_objects(save):
    objects = {"anna": [noise(40), noise(41)], "sub-ben_task-rest": noise(42), 3: save(TABLE)}
    assert [each.source for each in find(objects)][1:] == ["anna", "anna/2", "sub-ben_task-rest"]
    subjects = [{"subject": name} for name in ("3", "anna", "anna")]
    assert who(objects) == [*subjects, {"subject": "ben", "task": "rest"}]
    reading = read({"anna-open": noise(40)}, name_pattern="{subject}-{eyes}")
    assert (reading.places.subject[0], labels(reading)) == ("anna", {"0": {"eyes": "open"}})
    with pytest.raises(InputError, match="one level of names"):
        find({"anna": {"rest": noise(40)}})


def test_an_object_from_mne_bids_knows_its_subject(tmp_path):
    mne_bids = pytest.importorskip("mne_bids")
    raw = raw_array().pick("eeg")
    raw.info["subject_info"] = {"sex": 2}
    path = mne_bids.BIDSPath("07", "a", "rest", root=tmp_path, datatype="eeg")
    with mne.use_log_level("error"):
        mne_bids.write_raw_bids(
            raw, path, allow_preload=True, format="BrainVision", verbose="error"
        )
        raw = mne_bids.read_raw_bids(path, verbose="error")
        epochs = mne.make_fixed_length_epochs(raw, 1, preload=True)
    expected = {"subject": "07", "session": "a", "task": "rest", "sex": "F"}
    assert who(raw) == who(tmp_path) == who(path) == [expected]
    assert who({"before": epochs}) == [{"subject": "07", "name": "before"}]


def test_a_source_estimate_gives_a_series_for_each_vertex():
    values = noise(3, 200)
    estimate = mne.SourceEstimate(values, [np.array([4, 9]), np.array([2])], -0.1, 0.004)
    reading = read(estimate, window="0.4s")
    reading.assert_values(dict(zip(["lh/4", "lh/9", "rh/2"], values, strict=True)))
    assert reading.series.rate.tolist() == [250] * 3
    np.testing.assert_allclose(reading.places.onset[:2], [-0.1, 0.3])
    vectors = mne.VolVectorSourceEstimate(values[None], [np.array([7])], 0, 0.01)
    read(vectors).assert_values({f"vol0/7/{axis}": values[i] for i, axis in enumerate("xyz")})


def test_entities_outlast_the_backslashes_of_windows(tmp_path, save, monkeypatch):
    save("x\n1\n", "sub-01/eeg/sub-01_task-rest_eeg.csv")
    save("onset\n1\n", "sub-01/eeg/sub-01_task-rest_events.tsv")
    monkeypatch.setattr(os.path, "realpath", lambda path, strict=False: ntpath.normpath(path))
    (found,) = find_inputs(tmp_path)
    assert found.source.endswith("\\eeg\\sub-01_task-rest_eeg.csv")
    assert found.study.entities == {"subject": "01", "task": "rest"}
    assert [side.name for side in found.sides] == ["sub-01_task-rest_events.tsv"]
