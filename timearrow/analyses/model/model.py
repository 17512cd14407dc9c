"""A trained model, and what it says about windows."""

import os
from hashlib import sha256
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, JsonValue, ValidationError, model_validator
from scipy.special import expit

from timearrow.analyses.model.classifiers import Classifier
from timearrow.analyses.model.features import Recipe, describe
from timearrow.analyses.model.model_file import ModelFileError, Stored, read_fields, write_fields
from timearrow.analyses.model.report import Report
from timearrow.analyses.model.train_settings import Confidence, Cost, Method
from timearrow.analyses.model.windows import as_batch
from timearrow.core.arrays import Floats
from timearrow.core.batch import Batch
from timearrow.core.errors import SettingsError
from timearrow.core.locations import Location
from timearrow.preprocess.settings import PrepareSettings

# A file that has none of these keeps its digest, by which output folders name it.
_OPTIONAL = ("rates", "cleaning", "mains")


class Model(Stored):
    """What `train` learnt. `report` says how far to trust it."""

    method: Method
    transform: str
    """What was done to the series before they were cut."""
    cleaning: dict[str, JsonValue] = Field(default_factory=dict)
    """Those of --reference, --band, --envelope and --resample that were set."""
    mains: Literal["auto", "50", "60", "keep"] = "keep"
    """What was done about mains hum. A run does the same, unless it is told otherwise."""
    rates: tuple[Annotated[float, Field(gt=0)], ...] = ()
    """Samples a second of the series trained on, where known."""
    c: Cost
    confidence: Confidence
    slope: Annotated[float, Field(ge=0)]
    """Log-odds of forward for each unit of score. 0 if the model is no better than chance."""
    report: Report
    recipe: Annotated[Recipe, Field(discriminator="kind")]
    classifier: Annotated[Classifier, Field(discriminator="kind")]

    @model_validator(mode="after")
    def _check_width(self) -> Self:
        if self.classifier.width != self.recipe.width:
            raise ValueError(f"it takes {self.classifier.width} features, not {self.recipe.width}")
        return self

    @property
    def digest(self) -> str:
        """Equal for two models exactly when their content is."""
        unset = (
            set(_OPTIONAL) - self.model_dump(include=set(_OPTIONAL), exclude_defaults=True).keys()
        )
        content = self.model_dump_json(exclude=unset)
        return sha256(content.encode()).hexdigest()

    def score(self, windows: ArrayLike) -> Floats:
        """A score for each row, or each series of a list. Positive means forward.

        Reversing a window negates its score exactly. One whose status is not `ok` gets NaN.

        Parameters
        ----------
        windows : array_like or list of array_like
            A window in each row, oldest value first. Those of a list may differ in length.

        Returns
        -------
        numpy.ndarray

        Examples
        --------
        >>> load_model("model.json").score(windows) > 0  # doctest: +SKIP
        """
        return self._scores(as_batch(windows))

    def probability(self, windows: ArrayLike) -> Floats:
        """The probability that each window runs forward, if it is like those trained on.

        Parameters
        ----------
        windows : array_like or list of array_like
            As for `score`.

        Returns
        -------
        numpy.ndarray

        Examples
        --------
        >>> load_model("model.json").probability(windows)  # doctest: +SKIP
        """
        return np.asarray(expit(self.scores_and_log_odds(as_batch(windows))[1]))

    def scores_and_log_odds(self, windows: Batch) -> tuple[Floats, Floats]:
        """Each window's score, and the log-odds that it runs forward."""
        scores = self._scores(windows)
        # A window shorter than any trained on holds less evidence than its score suggests.
        return scores, self.slope * scores * np.minimum(windows.lengths / self.report.shortest, 1)

    def require_preparation(self, settings: PrepareSettings) -> None:
        """Refuse series that are prepared otherwise than those trained on."""
        trained = {"transform": self.transform, **self.cleaning}
        given = {"transform": settings.transform, **settings.preparation()}
        if names := [name for name in trained | given if trained.get(name) != given.get(name)]:
            raise SettingsError(
                f"the model was trained with {_as_flags(trained, names)}, but this run has "
                f"{_as_flags(given, names)}; prepare the series alike, or train another model"
            )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as JSON, which `load_model` reads.

        Parameters
        ----------
        path : path or URL
        """
        write_fields(self.model_dump(), self.digest, path)

    def _scores(self, windows: Batch) -> Floats:
        groups = []
        for usable, orientations, (features,) in describe(windows, [self.recipe]):
            scores = np.full(len(usable), np.nan)
            canonical = self.classifier.decide(features, self.recipe.mirror(features))
            scores[usable] = canonical * orientations + 0.0  # The sum turns -0.0 into 0.0.
            groups.append(scores)
        return np.concatenate(groups)


def _as_flags(options: dict[str, Any], names: list[str]) -> str:
    def flag(name: str) -> str:
        if (value := options.get(name)) is None:
            return f"no --{name}"
        values = [] if value is True else value if isinstance(value, list) else [value]
        return " ".join([f"--{name}", *(v if isinstance(v, str) else f"{v:g}" for v in values)])

    return " and ".join(map(flag, names))


def load_model(path: Location) -> Model:
    """Read a model that `train` wrote.

    Parameters
    ----------
    path : path or URL
        A JSON file. Reading it runs no code, and one that was altered is refused.

    Returns
    -------
    Model

    Examples
    --------
    >>> score(windows, model=load_model("model.json"))  # doctest: +SKIP
    """
    fields = read_fields(path)
    try:
        model = Model.model_validate(fields.get("model"))
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, ("model", *problem["loc"])))
        raise ModelFileError(f"{path} is damaged at {where}: {problem['msg']}") from None
    if model.digest != fields.get("digest"):
        raise ModelFileError(f"{path} is damaged: its content does not match its digest")
    return model
