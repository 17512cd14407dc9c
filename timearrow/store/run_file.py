"""`run.json`: the settings of a folder, what it holds and how far its latest run got."""

import json
from datetime import UTC, datetime
from typing import Any, Literal

from pydantic import BaseModel, Field

from timearrow.analyses.settings import ScoreSettings
from timearrow.core.folder_names import RUN_FILE, SERIES, SOURCES, WINDOWS
from timearrow.preprocess.settings import InputSettings
from timearrow.store.folder import Folder, FolderError

FORMAT_VERSION = 2


def _now() -> datetime:
    return datetime.now(UTC)


class Progress(BaseModel):
    """How far a run is. It counts only the inputs that the run names."""

    stage: Literal["reading", "scoring", "finishing"] = "reading"
    started: datetime = Field(default_factory=_now)
    updated: datetime = Field(default_factory=_now)
    inputs: int = 0
    inputs_read: int = 0
    windows_kept: int = 0
    """Windows that earlier runs had finished."""
    windows_to_score: int = 0
    windows_scored: int = 0
    seconds_scoring: float = 0.0
    failures: dict[str, str] = {}
    """The error of each input that failed."""
    unnamed: str | None = None
    """The inputs in the folder that the run did not name, such as "a.csv and 2 more"."""

    @property
    def windows_per_second(self) -> float | None:
        return self.windows_scored / self.seconds_scoring if self.seconds_scoring else None

    @property
    def seconds_left(self) -> float | None:
        rate = self.windows_per_second
        return (self.windows_to_score - self.windows_scored) / rate if rate else None


class RunFile(BaseModel):
    format_version: int = FORMAT_VERSION
    complete: bool = False
    overwriting: bool = False
    """Whether this is an unfinished run with `--overwrite`, which the same command resumes."""
    settings: dict[str, Any]
    methods: dict[str, dict[str, Any]]
    """For each analysis that was run, the version of its method."""
    tables: tuple[str, ...]
    versions: dict[str, str]
    counts: dict[str, int] = {}
    """What the tables held when a run last finished."""
    digest: str = ""
    """A hash of which rows they held."""
    sources_digest: str = ""
    """A hash of the errors and notes in `sources`."""
    progress: Progress = Field(default_factory=Progress)

    @classmethod
    def read(cls, folder: Folder) -> "RunFile | None":
        try:
            fields = json.loads(folder.read(RUN_FILE))
            if fields["format_version"] == 1:
                fields = _from_format_1(fields)
            if fields["format_version"] <= FORMAT_VERSION:
                return cls.model_validate(fields)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            raise FolderError(f"cannot read {folder}: {error}") from None
        except (ValueError, LookupError, TypeError):
            raise FolderError(f"{folder}/{RUN_FILE} is damaged or is not timearrow's") from None
        raise FolderError(
            f"{folder} has format_version {fields['format_version']}, and this timearrow knows "
            f"only up to {FORMAT_VERSION}; upgrade timearrow"
        )

    def all_settings(self) -> dict[str, Any]:
        """With each option that was added since, at the value that gives the old behaviour."""
        return InputSettings.when_absent() | ScoreSettings.when_absent() | self.settings

    def write(self, folder: Folder) -> None:
        self.format_version, self.progress.updated = FORMAT_VERSION, _now()
        folder.write(RUN_FILE, self.model_dump_json(indent=2).encode() + b"\n")


def _from_format_1(fields: dict[str, Any]) -> dict[str, Any]:
    """Format 1 had three tables, and one version of each of three or four analyses."""
    settings = dict(fields["settings"])
    methods: dict[str, dict[str, Any]] = {
        name: {"version": 1} for name in ("irreversibility", "direction", "diagnostics")
    }
    rates = settings.pop("model_rates", [])
    if settings["model"]:
        methods["model"] = {"version": 1, "rates": rates}
    else:
        del settings["model"]  # There was no built-in model to choose or to turn off.
    return fields | {"settings": settings, "methods": methods, "tables": (WINDOWS, SERIES, SOURCES)}
