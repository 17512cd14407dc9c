"""How often each design of `compare` rejects a true null, and how often it finds a planted effect.

python -m jobs.studies.designs [--count 1000]

A study of 40 subjects is run once. Its channels are independent, so each one's uncorrected p-value
is that of a study of its own. In the null channels, irreversibility grows with age and differs
from person to person, and nothing else has an effect.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np
import pandas as pd

import timearrow
from timearrow.core.columns import LEVEL
from timearrow.simulate.linear import filter_arma

SUBJECTS, POINTS, PLANTED = 40, 400, 50
# Age has no effect in the last, so that a subject's difference from it depends on age.
TASKS = ("one", "two", "three", "ageless")
ONE = {"where": "task=one"}
QUESTIONS = {
    "two conditions": (("one", "two"), {}),
    "three conditions": (("one", "two", "three"), {}),
    "two groups": (("patient", "control"), ONE),
    "groups of 6 and 34": (("rare", "common"), ONE),
    "three groups": (("north", "south", "west"), ONE),
    "groups that age explains": (("ill", "well"), ONE | {"covariate": "age"}),
    "the same, of 8 and 32": (("frail", "fit"), ONE | {"covariate": "age"}),
    "slope": ((), ONE | {"slope": "dose"}),
    "slope that age explains": ((), ONE | {"slope": "memory", "covariate": "age"}),
    "between groups": (("one", "two"), {"between": "group"}),
    "between groups of 6 and 34": (("one", "two"), {"between": "gene"}),
    "between groups that age explains": (
        ("one", "ageless"),
        {"between": "health", "covariate": "age"},
    ),
    "(groups that age explains, unadjusted)": (("ill", "well"), ONE),
}
# Who has an effect planted in the first task, by the column or label that a question asks about.
EFFECTS = {
    "task": lambda people: np.ones(len(people)),
    "group": lambda people: people["group"] == "patient",
    "gene": lambda people: people["gene"] == "rare",
    "site": lambda people: people["site"] == "north",
    "health": lambda people: people["health"] == "ill",
    "strength": lambda people: people["strength"] == "frail",
    "dose": lambda people: people["dose"].rank(pct=True) * 2,
    "memory": lambda people: people["memory"].rank(pct=True) * 2,
}


def draw_people(generator) -> pd.DataFrame:
    age = generator.uniform(20, 80, SUBJECTS).round()

    def rank(weight_of_age):
        return (weight_of_age * age + generator.normal(0, 12, SUBJECTS)).argsort().argsort()

    return pd.DataFrame(
        {
            "subject": [f"{number:02}" for number in range(SUBJECTS)],
            "age": age,
            "group": balanced(age, ["patient", "control", "control", "patient"]),
            "gene": balanced(age, ["common"] * 3 + ["rare"] + ["common"] * 3),
            "site": balanced(age, ["north", "south", "west", "west", "south", "north"]),
            "dose": balanced(age, [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1]),
            "health": np.where(rank(1) < 20, "well", "ill"),
            "strength": np.where(rank(1) < 32, "fit", "frail"),
            "memory": rank(1),
        }
    )


def balanced(age, pattern):
    """The values in turn from the youngest to the oldest, so that they do not go with age."""
    return np.resize(pattern, SUBJECTS)[age.argsort().argsort()]


def write_signals(folder: Path, people: pd.DataFrame, count: int, generator) -> None:
    """The null channels come first, and then `PLANTED` for each of the `EFFECTS`."""
    planted = np.column_stack([effect(people) for effect in EFFECTS.values()]).repeat(PLANTED, 1)
    planted = np.hstack([np.zeros((SUBJECTS, count)), planted])
    for person, own in zip(people.itertuples(), planted, strict=True):
        trait = generator.uniform(0, 0.15, len(own))
        for task in TASKS:
            size = 0.1 + trait + (task != "ageless") * (person.age - 20) / 300
            size += 0.2 * own * (task == "one")
            # Irreversibility grows with about the cube of the share of skewed noise.
            share, shape = np.cbrt(size)[:, None], (len(own), POINTS + 50)
            noise = np.sqrt(share) * (generator.exponential(size=shape) - 1)
            noise += np.sqrt(1 - share) * generator.standard_normal(shape)
            signals = filter_arma(noise, (0.8,))[:, -POINTS:].astype(np.float32)
            np.save(folder / f"sub-{person.subject}_task-{task}.npy", signals)


def rates(results: timearrow.Results, count: int) -> pd.DataFrame:
    """The percentages of null and of planted channels in which each question finds an effect."""
    channels, rows = results.series["series"].unique(), {}
    for name, (conditions, options) in QUESTIONS.items():
        options = options | {"measure": "irreversibility", "permutations": 999}
        table = timearrow.compare(results, *conditions, **options).table
        table = table.dropna(subset="series").drop_duplicates("series").set_index("series")
        table = table.loc[channels]
        first = count + PLANTED * list(EFFECTS).index(table["between"].fillna(table["by"]).iloc[0])
        found, null = table["p_value"] <= LEVEL, table[:count].dropna(subset="difference")
        rows[name] = {
            "true nulls rejected": found[:count].mean(),
            "intervals that hold 0": (null["difference_low"] * null["difference_high"] < 0).mean(),
            "planted effects found": found[first : first + PLANTED].mean(),
        }
    return 100 * pd.DataFrame(rows).T


@click.command()
@click.option("--count", default=1000, help="True nulls for each design.")
def main(count: int) -> None:
    generator = np.random.default_rng(0)
    people = draw_people(generator)
    with TemporaryDirectory() as name:
        folder = Path(name)
        people.to_csv(folder / "people.csv", index=False)
        write_signals(folder, people, count, generator)
        options = {"subjects": folder / "people.csv", "layout": "rows", "scheduler": "synchronous"}
        results = timearrow.run(
            folder / "*.npy", folder / "results", analyses="irreversibility", **options
        )
        click.echo(rates(results, count).round(1).to_string())


if __name__ == "__main__":
    main()
