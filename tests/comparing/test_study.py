"""Group statistics and the tidy table, on the simulated study."""

import inspect
import io

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from click.testing import CliRunner
from scipy import stats

import timearrow
from timearrow import compare
from timearrow.cli import main
from timearrow.comparing.settings import CompareSettings
from timearrow.comparing.stored import read_comparisons

QUICK = {"measure": "irreversibility", "permutations": 999}


def command(*words, status=0):
    outcome = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
    assert outcome.exit_code == status, outcome.output
    return outcome.output if status else outcome.stdout


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    command("simulate", "--study", 24, "--out", folder / "bids")
    people = pd.read_csv(folder / "bids/participants.tsv", sep="\t")
    people = people.assign(
        site=np.resize(["north", "south", "west"], 24),
        code=[f"{number:03}" for number in range(24)],
        remark="=1+1",
        weight=["n/a", *range(60, 83)],
        arm=people["group"].str[0],
    )
    people.to_csv(folder / "bids/participants.tsv", sep="\t", index=False)
    options = {"window": "4s", "events": "rest,task", "max_order": (1, 0)}
    return timearrow.run(folder / "bids", folder / "results", scheduler="synchronous", **options)


@pytest.fixture(scope="module")
def people(results):
    """A row for each subject, with the mean over channels in each condition."""
    rows = results.conditions
    means = rows.pivot_table("irreversibility", "subject", "condition")
    labels = pd.DataFrame(rows.groupby("subject")["labels"].first().map(dict).to_dict()).T
    labels = labels.assign(is_control=1.0 * (labels["group"] == "control"))
    return means.join(labels).astype({"age": float}).eval("change = task - rest")


def test_a_paired_difference_is_that_of_the_pooled_effects(results, people):
    (row,) = compare(results, "task", "rest", **QUICK).overall.itertuples()
    expected = stats.ttest_rel(people["task"], people["rest"])
    assert (row.t, row.difference_low, row.difference_high) == pytest.approx(
        (expected.statistic, *expected.confidence_interval())
    )
    assert row.p_value == 0.001


@pytest.mark.parametrize(
    ("conditions", "options", "formula", "effect"),
    [
        (["task", "rest"], {"between": "group"}, "change ~ is_control", "interaction"),
        (
            ["task", "rest"],
            {"between": "group", "covariate": ["age", "site"]},
            "change ~ is_control + age + site",
            "interaction",
        ),
        (
            ["control", "patient"],
            {"where": {"condition": "task"}, "covariate": "age"},
            "task ~ is_control + age",
            "difference",
        ),
        (["control", "patient"], {}, "I((task + rest) / 2) ~ is_control", "difference"),
        (["rest"], {"slope": "age", "covariate": "group"}, "rest ~ age + group", "slope"),
        (["task", "rest"], {"slope": "age"}, "change ~ age", "slope"),
    ],
)
def test_each_design_is_statsmodels_fit(results, people, conditions, options, formula, effect):
    found = compare(results, *conditions, **options, **QUICK)
    (row,), own = found.overall.itertuples(), found.fit()
    fit, term = smf.ols(formula, people).fit(cov_type="HC2"), formula.split("~")[1].split()[0]
    assert (row.effect, row.unit) == (effect, "subject")
    assert (row.difference, row.t) == pytest.approx((fit.params[term], fit.tvalues[term]))
    assert (own.params.iloc[0], own.tvalues.iloc[0]) == pytest.approx((row.difference, row.t))
    assert row.difference_low < row.difference < row.difference_high


def test_the_planted_effects_are_found_where_they_are(results):
    table = compare(results, "task", "rest", between="group", **QUICK).table
    assert table["series"][table["p_adjusted"] <= 0.01].fillna("").tolist() == ["", "F3", "F4"]
    assert compare(results, "rest", slope="age", **QUICK).overall["p_value"].item() <= 0.01


def test_three_groups_get_an_omnibus_test_and_each_pair(results, people):
    rows = compare(results, "north", "south", "west", where="condition=rest", **QUICK).overall
    means = people.groupby("site")["rest"].mean()
    assert rows["effect"].tolist() == ["omnibus", *["difference"] * 3]
    pairs = rows.iloc[1:]
    assert pairs["difference"].tolist() == pytest.approx(
        means[pairs["a"]].to_numpy() - means[pairs["b"]].to_numpy()
    )
    assert (pairs["p_adjusted"] >= rows["p_value"].iloc[0]).all()


