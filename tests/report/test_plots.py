import mne
import numpy as np
import pandas as pd
import pytest
from matplotlib import dates, pyplot
from matplotlib.figure import Figure
from statsmodels.tsa.innovations.api import arma_innovations

import timearrow
from timearrow import plots
from timearrow.plots.heatmap import MOST_ROWS, Heatmap
from timearrow.plots.montage import find_electrodes, positions
from timearrow.simulate import simulate


def windows(scores, **columns):
    """Windows of 10 samples, one after another."""
    plain = {"source": "a", "series": "x", "start": 10 * np.arange(len(scores)), "length": 10}
    plain |= {"onset": np.nan, "time": pd.NaT, "condition": None}
    return pd.DataFrame(plain | {"score": scores} | columns)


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


def test_the_scalp_has_the_left_on_the_left_and_rings_what_is_decided(ax):
    calls = {"score": [5.0, 0.0, -5.0], "direction": ["forward", "undecided", "undecided"]}
    plots.plot_scalp(pd.DataFrame({"series": ["c3", "cz", "c4"], **calls}), ax=ax)
    (discs,) = ax.collections
    order = np.argsort([path.get_extents().x0 for path in discs.get_paths()])
    left, _, right = discs.get_facecolor()[order]
    assert left[2] > left[0]
    assert right[0] > right[2]
    assert (np.array(discs.get_linewidth())[order] > 1).tolist() == [True, False, False]


def test_the_heatmap_keeps_pauses_and_conditions_in_place(ax):
    table = windows([1.0, 2.0, np.nan, 3.0], onset=[0, 1, 2, 7], condition=["a", "a", "a", "b"])
    assert plots.plot_heatmap(table, ax=ax) is ax
    assert ax.images[0].get_extent()[:2] == [0, 8]
    np.testing.assert_equal(picture(ax)[0, 64::128], [1, 2, *[np.nan] * 5, 3])
    np.testing.assert_equal(picture(ax, 1)[0, 64::128], [0, 0, 0, *[np.nan] * 4, 1])


def test_a_slow_channels_only_window_takes_its_own_time(ax):
    heatmap = Heatmap(["score"])
    heatmap.add_rates(pd.DataFrame({"series": ["x", "slow"], "rate": [10.0, 2.5]}))
    heatmap.add(windows(np.ones(8), onset=np.arange(8.0)))
    heatmap.add(windows([2.0], series="slow", onset=0.0))
    np.testing.assert_equal(picture(heatmap.draw("score", ax))[1, 64::128], [2] * 4 + [np.nan] * 4)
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
        heatmap.add(table[first : first + 1001])
    batched = picture(heatmap.draw("score", Figure().subplots()))
    np.testing.assert_equal(batched, picture(plots.plot_heatmap(table, ax=Figure().subplots())))
    np.testing.assert_allclose(batched[0, [10, -10]], [2, -2], atol=0.1)


def test_a_heatmap_of_many_series_is_cut():
    heatmap = Heatmap(["score"])
    for first in (0, MOST_ROWS):
        assert not heatmap.is_cut
        heatmap.add(windows(np.ones(MOST_ROWS), series=first + np.arange(MOST_ROWS)))
    assert heatmap.is_cut
    assert len(heatmap.rows) == MOST_ROWS


def test_the_first_bar_holds_what_is_significant(ax):
    plots.plot_p_values(pd.DataFrame({"p": [0, 0.05, 0.0501, 1, None]}), "p", ax=ax)
    assert [bar.get_height() for bar in ax.patches] == [0.5, 0.25, *[0] * 17, 0.25]


@pytest.mark.parametrize(
    ("over", "rule"),
    [("alpha", "direction"), ("hsic_alpha", "direction_hsic"), ("hsic_delta", "direction_hsic")],
)
def test_the_curves_pass_through_the_stored_calls(study, ax, over, rule):
    scored = study.windows.query("status == 'ok'")
    plots.plot_decisions(study, over, ax=ax)
    curves = {line.get_label(): dict(line.get_xydata()) for line in ax.lines}
    for way in ("forward", "backward"):
        assert curves[way][study.settings[over]] == (scored[rule] == way).mean() > 0


def test_agreement_counts_the_windows_that_both_rules_decide(study, ax):
    both = study.windows.query("status == 'ok' and direction_hsic != 'undecided'")
    plots.plot_agreement(study.windows, "hsic_delta", ax=ax, hsic_delta=0.07)
    (curve,) = (dict(line.get_xydata()) for line in ax.lines if line.get_label() == "Kurtosis")
    assert curve[0.07] == (both.direction_hsic == both.direction_k4).mean()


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


def test_names_are_not_typeset(study, awkward):
    ax = plots.plot_heatmap(study, source="*cap.csv")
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
        (lambda results: plots.plot_window(np.ones(50)), "status is constant"),
    ],
)
def test_mistakes_are_explained(study, call, message):
    with pytest.raises(timearrow.TimearrowError, match=message):
        call(study)
