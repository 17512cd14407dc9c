"""All the options of a run, and the TOML file that can hold them."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, field_validator, model_validator

from timearrow.analyses.settings import ScoreSettings
from timearrow.core.errors import SettingsError
from timearrow.core.settings import Repeatable
from timearrow.pipeline.cluster_settings import ClusterSettings
from timearrow.preprocess.settings import InputSettings

NAMED_SCHEDULERS = ("threads", "synchronous", "processes", "cluster")


class ResultSettings(ScoreSettings, InputSettings):
    """The options that decide what is in the tables. One folder holds one choice of them."""

    def as_recorded(self) -> dict[str, Any]:
        return self.model_dump(mode="json", include=set(ResultSettings.model_fields))


class RunSettings(ResultSettings):
    workers: Annotated[int, Field(ge=1)] | None = None
    """How many workers to start. Without it, one for each core."""

    scheduler: str | None = None
    """A Dask scheduler's address, or `threads`, `synchronous`, `processes` (a local cluster) or
    `cluster` (the job file's batch system). Without it, threads for a small job, else processes."""

    overwrite: bool = False
    """Discard the results already in the output folder, instead of adding to them."""

    prune: bool = False
    """Remove the rows of inputs that this run does not name."""

    cluster: ClusterSettings = Field(default_factory=ClusterSettings)
    """What to ask of a batch system."""

    @field_validator("scheduler")
    @classmethod
    def _name_or_address(cls, scheduler: str | None) -> str | None:
        if scheduler is None or scheduler in NAMED_SCHEDULERS or ":" in scheduler:
            return scheduler
        raise ValueError(f"give {', '.join(NAMED_SCHEDULERS)} or an address like tls://host:8786")

    @field_validator("cluster", mode="before")
    @classmethod
    def _check_table(cls, table: object) -> object:
        return ClusterSettings.parse(table or {}) if isinstance(table, dict | None) else table

    @model_validator(mode="after")
    def _room_to_grow(self) -> Self:
        most = self.cluster.max_workers
        if most and self.workers and most < self.workers:
            raise ValueError(f"max_workers is {most}, which is below workers, {self.workers}")
        return self


class Job(RunSettings):
    """A whole run, as a job file or a command line describes it."""

    inputs: Annotated[tuple[str, ...], Repeatable, Field(min_length=1)]
    """Files, folders, globs or URLs."""

    out: Annotated[str, Field(min_length=1)]
    """Folder or URL for the results."""


def read_job_file(path: Path) -> dict[str, Any]:
    """The options in a job file. Its keys may be spelled `max-order` or `max_order`."""
    try:
        return _with_underscores(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except (OSError, ValueError) as error:
        raise SettingsError(f"cannot read the job file {path}: {error}") from None


def _with_underscores(table: dict[str, Any]) -> dict[str, Any]:
    options = {key.replace("-", "_"): value for key, value in table.items()}
    if len(options) < len(table):
        raise ValueError("an option is given twice, once with - and once with _")
    if isinstance(options.get("cluster"), dict):
        options["cluster"] = _with_underscores(options["cluster"])
    return options
