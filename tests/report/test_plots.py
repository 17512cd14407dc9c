import mne
import numpy as np
import pandas as pd
import pytest
from matplotlib import dates, pyplot
from matplotlib.figure import Figure
from statsmodels.tsa.innovations.api import arma_innovations

import timearrow
from timearrow import plots
from timearrow.plots.data import select
from timearrow.plots.drawing import draw
from timearrow.plots.heatmap import MOST_ROWS, Heatmap
from timearrow.plots.labels import distinct_labels
from timearrow.plots.montage import find_electrodes, positions
from timearrow.simulate import simulate


def windows(scores, **columns):
    """Windows of 10 samples, one after another."""
    plain = {"source": "a", "series": "x", "start": 10 * np.arange(len(scores)), "length": 10}
    plain |= {"onset": np.nan, "time": pd.NaT, "condition": None}
    return pd.DataFrame(plain | {"score": scores} | columns)


def add(heatmap, table):
    heatmap.add(select(table, list(table.columns)))


def picture(ax, index=0):
    return ax.images[index].get_array().filled(np.nan)


def test_electrodes_lie_where_mne_puts_them():
    reference = mne.channels.make_standard_montage("spherical_1005").get_positions()["ch_pos"]
    assert set(positions()) == {*reference, "Nz"}
    x, y, z = np.transpose([point / np.linalg.norm(point) for point in reference.values()])
    expected = np.arccos(z) / (np.pi / 2) * np.exp(1j * np.arctan2(y, x))
    np.testing.assert_allclose([complex(*positions()[n]) for n in reference], expected, atol=2e-3)


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["Fc5.", "Cz..", "Fcz.", "ECG"], ["FC5", "Cz", "FCz"]),
        (["EEG FP1-REF", "EEG T3-LE", "C4:M1", "O1-A2"], ["Fp1", "T7", "C4", "O1"]),
        (["C3", "Cz", "C4"], ["C3", "Cz", "C4"]),
        (["Fpz-Cz", "Pz-Oz", "F3-C3"], []),
        ([f"{bank}{socket}" for bank in "ABCDEF" for socket in range(1, 33)], []),
        (["P1", "P2", "P3"], []),
    ],
)
def test_labels_that_fit_a_montage(labels, expected):
    assert list(find_electrodes(labels).values()) == expected


def discs_of(ax, **columns):
    """From left to right, the colours of a row of electrodes, and whether each has a ring."""
    value = next(iter(columns))
    table = pd.DataFrame(
        {"series": ["t7", "c3", "cz", "c4", "t8"][: len(columns[value])], **columns}
    )
    discs, rings = plots.plot_scalp(table, value, ax=ax).collections
    centres, ringed = (
        [round(path.get_extents().intervalx.mean(), 6) for path in each.get_paths()]
        for each in (discs, rings)
    )
    return discs.get_facecolor()[np.argsort(centres), :3], [x in ringed for x in sorted(centres)]


def test_the_scalp_has_the_left_on_the_left_and_rings_what_is_decided(ax):
    directions = ["forward", "undecided", "undecided"]
    (left, _, right), rings = discs_of(ax, score=[5.0, 0.0, -5.0], direction=directions)
    assert left[2] > left[0]
    assert right[0] > right[2]
    assert rings == [True, False, False]
    discs, rings = (each.get_paths()[0].get_extents().width for each in ax.collections)
    assert rings > 1.1 * discs


def effects(values, noise):
    values = np.array(values)
    ends = {"irreversibility_low": values - noise, "irreversibility_high": values + noise}
    return {"irreversibility": values, **ends}


def test_values_twelve_times_apart_have_clearly_different_colours(ax):
    colours, _ = discs_of(ax, **effects([0.001, 0.012, 0.144], noise=1e-4))
    assert (np.diff(colours.mean(axis=1)) < -0.25).all()


@pytest.mark.parametrize("noise", [1e-6, 1e-2])
def test_noise_stays_pale_whatever_its_size(ax, noise):
    colours, _ = discs_of(ax, **effects(noise * np.array([-0.8, 0, 0.3, 1]), noise))
    assert colours.mean(axis=1).min() > 0.8


def test_the_heatmap_keeps_pauses_and_conditions_in_place(ax):
    table = windows([1.0, 2.0, np.nan, 3.0], onset=[0, 1, 2, 7], condition=["b", "b", "b", "a"])
    assert plots.plot_heatmap(table, ax=ax) is ax
    assert list(ax.images[0].get_extent()[:2]) == [0, 8]
    np.testing.assert_equal(picture(ax)[0, 64::128], [1, 2, *[np.nan] * 5, 3])
    assert [label.get_text() for label in ax.get_yticklabels()] == ["a", "b", "x"]
    np.testing.assert_equal(picture(ax, 1)[0, 64::128], [0] * 7 + [1])
    np.testing.assert_equal(picture(ax, 2)[0, 64::128], [1] * 3 + [0] * 5)


