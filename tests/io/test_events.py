"""Events from other files than the recording's own."""

from datetime import date, time

import edfio
import mne
import numpy as np
import pandas as pd
import pytest

from tests.io.reading import noise, read
from tests.io.test_recordings import CHANNELS, raw_array, write_edf
from timearrow import InputError
from timearrow.io.inputs import find_inputs
from timearrow.io.settings import ReadSettings

EVENTS = "onset\tduration\ttrial_type\n1\t2\topen\n4\t3\tshut\n"
EXPECTED = [("open", 100, 200), ("shut", 400, 300)]
PARCELS = pd.DataFrame(noise(200, 2), columns=["a", "b"]).to_csv(index=False, sep="\t")


def cut(input, **options):
    places = read(input, **options).places
    own = places[places.series == places.series[0]]
    return list(zip(own.condition, own.start, own.length, strict=True))


def write_hypnogram(path, marks, start=time(9, 30), day=date(2021, 3, 4)):
    annotations = [edfio.EdfAnnotation(*mark) for mark in marks]
    recording = edfio.Recording(startdate=day)
    edfio.Edf([], recording=recording, starttime=start, annotations=annotations).write(path)
    return path


@pytest.mark.parametrize(
    "text",
    [
        EVENTS,
        "Onset,Duration,Description\n1,2,open\n4,3,shut\n",
        "start;end;label\n1,0;3,0;open\n4,0;7,0;shut\n",
        "onset duration condition\n  1   2 open\n  4   3 shut\n",
        "onset,duration,event\n2021-03-04 09:30:01,2,open\n2021-03-04 09:30:04,3,shut\n",
    ],
)
def test_a_named_file_replaces_the_recording_s_own_events(tmp_path, save, text):
    path = write_edf(tmp_path / "x.edf", [(0, 9, "open")])
    assert cut(path, events_file=save(text, "marks.txt")) == EXPECTED
    assert cut(tmp_path, events_file=tmp_path / "marks.txt", events="shut") == EXPECTED[1:]


@pytest.mark.parametrize("name", ["x-annot.fif", "x.csv", "x.txt"])
def test_annotations_that_mne_saved(tmp_path, name):
    mne.Annotations([1, 4], [2, 3], ["open", "shut"]).save(tmp_path / name, verbose="error")
    assert cut(raw_array(), events_file=tmp_path / name) == EXPECTED


def test_mne_s_events_count_from_the_first_sample_acquired(tmp_path):
    mne.write_events(tmp_path / "x-eve.fif", np.array([[400, 0, 1], [700, 0, 2]]), verbose="error")
    assert cut(raw_array(), events_file=tmp_path / "x-eve.fif") == [
        ("1", 100, 300),
        ("2", 400, 600),
    ]


def test_each_input_may_have_its_own_file(tmp_path, save):
    for subject in "ab":
        write_edf(tmp_path / f"{subject}_rest.edf")
        save(EVENTS, f"marks/{subject}.tsv")
    options = {"events_file": f"{tmp_path}/marks/{{subject}}.tsv"}
    with pytest.raises(InputError, match=r"holds {subject}, which is not known for a_rest.edf"):
        find_inputs(tmp_path / "a_rest.edf", settings=ReadSettings.parse(options))
    settings = ReadSettings.parse(options | {"name_pattern": "{subject}_rest.edf"})
    before = find_inputs(tmp_path, settings=settings)
    assert [each.sides[0].name for each in before] == ["a.tsv", "b.tsv"]
    save(EVENTS + "8\t1\topen\n", "marks/b.tsv")
    after = find_inputs(tmp_path, settings=settings)
    assert [a == b for a, b in zip(before, after, strict=True)] == [True, False]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("when,what\n1,a\n", "e.csv: it needs a column named 'onset'"),
        ("onset,label\nsoon,a\n", "'onset' has 'soon' where seconds should be"),
        ("onset,label\n1000,a\n4000,b\n", "no event in e.csv falls within .* lasts 10 s"),
        (None, "e.csv: no such file"),
    ],
)
def test_trouble_with_the_file_is_named(tmp_path, save, text, cause):
    events = save(text, "e.csv") if text else tmp_path / "e.csv"
    with pytest.raises(InputError, match=cause):
        read(write_edf(tmp_path / "x.edf"), events_file=events)


def test_a_hypnogram_beside_its_recording(tmp_path):
    psg = write_edf(tmp_path / "SC4001E0-PSG.edf")
    marks = [(0, 5, "Sleep stage W"), (5, 4, "Sleep stage 2"), (30, 30, "Sleep stage R")]
    hypnogram = write_hypnogram(tmp_path / "SC4001EC-Hypnogram.edf", marks, time(9, 29, 58))
    for named in (tmp_path, psg, [psg, hypnogram]):
        assert cut(named, events="*W=wake,*2=N2") == [("wake", 0, 300), ("N2", 300, 400)]
    assert "1 of the 3 events in SC4001EC-Hypnogram.edf lie outside" in read(psg, events="*").notes
    assert not find_inputs(write_edf(tmp_path / "SC4002E0-PSG.edf"))[0].sides
    write_hypnogram(hypnogram, marks, time(0), None)  # anonymised, so its clock says nothing
    assert cut(psg, events="*2") == [("Sleep stage 2", 500, 400)]


