"""Find the arrow of time in many series at once."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from timearrow.batch.run import run
    from timearrow.batch.training import train
    from timearrow.columns.scores import Result
    from timearrow.conditions.compare import Comparison, compare
    from timearrow.errors import InputError, SettingsError, TimearrowError
    from timearrow.learn.model import Model
    from timearrow.learn.model_file import load_model
    from timearrow.report import write_report
    from timearrow.stats.api import detect, score
    from timearrow.stats.cause_effect import cause_effect
    from timearrow.stats.independence import hsic_test
    from timearrow.store.results import Results, open_results

__all__ = [
    "Comparison",
    "InputError",
    "Model",
    "Result",
    "Results",
    "SettingsError",
    "TimearrowError",
    "cause_effect",
    "compare",
    "detect",
    "hsic_test",
    "load_model",
    "open_results",
    "run",
    "score",
    "train",
    "write_report",
]

# Imported on first use, so that `--help` waits for neither Numba nor Dask.
_HOMES = {
    "Comparison": "conditions.compare",
    "InputError": "errors",
    "Model": "learn.model",
    "Result": "columns.scores",
    "Results": "store.results",
    "SettingsError": "errors",
    "TimearrowError": "errors",
    "cause_effect": "stats.cause_effect",
    "compare": "conditions.compare",
    "detect": "stats.api",
    "hsic_test": "stats.independence",
    "load_model": "learn.model_file",
    "open_results": "store.results",
    "run": "batch.run",
    "score": "stats.api",
    "train": "batch.training",
    "write_report": "report",
}


def __getattr__(name: str) -> object:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
