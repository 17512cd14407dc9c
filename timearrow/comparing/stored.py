"""`Comparison`, and its file in a folder's `comparisons`.

The file's rows are the table. All else travels in its metadata, so that the folder keeps one
schema and a comparison can never be parted from the values behind it.
"""

import json
import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import pandas as pd
import pyarrow as pa

from timearrow.comparing import wording
from timearrow.comparing.columns import Difference
from timearrow.core.arrow import conform, schema_of
from timearrow.core.errors import SettingsError
from timearrow.core.folder_names import COMPARISONS
from timearrow.io.identity import short_hash
from timearrow.store.folder import COMPARISON_NAME, FolderError, to_parquet
from timearrow.store.results import Results

if TYPE_CHECKING:
    from statsmodels.regression.linear_model import RegressionResults

SCHEMA = schema_of(Difference)
_KEY = b"timearrow.comparison"


@dataclass(frozen=True)
class Comparison:
    """What `compare` found. It prints as the command's output.

    Attributes
    ----------
    table : pandas.DataFrame
        For each measure and effect, a row for the mean over channels and then a row for each
        channel.
    path : str
        Where the table was written.
    unit : str
        What counted as one observation: `trial`, `recording` or `subject`.
    notes : tuple of str
        What was decided or left out.
    observations : pandas.DataFrame
        A row for each unit and condition: its `name`, `condition`, `group` (of `between`) or `x`
        (of `slope`), and each measure's mean over channels.
    """

    table: pd.DataFrame
    path: str
    unit: str
    notes: tuple[str, ...]
    observations: pd.DataFrame = field(default_factory=pd.DataFrame)
    _models: dict[str, Any] = field(default_factory=dict, repr=False)

    @property
    def overall(self) -> pd.DataFrame:
        """The rows for the mean over channels, by measure."""
        return self.table[self.table["series"].isna()].set_index("measure")

    def findings(self) -> list[str]:
        """A sentence on each measure and effect."""
        return list(wording.findings(self.table))

    def sentences(self) -> list[str]:
        """The design, the notes and the findings, with the channels that differ."""
        details = wording.findings(self.table, channels=True)
        return [*wording.design(self.table), *self.notes, *details]

    def fit(self, measure: str = "irreversibility") -> "RegressionResults":
        """The statsmodels fit of a measure's mean over channels, with HC2 standard errors.

        Its first coefficient is the table's `difference`. The covariates follow, and then a mean
        for each subject or recording inside which conditions were compared.

        Parameters
        ----------
        measure : str
            One of the measures that were compared.

        Returns
        -------
        statsmodels.regression.linear_model.RegressionResults
            Its p-values are those of Student's t, where the table's come from permutations.

        Examples
        --------
        >>> compare("results", "task", "rest").fit().summary()  # doctest: +SKIP
        """
        from statsmodels.regression.linear_model import OLS

        if measure not in self._models:
            raise SettingsError(f"the comparison has no model of {measure!r}")
        stored = self._models[measure]
        values = pd.Series(stored["values"], name=measure, dtype=float).dropna()
        means = pd.get_dummies(
            pd.Series(stored["strata"])[values.index], prefix="mean", dtype=float
        )
        terms = pd.DataFrame(stored["terms"]).loc[values.index]
        return OLS(values, pd.concat([terms, means], axis=1)).fit(cov_type="HC2", use_t=True)

    def __str__(self) -> str:
        return "\n".join(self.sentences())


def write_comparison(
    results: Results,
    rows: pd.DataFrame,
    question: tuple[Any, ...],
    *,
    notes: list[str],
    observations: pd.DataFrame,
    models: dict[str, Any],
) -> Comparison:
    """Store the rows, in place of any earlier answer to the question that names them."""
    values = observations.astype(object).where(observations.notna(), None).to_dict("list")
    details = {"notes": list(dict.fromkeys(notes)), "observations": values, "models": models}
    table = conform(pa.Table.from_pandas(rows, preserve_index=False), SCHEMA)
    table = table.replace_schema_metadata({_KEY: json.dumps(details)})
    first = rows.iloc[0]
    words = (first["unit"], *(text if isinstance(text, str) else "" for text in question[1:3]))
    unit, a, b = (re.sub(r"[^A-Za-z0-9]+", "", word)[:30] for word in words)
    digest = short_hash(question)[:8]
    name = f"{COMPARISONS}/{unit}-{a}-vs-{b}-{digest}.parquet"
    results.write_derived(name, to_parquet(table))
    return _from_table(table, f"{results.folder}/{name}")


def read_comparisons(results: Results) -> list[Comparison]:
    """The comparisons that a folder holds. A run that changes its rows removes them."""
    found = []
    for name in filter(COMPARISON_NAME.fullmatch, results.folder.names(COMPARISONS)):
        path = f"{results.folder}/{COMPARISONS}/{name}"
        try:
            table = results.folder.read_parquet(f"{COMPARISONS}/{name}").read()
            found.append(_from_table(table, path))
        except (OSError, ValueError, LookupError) as error:
            raise FolderError(f"cannot read {path}: {error}") from None
    return found


def _from_table(table: pa.Table, path: str) -> Comparison:
    details = json.loads((table.schema.metadata or {}).get(_KEY, "{}"))
    rows = conform(table, SCHEMA).to_pandas()
    # Version 0.1 stored only differences, and had no column to say so.
    rows["effect"] = rows["effect"].fillna("difference")
    observations = pd.DataFrame(details.get("observations"))
    numbers = observations.columns.intersection(["x", *rows["measure"].unique()])
    return Comparison(
        rows,
        path,
        rows["unit"].iloc[0],
        tuple(details.get("notes", ())),
        observations.astype(dict.fromkeys(numbers, float)),
        details.get("models", {}),
    )
