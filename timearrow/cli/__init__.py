"""The command line, which only parses and prints.

Commands import the heavy libraries inside their bodies, so that `--help` is quick.
"""

import atexit
import gc
import logging
import sys
from typing import Any

import click

from timearrow.cli.compare import compare
from timearrow.cli.demo import demo
from timearrow.cli.inspect import inspect
from timearrow.cli.report import report
from timearrow.cli.run import run
from timearrow.cli.simulate import simulate
from timearrow.cli.status import status
from timearrow.cli.submit import submit
from timearrow.cli.table import table
from timearrow.cli.train import train
from timearrow.core.errors import TimearrowError


class _Refusal(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except TimearrowError as error:
            raise _Refusal(str(error)) from None


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looks standard error up each time, since a progress bar stands in for it while shown.
        print(self.format(record), file=sys.stderr)


@click.group(
    cls=_Commands,
    commands=[compare, demo, inspect, report, run, simulate, status, submit, table, train],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="timearrow", message="%(package)s %(version)s")
def main() -> None:
    """Find the arrow of time in many series at once.

    \b
    Examples:
      timearrow demo
      timearrow inspect recording.edf --window 4s
      timearrow run recording.edf --window 4s --out results
      timearrow report results
    """
    # Searching the libraries' objects for garbage, as they load and again on exit, takes 0.4 s.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
    logger = logging.getLogger("timearrow")
    logger.setLevel(logging.INFO)
    logger.handlers = [_Messages()]
