"""The files of `windows`, each with a receipt that lists its pieces and holds their summary.

A receipt is written before its part and removed after it. So a part's presence is the one fact
that says its windows are done, and no crash leaves rows that nothing accounts for.
"""

import json
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from timearrow.analyses.tables import SCHEMAS
from timearrow.core.arrow import conform
from timearrow.core.folder_names import WINDOWS
from timearrow.pooling.summary import Summary, only_sources
from timearrow.store.folder import (
    HELD,
    PART_NAME,
    RECEIPTS,
    WHOLE_TABLE,
    Folder,
    FolderError,
    to_parquet,
)


class Piece(NamedTuple):
    """Consecutive windows of one input."""

    source: str
    edition: str
    start: int
    stop: int


@dataclass(frozen=True)
class Draft:
    """A part that a worker has written, waiting for the driver to accept it.

    Only the driver holds the lock, so a worker that outlives its run can never add rows.
    """

    pieces: list[Piece]
    part: str
    receipt: str

    @classmethod
    def write(
        cls, folder: Folder, pieces: list[Piece], windows: pa.Table, summary: Summary
    ) -> "Draft":
        part = folder.draft(to_parquet(windows))
        return cls(pieces, part, folder.draft(_receipt(pieces, summary)))


class Parts:
    """The finished parts of a folder: those in `windows`, and those held back."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._homes = dict.fromkeys(part_names(folder, HELD), HELD)
        for name in part_names(folder, WINDOWS):
            if name in self._homes:  # An object store moves by copying and then deleting.
                folder.remove(f"{HELD}/{name}")
            self._homes[name] = WINDOWS
        with ThreadPoolExecutor() as pool:
            pieces = pool.map(self._read_pieces, self._homes)
            self.pieces = dict(zip(self._homes, pieces, strict=True))

    def accept(self, draft: Draft, name: str, *, hold: bool) -> None:
        home = HELD if hold else WINDOWS
        self._folder.move(draft.receipt, _receipt_of(name))
        self._folder.move(draft.part, f"{home}/{name}")
        self._homes[name], self.pieces[name] = home, draft.pieces

    def keep_only(self, editions: Collection[str]) -> None:
        """Remove the rows of all other editions. After a crash, calling it again completes it."""
        for name, pieces in list(self.pieces.items()):
            kept = [piece for piece in pieces if piece.edition in editions]
            if not kept:
                self._folder.remove(f"{self._homes.pop(name)}/{name}")
                del self.pieces[name]
            elif len(kept) < len(pieces):
                self._rewrite(name, kept)
        for name in set(self._folder.names(RECEIPTS)) - set(map(_stem, self.pieces)):
            self._folder.remove(f"{RECEIPTS}/{name}")

    def release_held(self) -> None:
        for name, home in self._homes.items():
            if home == HELD:
                self._folder.move(f"{HELD}/{name}", f"{WINDOWS}/{name}")
                self._homes[name] = WINDOWS
        # With no file at all, readers would fail or find no columns.
        if self.pieces:
            self._folder.remove(f"{WINDOWS}/{WHOLE_TABLE}")
        else:
            self._folder.write(
                f"{WINDOWS}/{WHOLE_TABLE}", to_parquet(SCHEMAS[WINDOWS].empty_table())
            )

    def summary(self, name: str) -> Summary:
        receipt = self._folder.read_parquet(_receipt_of(name)).read()
        return {
            table: pa.Table.from_struct_array(pc.list_flatten(receipt[table]))
            for table in receipt.column_names
        }

    def _rewrite(self, name: str, kept: list[Piece]) -> None:
        path, sources = f"{self._homes[name]}/{name}", [piece.source for piece in kept]
        windows = conform(self._folder.read_parquet(path).read(), SCHEMAS[WINDOWS])
        is_kept = pc.is_in(windows["source"], pa.array(sources))
        self._folder.write(path, to_parquet(windows.filter(is_kept)))
        summary = only_sources(self.summary(name), sources)
        self._folder.write(_receipt_of(name), _receipt(kept, summary))
        self.pieces[name] = kept

    def _read_pieces(self, name: str) -> list[Piece]:
        try:
            metadata = self._folder.read_parquet(_receipt_of(name)).schema_arrow.metadata
        except (FileNotFoundError, pa.ArrowInvalid):
            raise FolderError(
                f"{self._folder} has lost its record of {name}; use --overwrite to start again"
            ) from None
        return [Piece(*fields) for fields in json.loads(metadata[b"pieces"])]


def part_names(folder: Folder, home: str) -> list[str]:
    return [name for name in folder.names(home) if PART_NAME.fullmatch(name)]


def _receipt(pieces: Sequence[Piece], summary: Summary) -> bytes:
    """One row, whose columns each hold a whole table of the summary as a list of records."""
    table = pa.table(
        {
            name: pa.ListArray.from_arrays([0, len(rows)], rows.to_struct_array().combine_chunks())
            for name, rows in summary.items()
        }
    )
    return to_parquet(table.replace_schema_metadata({"pieces": json.dumps(pieces)}))


def _stem(name: str) -> str:
    # Without the suffix, a search of the whole folder for Parquet files passes receipts by.
    return name.removesuffix(".parquet")


def _receipt_of(name: str) -> str:
    return f"{RECEIPTS}/{_stem(name)}"
