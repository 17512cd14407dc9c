"""The files of `windows`, each with a receipt that lists its portions and holds their summary.

A receipt is written before its part and removed after it. So a part's presence is the one fact
that says its windows are done, and no crash leaves rows that nothing accounts for.
"""

from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from timearrow.analyses.schemas import SCHEMAS
from timearrow.core.arrow import conform
from timearrow.core.folder_names import WINDOWS
from timearrow.pooling.summary import Summary, only_sources
from timearrow.store import receipts
from timearrow.store.folder import (
    HELD,
    PART_NAME,
    RECEIPTS,
    WHOLE_TABLE,
    Folder,
    FolderError,
    to_parquet,
)
from timearrow.store.manifest import InputVersion, Manifest
from timearrow.store.receipts import StoredPortion

_READ_AHEAD = 3


@dataclass(frozen=True)
class Draft:
    """A part that a worker has written, waiting for the driver to accept it.

    Only the driver holds the lock, so a worker that outlives its run can never add rows.
    """

    portions: list[StoredPortion]
    part: str
    receipt: str

    @classmethod
    def write(
        cls, folder: Folder, portions: list[StoredPortion], windows: pa.Table, summary: Summary
    ) -> "Draft":
        part = folder.draft(to_parquet(windows))
        return cls(portions, part, folder.draft(receipts.encode(portions, summary)))


