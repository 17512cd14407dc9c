"""Options that govern how inputs are read."""

import os
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, PlainSerializer, model_validator

from timearrow.core.limits import MAX_WINDOW_POINTS
from timearrow.core.settings import CommaSeparated, Extent, Settings, Texts, as_tuple
from timearrow.core.wording import without_secrets
from timearrow.io.name_pattern import compile_pattern
from timearrow.io.table_settings import TableSettings

_OPTICAL = ("hbo", "hbr", "fnirs_cw_amplitude", "fnirs_od", "fnirs_fd_ac_amplitude")
BRAIN_TYPES = ("eeg", "mag", "grad", "seeg", "ecog", "dbs", "csd", *_OPTICAL, "fnirs_fd_phase")
_OTHER_TYPES = ("eog", "ecg", "emg", "resp", "temperature", "gsr", "bio", "eyegaze", "pupil")
_TYPES = (*BRAIN_TYPES, *_OTHER_TYPES, "misc", "dipole", "ref_meg", "chpi", "gof")


def _types(given: tuple[str, ...]) -> tuple[str, ...]:
    types = {kind.lower() for kind in given}
    if "meg" in types:
        types = (types - {"meg"}) | {"mag", "grad"}
    if not types <= set(_TYPES):
        raise ValueError(f"give types from meg, {', '.join(_TYPES)}")
    return tuple(sorted(types))


def _conditions(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(event): str(condition) for event, condition in value.items()}
    pairs = [item.partition("=") for text in as_tuple(value) for item in str(text).split(",")]
    if not all(event.strip() for event, _, _ in pairs):
        raise ValueError("give events as T0=rest,T1=task")
    return {event.strip(): condition.strip() for event, _, condition in pairs}


def _name_pattern(pattern: str) -> str:
    compile_pattern(pattern)
    return pattern


def _as_text(location: Any) -> Any:
    return os.fspath(location) if isinstance(location, os.PathLike) else location


_Location = Annotated[
    str, BeforeValidator(_as_text), PlainSerializer(without_secrets, when_used="json")
]


class _Selection(Settings):
    """Which parts of an input are wanted. Readers need these to settle what is ambiguous."""

    window: Extent | None = None
    """Samples in a window, or a duration such as 4s. Without it, each unbroken segment is one."""

    step: Extent | None = None
    """Samples, or a duration, from one window's start to the next. By default none overlap."""

    series: Texts = ()
    """Read only the series with this name or matching this glob. Repeatable."""

    types: Annotated[tuple[str, ...], CommaSeparated, AfterValidator(_types)] = ()
    """Read only channels of these types, named as in MNE: eeg,mag. By default, all signals."""

    events: Annotated[dict[str, str], BeforeValidator(_conditions)] | None = None
    """Cut windows inside these events only, and name their conditions: T0=rest,T1=task."""

    @model_validator(mode="after")
    def _check_window(self) -> Self:
        if self.step is not None and self.window is None:
            raise ValueError("step needs a window: set --window too")
        if isinstance(self.window, int) and self.window > MAX_WINDOW_POINTS:
            raise ValueError(
                f"window: at most {MAX_WINDOW_POINTS:,} points, but got {self.window:,}"
            )
        return self


class _Study(Settings):
    """What is known about the inputs from outside their own files."""

    events_file: _Location | None = None
    """Take the events from this table or EDF+ file. It may hold {subject}, {stem} and the like."""

    name_pattern: Annotated[str, AfterValidator(_name_pattern)] | None = None
    """Take subject, session, task, run or any label from paths: '{subject}/{session}/*.csv'."""

    subjects: _Location | None = None
    """A table with a row for each subject. The first column is the subject, the rest are labels."""

    @model_validator(mode="before")
    @classmethod
    def _all_events_by_default(cls, options: Any) -> Any:
        is_named = isinstance(options, dict) and options.get("events_file") is not None
        if is_named and not options.get("events"):
            return options | {"events": "*"}
        return options


class ReadSettings(TableSettings, _Study, _Selection):
    """Every option that a reader sees."""