def test_conditions_keep_their_names_where_the_series_are_too_many_for_theirs():
    rows = windows([1.0, 2.0], onset=[0, 1], condition=["rest", "task"])
    table = pd.concat(rows.assign(series=f"E{number}") for number in range(200))
    ax = plots.plot_heatmap(table)
    pyplot.close()
    names = [label.get_text() for label in ax.get_yticklabels()]
    assert names[:3] == ["rest", "task", "E0"]
    assert 40 < len(names) < 200


def test_short_trials_of_a_long_recording_keep_their_strips(ax):
    conditions = np.where(np.arange(2400) % 5 == 0, "oddball", "standard")
    plots.plot_heatmap(
        windows(np.ones(2400), onset=np.arange(2400) / 2, condition=conditions), ax=ax
    )
    assert picture(ax, 1).mean() == pytest.approx(0.2, abs=0.01)
    np.testing.assert_allclose(picture(ax, 1) + picture(ax, 2), 1)


def test_a_slow_channels_only_window_takes_its_own_time(ax):
    heatmap = Heatmap(["score"])
    heatmap.add_rates({"series": ["x", "slow"], "rate": [10.0, 2.5]})
    add(heatmap, windows(np.ones(8), onset=np.arange(8.0)))
    add(heatmap, windows([2.0], series="slow", onset=0.0))
    np.testing.assert_equal(
        picture(draw(heatmap.charts()["score"], ax))[1, 64::128], [2] * 4 + [np.nan] * 4
    )
    assert ax.get_xlabel() == "Time (s)"


def test_the_heatmap_uses_dates_only_if_the_series_share_them():
    days = pd.date_range("2020", periods=3, freq="10D")
    early = windows([1.0, 2.0, 3.0], time=days)
    late = early.assign(series="y", time=days + pd.Timedelta(days=9000))
    dated = plots.plot_heatmap(early, ax=Figure().subplots())
    assert dated.get_xlim() == tuple(dates.date2num(days[0]) + np.array([0, 30]))
    apart = plots.plot_heatmap(pd.concat([early, late]), ax=Figure().subplots())
    assert (apart.get_xlabel(), apart.get_xlim()) == ("Sample", (0, 30))


def test_a_long_heatmap_is_averaged_the_same_in_any_batches():
    table = windows(np.tile([4.0, 0.0], 4096) + np.repeat([0, -4], 4096))
    heatmap = Heatmap(["score"])
    for first in range(0, len(table), 1001):
        add(heatmap, table[first : first + 1001])
    batched = picture(draw(heatmap.charts()["score"], Figure().subplots()))
    np.testing.assert_equal(batched, picture(plots.plot_heatmap(table, ax=Figure().subplots())))
    np.testing.assert_allclose(batched[0, [10, -10]], [2, -2], atol=0.1)


def test_a_heatmap_of_many_series_is_cut():
    heatmap = Heatmap(["score"])
    for first in (0, MOST_ROWS):
        assert not heatmap.is_cut
        add(heatmap, windows(np.ones(MOST_ROWS), series=first + np.arange(MOST_ROWS)))
    assert heatmap.is_cut
    assert len(heatmap.rows) == MOST_ROWS


def test_the_first_bar_holds_what_is_significant(ax):
    plots.plot_p_values(pd.DataFrame({"p": [0, 0.05, 0.0501, 1, None]}), "p", ax=ax)
    assert [bar.get_height() for bar in ax.patches] == [0.5, 0.25, *[0] * 17, 0.25]


@pytest.mark.parametrize(
    ("over", "rule"),
    [("alpha", "direction"), ("hsic_alpha", "direction_hsic"), ("hsic_delta", "direction_hsic")],
)
def test_the_curves_pass_through_the_stored_calls(cap, ax, over, rule):
    scored = cap.windows.query("status == 'ok'")
    plots.plot_decisions(cap, over, ax=ax)
    curves = {line.get_label(): dict(line.get_xydata()) for line in ax.lines}
    for way in ("forward", "backward"):
        assert curves[way][cap.settings[over]] == (scored[rule] == way).mean() > 0


def test_agreement_counts_the_windows_that_both_rules_decide(cap, ax):
    both = cap.windows.query("status == 'ok' and direction_hsic != 'undecided'")
    plots.plot_agreement(cap.windows, "hsic_delta", ax=ax, hsic_delta=0.07)
    (curve,) = (dict(line.get_xydata()) for line in ax.lines if line.get_label() == "Kurtosis")
    assert curve[0.07] == (both.direction_hsic == both.direction_k4).mean()


def test_a_rule_that_shares_too_few_calls_is_not_in_the_legend(cap, ax):
    plots.plot_agreement(cap.windows.assign(direction_mmd="undecided"), "hsic_delta", ax=ax)
    assert {"Kurtosis", "MMD"} & {t.get_text() for t in ax.get_legend().get_texts()} == {"Kurtosis"}


