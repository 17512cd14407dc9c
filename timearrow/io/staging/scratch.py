"""Room on the worker's own disk, for as long as one input is being opened."""

import shutil
from pathlib import Path
from tempfile import mkdtemp
from uuid import uuid4


class Scratch:
    """A temporary folder that is made on first use, since most inputs need none."""

    def __init__(self) -> None:
        self._folder: Path | None = None

    def path(self, name: str | None = None) -> Path:
        self._folder = self._folder or Path(mkdtemp(prefix="timearrow-"))
        return self._folder / (name or uuid4().hex)

    def close(self) -> None:
        if self._folder:
            shutil.rmtree(self._folder)
