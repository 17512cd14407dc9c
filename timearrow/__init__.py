"""Find the arrow of time in many series at once."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from timearrow.analyses.api import detect, score
    from timearrow.analyses.direction.cause_effect import cause_effect
    from timearrow.analyses.direction.independence import hsic_test
    from timearrow.analyses.model.model import Model, load_model
    from timearrow.analyses.multichannel.api import MultichannelResult, multichannel
    from timearrow.analyses.result import Result
    from timearrow.comparing.comparison import compare
    from timearrow.comparing.stored import Comparison
    from timearrow.comparing.tidy import tidy_table
    from timearrow.core.errors import InputError, SettingsError, TimearrowError
    from timearrow.pipeline.run import run
    from timearrow.pipeline.training import train
    from timearrow.report import write_report
    from timearrow.store.results import Results, open_results

__all__ = [
    "Comparison",
    "InputError",
    "Model",
    "MultichannelResult",
    "Result",
    "Results",
    "SettingsError",
    "TimearrowError",
    "cause_effect",
    "compare",
    "detect",
    "hsic_test",
    "load_model",
    "multichannel",
    "open_results",
    "run",
    "score",
    "tidy_table",
    "train",
    "write_report",
]

# Imported on first use, so that `--help` waits for neither Numba nor Dask.
_HOMES = {
    "Comparison": "comparing.stored",
    "InputError": "core.errors",
    "Model": "analyses.model.model",
    "MultichannelResult": "analyses.multichannel.api",
    "Result": "analyses.result",
    "Results": "store.results",
    "SettingsError": "core.errors",
    "TimearrowError": "core.errors",
    "cause_effect": "analyses.direction.cause_effect",
    "compare": "comparing.comparison",
    "detect": "analyses.api",
    "hsic_test": "analyses.direction.independence",
    "load_model": "analyses.model.model",
    "multichannel": "analyses.multichannel.api",
    "open_results": "store.results",
    "run": "pipeline.run",
    "score": "analyses.api",
    "tidy_table": "comparing.tidy",
    "train": "pipeline.training",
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