def test_a_real_hypnogram(data):
    hypnogram = data / "events/sleepedf_hypnogram.edf"
    found = cut(data / "eeg/sleepedf_short_psg.edf", events_file=hypnogram, window="30s")
    assert found == [("Sleep stage W", start, 3000) for start in range(0, 30_000, 3000)]


@pytest.mark.parametrize(
    ("recording", "events"),
    [
        ("rest.edf", "rest_events.tsv"),
        ("rest_eeg.edf", "rest_events.tsv"),
        ("{0}_proc-f_rec-g_desc-h_eeg.edf", "{0}_proc-f_rec-g_desc-h_events.tsv"),
        ("{0}_proc-f_rec-g_desc-h_eeg.edf", "{0}_rec-g_events.tsv"),
    ],
)
def test_events_beside_any_recording(tmp_path, save, recording, events):
    stem = "sub-1_ses-a_task-b_acq-c_run-1"
    write_edf(tmp_path / recording.format(stem))
    save(EVENTS, events.format(stem))
    assert cut(tmp_path, events="*") == EXPECTED


def test_a_neighbour_that_holds_no_events_matters_only_if_they_are_wanted(tmp_path, save):
    path = write_edf(tmp_path / "x.edf", channels=CHANNELS[:1])
    save("what\nthunder\n", "x_events.tsv")
    assert "No events were taken from x_events.tsv" in read(path).notes
    with pytest.raises(InputError, match=r"x_events.tsv: it needs a column named 'onset'"):
        read(path, events="thunder")


@pytest.mark.parametrize(
    "sidecar",
    ["{}_atlas-x_timeseries.json", "{}_space-MNI_desc-preproc_bold.json", "../../task-a_bold.json"],
)
def test_a_parcel_table_takes_its_repetition_time_from_json(tmp_path, save, sidecar):
    stem = "sub-1_task-a"
    path = save(PARCELS, f"sub-1/func/{stem}_atlas-x_timeseries.tsv")
    save(PARCELS, f"sub-1/func/{stem}_desc-confounds_timeseries.tsv")
    save("onset\tduration\ttrial_type\n20\t100\tfaces\n", f"sub-1/func/{stem}_events.tsv")
    with pytest.raises(InputError, match=r"events.tsv: .* no sampling rate; set --rate"):
        read(tmp_path, events="faces")
    before = find_inputs(path)
    save('{"RepetitionTime": 2.0}', f"sub-1/func/{sidecar.format(stem)}")
    assert find_inputs(path) != before
    assert cut(tmp_path, events="faces") == [("faces", 10, 50)]
    assert cut(tmp_path, events="faces", rate=1) == [("faces", 20, 100)]


@pytest.mark.parametrize("is_dated", [False, True])
def test_onsets_count_a_table_s_pauses(save, is_dated):
    milliseconds = 10 * np.r_[0:300, 500:1000]
    times = pd.to_datetime(milliseconds + 1.7e12, unit="ms") if is_dated else milliseconds + 70
    frame = pd.DataFrame({"time" if is_dated else "time (ms)": times, "x": noise(800)})
    events = save("onset,duration,label\n1,1,a\n6,2,b\n", "e.csv")
    assert cut(frame, events_file=events) == [("a", 100, 100), ("b", 400, 200)]


def test_events_cut_an_array(save):
    assert cut(noise(2, 1000), rate=100, events_file=save(EVENTS, "e.tsv")) == EXPECTED


def test_a_condition_is_no_artefact(tmp_path, save):
    marks = [(0, 2, "bad_outcome"), (2, 2, "edge_left"), (4, 2, "good"), (5, 1, "BAD_blink")]
    rows = "".join(f"{onset}\t{duration}\t{label}\n" for onset, duration, label in marks)
    path = write_edf(tmp_path / "sub-1_eeg.edf", marks)
    assert read(path).spans() == [(200, 300), (600, 400)]  # as MNE takes annotations
    assert cut(path, events="bad_outcome") == [("bad_outcome", 0, 200)]
    save("onset\tduration\ttrial_type\n" + rows, "sub-1_events.tsv")
    assert read(path).spans() == [(0, 500), (600, 400)]
    expected = [("bad_outcome", 0, 200), ("edge_left", 200, 200), ("good", 400, 100)]
    assert cut(path, events="*") == expected


def test_event_column_chooses_among_the_columns_of_a_file(tmp_path, save):
    listed = "onset\tduration\ttrial_type\tHand\n1\t2\tgo\topen\n4\t3\tgo\tshut\n"
    events = save(listed, "x_events.tsv")
    table = save(pd.DataFrame({"a": noise(800)}).to_csv(index=False), "x.csv")
    assert cut(table, rate=100, events="*", event_column="Hand") == EXPECTED
    assert cut(noise(800), rate=100, events_file=events, event_column="hand") == EXPECTED
    with pytest.raises(InputError, match="'foot' is none of its columns"):
        read(noise(800), rate=100, events_file=events, event_column="foot")