class Parts:
    """The finished parts of a folder: those in `windows`, and those held back."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._homes: dict[str, str] = {}
        self.portions: dict[str, list[StoredPortion]] = {}
        self._ranges: dict[str, list[range]] = defaultdict(list)

    def load(self) -> None:
        """Take in the parts that earlier runs left."""
        self._homes = dict.fromkeys(part_names(self._folder, HELD), HELD)
        for name in part_names(self._folder, WINDOWS):
            if name in self._homes:  # An object store moves by copying and then deleting.
                self._folder.remove(f"{HELD}/{name}")
            self._homes[name] = WINDOWS
        with ThreadPoolExecutor() as pool:
            portions = pool.map(self._read_portions, self._homes)
            self.portions = dict(zip(self._homes, portions, strict=True))
        self._list_ranges()

    @property
    def row_count(self) -> int:
        return sum(
            portion.window_count for portions in self.portions.values() for portion in portions
        )

    def ranges_of(self, version: InputVersion) -> list[range]:
        return self._ranges.get(version.id, [])

    def rows_of(self, version: InputVersion) -> int:
        return sum(map(len, self.ranges_of(version)))

    def may_have_rows(self, path: str, rows: int, wanted: Collection[str]) -> bool:
        """Whether a file with this many rows agrees with its receipt.

        After a crash, the rows of versions that are not `wanted` may be gone from the part alone.
        """
        portions = self.portions.get(path.rpartition("/")[2])
        if portions is None:
            return True
        kept = sum(portion.window_count for portion in portions if portion.version in wanted)
        return rows in (kept, sum(portion.window_count for portion in portions))

    def discard(self, path: str) -> None:
        """Remove a damaged file of any table. `sync_with` must follow."""
        self._folder.remove(path)
        name = path.rpartition("/")[2]
        if self._homes.pop(name, None):
            del self.portions[name]

    def accept(self, draft: Draft, name: str, *, hold: bool) -> None:
        home = HELD if hold else WINDOWS
        self._folder.move(draft.receipt, _receipt_of(name))
        self._folder.move(draft.part, f"{home}/{name}")
        self._homes[name], self.portions[name] = home, draft.portions
        for portion in draft.portions:
            self._ranges[portion.version].append(range(portion.start, portion.stop))

    def sync_with(self, manifest: Manifest) -> None:
        """Remove the rows of versions that the manifest lacks, and rename those that have moved.

        After a crash, calling it again completes it.
        """
        sources = {version.id: source for source, version in manifest.versions()}
        outdated = {version.id for _, version in manifest.versions() if version.outdated}
        for name, portions in list(self.portions.items()):
            kept = [portion for portion in portions if portion.version in sources]
            if not kept:
                self._folder.remove(f"{self._homes.pop(name)}/{name}")
                del self.portions[name]
            elif len(kept) < len(portions) or any(sources[p.version] != p.source for p in kept):
                self._rewrite(name, kept, sources, has_summary=kept[0].version not in outdated)
        for name in set(self._folder.names(RECEIPTS)) - set(map(_stem, self.portions)):
            self._folder.remove(f"{RECEIPTS}/{name}")
        self._list_ranges()

    def conform(self) -> None:
        """Give every part today's columns, since readers take a table's from its first file."""
        for name, home in self._homes.items():
            windows = self._folder.read_parquet(f"{home}/{name}").read()
            if windows.schema != SCHEMAS[WINDOWS]:
                self._folder.write(f"{home}/{name}", to_parquet(conform(windows, SCHEMAS[WINDOWS])))

    def release_held(self) -> None:
        for name, home in self._homes.items():
            if home == HELD:
                self._folder.move(f"{HELD}/{name}", f"{WINDOWS}/{name}")
                self._homes[name] = WINDOWS
        # With no file at all, readers would fail or find no columns.
        if self.portions:
            self._folder.remove(f"{WINDOWS}/{WHOLE_TABLE}")
        else:
            self._folder.write(
                f"{WINDOWS}/{WHOLE_TABLE}", to_parquet(SCHEMAS[WINDOWS].empty_table())
            )

    def summaries(self, names: Iterable[str]) -> Iterator[Summary]:
        """The summaries of these parts in turn. A few are fetched ahead."""
        with ThreadPoolExecutor(_READ_AHEAD) as pool:
            coming: deque[Future[Summary]] = deque()
            for name in names:
                coming.append(pool.submit(self._summary, name))
                if len(coming) > _READ_AHEAD:
                    yield coming.popleft().result()
            yield from (each.result() for each in coming)

    def _summary(self, name: str) -> Summary:
        try:
            return receipts.read_summary(self._folder.read(_receipt_of(name)))
        except receipts.DAMAGE:
            raise self._lost_receipt(name) from None

    def _list_ranges(self) -> None:
        self._ranges.clear()
        for portions in self.portions.values():
            for portion in portions:
                self._ranges[portion.version].append(range(portion.start, portion.stop))

    def _rewrite(
        self, name: str, kept: list[StoredPortion], sources: Mapping[str, str], *, has_summary: bool
    ) -> None:
        path = f"{self._homes[name]}/{name}"
        # After a crash the part may have its new names already, and the receipt its old ones.
        names = {sources[portion.version]: sources[portion.version] for portion in kept}
        names |= {portion.source: sources[portion.version] for portion in kept}
        windows = conform(self._folder.read_parquet(path).read(), SCHEMAS[WINDOWS])
        summary = self._summary(name) if has_summary else {}
        self._folder.write(path, to_parquet(_renamed(windows, names)))
        summary = {t: _renamed(rows, names) for t, rows in only_sources(summary, [*names]).items()}
        self.portions[name] = [
            portion._replace(source=sources[portion.version]) for portion in kept
        ]
        self._folder.write(_receipt_of(name), receipts.encode(self.portions[name], summary))

    def _read_portions(self, name: str) -> list[StoredPortion]:
        try:
            with self._folder.reading(_receipt_of(name)) as file:
                return receipts.read_portions(file)
        except (FileNotFoundError, *receipts.DAMAGE):
            raise self._lost_receipt(name) from None

    def _lost_receipt(self, name: str) -> FolderError:
        return FolderError(
            f"{self._folder} has lost its record of {name}; delete that file to have its windows "
            "scored again, or use --overwrite"
        )


def _renamed(rows: pa.Table, names: Mapping[str, str]) -> pa.Table:
    """The rows of the sources that are among the keys, under their new names."""
    which = pc.index_in(rows["source"], pa.array(list(names)))
    sources = pa.array(list(names.values())).take(which)
    renamed = rows.set_column(rows.schema.get_field_index("source"), "source", sources)
    return renamed.filter(pc.is_valid(which))


def part_names(folder: Folder, home: str) -> list[str]:
    return [name for name in folder.names(home) if PART_NAME.fullmatch(name)]


def _stem(name: str) -> str:
    return name.removesuffix(".parquet")


def _receipt_of(name: str) -> str:
    return f"{RECEIPTS}/{_stem(name)}"