@pytest.mark.parametrize("step", [1, -1])
def test_a_window_shows_the_residuals_that_statsmodels_gives(step):
    x = simulate("arma", r=2, seed=1, count=1, length=300)[0, ::step]
    model = timearrow.detect(x, criterion="bic")
    panels = plots.plot_window(x, criterion="bic")
    pyplot.close()
    for way, in_time, scatter in zip((1, -1), panels[1:3], panels[4:], strict=True):
        errors, variances = arma_innovations((x - x.mean())[::way], model.ar, model.ma)
        expected = errors / np.sqrt(variances)
        before, drawn = scatter.lines[0].get_data()
        assert np.corrcoef(in_time.lines[0].get_ydata(), expected[::way])[0, 1] > 1 - 1e-9
        assert np.corrcoef(drawn, expected[1:])[0, 1] > 1 - 1e-9
        np.testing.assert_equal(before, x[::way][:-1])


def test_a_ring_of_channels_shows_each_leading_the_next(ax):
    x = np.random.default_rng(0).normal(size=(4, 3000))
    x[:, 1:] += 0.6 * np.roll(x, 1, axis=0)[:, :-1]
    pairs = timearrow.multichannel(x).pairs
    matrix = picture(plots.plot_pairs(pairs, ax=ax))[:, 128::256]
    assert [label.get_text() for label in ax.get_xticklabels()] == list("0123")
    assert np.nanargmax(matrix, axis=1).tolist() == [1, 2, 3, 0]
    np.testing.assert_equal(matrix, -matrix.T)
    np.testing.assert_equal(matrix[pairs.leader, pairs.follower], pairs.asymmetry.to_numpy())
    assert (
        sum(len(line.get_xdata()) for line in ax.lines) == 2 * (pairs.p_adjusted <= 0.05).sum() >= 8
    )


def curve(ax, label):
    return next(line.get_xydata() for line in ax.lines if line.get_label() == label)


def test_the_curves_over_lag_and_scale_are_the_tables(study):
    own = "subject == '03' and condition == 'task'"
    ax = plots.plot_lags(study, source="sub-03*", ax=Figure().subplots())
    rows = study.systems.query(own)
    np.testing.assert_allclose(curve(ax, "task").T, [10 * rows.lag, rows.entropy_production])
    assert ax.get_xlabel() == "Lag (ms)"
    band = ax.patches[1].get_xy()[:, 1]
    assert set(band) == {*rows.entropy_production_low, *rows.entropy_production_high}

    scales = study.scales.query(own)
    for series, rows in ((None, scales), ("F3", scales.query("series == 'F3'"))):
        ax = plots.plot_scales(study, source="sub-03*", series=series, ax=Figure().subplots())
        means = rows.groupby("scale").irreversibility.mean()
        np.testing.assert_allclose(curve(ax, "task").T, [10 * means.index, means])


def test_each_subject_is_a_point_and_the_difference_has_its_interval(interaction):
    ax = plots.plot_units(interaction, ax=Figure().subplots())
    assert [label.get_text() for label in ax.get_xticklabels()] == ["task", "rest"] * 2
    x, y = curve(ax, "patient").T
    rows = interaction.observations.query("group == 'patient' and condition == 'rest'")
    assert sorted(y[x > 3]) == sorted(rows.irreversibility)

    ax = Figure().subplots()
    plots.plot_comparison(interaction, "irreversibility", value="difference", ax=ax)
    row = interaction.overall.iloc[0]
    drawn = {x for line in ax.lines[1:] for x, y in line.get_xydata() if y == 0}
    assert drawn == {row.difference, row.difference_low, row.difference_high}
    assert ax.get_xlabel().replace("\n", " ").endswith(": control less patient, in task less rest")


def test_long_names_keep_what_tells_them_apart():
    names = [
        f"sub-{subject}_ses-baseline_task-{task}_acq-highdensity_run-01_eeg.edf"
        for subject in ("01", "02")
        for task in ("eyesopen", "eyesclosed")
    ]
    assert distinct_labels(names, 24)[:2] == ["sub-01_task-eyesopen", "sub-01_task-eyesclosed"]
    alike = ["x" * 30 + middle + "y" * 30 for middle in "ab"]
    assert distinct_labels(alike, 24) == alike


def test_names_are_not_typeset(cap, awkward):
    ax = plots.plot_heatmap(cap, source="*cap.csv")
    with pytest.warns(UserWarning, match="Glyph"):
        ax.figure.canvas.draw()
    pyplot.close()
    assert set(awkward) < {label.get_text() for label in ax.get_yticklabels()}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda results: plots.plot_heatmap(results), "must name one input"),
        (lambda results: plots.plot_heatmap(results, "nope", source="other.csv"), "no column"),
        (lambda results: plots.plot_p_values(results, "status"), "does not hold numbers"),
        (lambda results: plots.plot_scalp(results, source="other.csv"), "not named after"),
        (lambda results: plots.plot_decisions(results, "beta"), "choose among"),
        (lambda results: plots.plot_intervals(results.windows), "no column"),
        (lambda results: plots.plot_pairs(results, source="*cap.csv"), "condition= must be one"),
        (lambda results: plots.plot_scales(results, source="other.csv", series="?"), "'Cz'"),
        (lambda results: plots.plot_units(results), "what `compare` gives"),
        (lambda results: plots.plot_window(np.ones(50)), "status is constant"),
    ],
)
def test_mistakes_are_explained(cap, call, message):
    with pytest.raises(timearrow.TimearrowError, match=message):
        call(cap)