def test_entropy_production_is_compared_at_each_lag(results):
    table = compare(results, "task", "rest", measure="entropy_production", permutations=99).table
    values = results.systems.pivot_table("entropy_production", ["condition", "subject"], "lag")
    values.insert(0, "mean", values.mean(axis=1))
    assert table["series"][1:].tolist() == [f"lag {lag}" for lag in (1, 2, 4, 8, 16)]
    assert table["t"].tolist() == pytest.approx(
        stats.ttest_rel(values.loc["task"], values.loc["rest"]).statistic
    )


def test_a_subject_without_the_covariate_is_left_out_by_name(results):
    found = compare(results, "control", "patient", covariate="weight", **QUICK)
    assert found.notes == ("Left out where they have no weight: '01'.",)
    assert found.overall[["count_a", "count_b"]].to_numpy().tolist() == [[11, 12]]


def test_one_of_many_subjects_is_compared_by_its_trials(results):
    found = compare(results, "task", "rest", where="subject=03", **QUICK)
    assert (found.unit, len(found.observations)) == ("trial", 4)


def test_a_stored_comparison_has_its_units(results, people):
    found = compare(results, "task", "rest", between="site", **QUICK)
    (stored,) = (each for each in read_comparisons(results) if each.path == found.path)
    units = stored.observations.pivot_table("irreversibility", "name", "condition")
    pd.testing.assert_frame_equal(units, people[["rest", "task"]], check_names=False)
    assert stored.observations.groupby("name")["group"].first().tolist() == list(people["site"])
    assert str(stored) == str(found)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("task rest --covariate height", "no label 'height' (they have 'age'"),
        ("control patient --covariate arm", "arm cannot be told apart from the condition"),
        ("rest --slope site", "site is no number ('north', 'south', 'west')"),
        ("control patient --between site", "no subject has both conditions"),
        ("north south west --between group", "the difference of two conditions"),
        ("task rest --where site=east", "no site is 'east'"),
        ("task", "name two conditions or more"),
    ],
)
def test_questions_without_an_answer_are_explained(results, arguments, message):
    assert message in command("compare", results.folder, *arguments.split(), status=2)


def test_the_call_has_the_command_s_options_and_defaults():
    parameters = inspect.signature(compare).parameters.values()
    keywords = {each.name: each.default for each in parameters if each.kind is each.KEYWORD_ONLY}
    assert keywords == dict(CompareSettings())


def test_the_table_has_a_row_for_each_subject_and_condition(results, people):
    table = timearrow.tidy_table(results).set_index(["condition", "subject"])
    assert len(table) == 48
    assert (table[["recordings", "channels", "windows"]] == [1, 8, 32]).all(axis=None)
    task, systems = table.loc["task"], results.systems.query("condition == 'task'")
    assert task["irreversibility"].tolist() == pytest.approx(people["task"].tolist())
    assert task["entropy_production"].tolist() == pytest.approx(
        systems.groupby("subject")["entropy_production"].mean().tolist()
    )
    assert task["age"].tolist() == people["age"].tolist()
    assert task["code"].iloc[7] == "007"
    assert task["weight"].isna().tolist() == [True, *[False] * 23]


def test_the_command_prints_a_row_for_each_channel_too(results):
    table = pd.read_csv(io.StringIO(command("table", results.folder, "--channels")), dtype=str)
    both = table.merge(results.conditions, on=["subject", "condition", "series"])
    assert len(both) == len(table) == 384
    assert both["arrow_x"].astype(float).tolist() == both["arrow_y"].tolist()
    assert set(table["remark"]) == {"'=1+1"}


def test_the_table_replaces_only_its_own_file(results, tmp_path):
    command("compare", results.folder, "task", "rest", "--table", tmp_path / "study.csv")
    command("table", results.folder, "--channels", "--out", tmp_path / "study.csv")
    assert len(pd.read_csv(tmp_path / "study.csv")) == 384
    (tmp_path / "mine.csv").write_text("subject,age\n")
    command("table", results.folder, "--out", tmp_path / "mine.csv", status=2)
    assert (tmp_path / "mine.csv").read_text() == "subject,age\n"


def test_many_channels_keep_the_order_of_their_input(tmp_path):
    names = [f"E{number}" for number in range(300)]
    values = np.random.default_rng(0).normal(size=(6 * 40, len(names)))
    recording = pd.DataFrame(values, columns=names).assign(condition=np.repeat([*"ababab"], 40))
    options = {"events": "a,b", "analyses": "irreversibility", "scheduler": "synchronous"}
    results = timearrow.run(recording, tmp_path, **options)
    assert timearrow.tidy_table(results, channels=True)["series"].tolist() == 2 * names
    assert compare(results, "a", "b", **QUICK).table["series"][1:].tolist() == names
