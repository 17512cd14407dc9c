"""`run.json`: the settings of a folder, what it holds and how far its latest run got."""

import json
from datetime import UTC, datetime
from typing import Any, Literal

from pydantic import BaseModel, Field

from timearrow.core.folder_names import RUN_FILE, SERIES, SOURCES, WINDOWS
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
    settings: dict[str, Any]
    methods: dict[str, dict[str, Any]]
    """For each analysis that was run, the version of its method."""
    tables: tuple[str, ...]
    versions: dict[str, str]
    counts: dict[str, int] = {}
    """What the tables held when a run last finished."""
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

    def write(self, folder: Folder) -> None:
        self.progress.updated = _now()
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
    return fields | {"settings": settings, "methods": methods, "tables": (WINDOWS, SERIES, SOURCES)}
