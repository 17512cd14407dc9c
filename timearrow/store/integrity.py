"""Notices files of the tables that were deleted or damaged after a run wrote them.

Every Parquet page carries a checksum. A finished run lists its files' sizes and change marks, so
that only those which have been touched since need reading.
"""

import json
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa

from timearrow.core.folder_names import STATE, TABLES, WINDOWS
from timearrow.store.folder import HELD, Folder, FolderError, is_table_file, parse_parquet
from timearrow.store.run_file import RunFile

_INVENTORY = f"{STATE}/files.json"

Inventory = dict[str, tuple[int, str | None]]


def record_files(folder: Folder) -> None:
    if (found := _list_files(folder)) != _recorded(folder):
        folder.write(_INVENTORY, json.dumps(found).encode())


def rows_of_touched_files(folder: Folder) -> dict[str, int | None]:
    """The rows in each file that has changed since the last finished run, or None if damaged."""
    recorded = _recorded(folder)
    touched = [name for name, mark in _list_files(folder).items() if recorded.get(name) != mark]

    def count_rows(name: str) -> int | None:
        content = folder.read(name)  # Trouble in fetching it is no damage.
        try:
            return sum(map(len, parse_parquet(content).iter_batches(use_threads=False)))
        except (OSError, ValueError, pa.ArrowException):
            return None

    with ThreadPoolExecutor(4) as pool:
        return dict(zip(touched, pool.map(count_rows, touched), strict=True))


def missing_files(folder: Folder) -> set[str]:
    """Those that the last finished run left, and that are gone."""
    return _recorded(folder).keys() - _list_files(folder).keys()


def check_tables(folder: Folder, run_file: RunFile) -> None:
    """Raise a `FolderError` unless a finished run's tables have all their files and rows."""
    found = _sizes(_list_files(folder))
    if found and found == _sizes(_recorded(folder)):
        return
    for table in run_file.tables:
        names = [name for name in found if name.startswith(f"{table}/")]
        if not names:
            raise FolderError(f"{folder} has lost its {table}; run the same command again")
        with ThreadPoolExecutor() as pool:
            rows = sum(pool.map(lambda name: _stated_rows(folder, name), names))
        if rows != (wanted := run_file.counts.get(table, rows)):
            hint = "" if table != WINDOWS or rows < wanted else "remove the files added to it, or "
            raise FolderError(
                f"{folder}/{table} has {rows:,} rows, and its run wrote {wanted:,}; "
                f"{hint}run the same command again to mend it"
            )


def unreadable(folder: Folder, name: str, error: Exception) -> FolderError:
    return FolderError(
        f"cannot read {folder}/{name}: {str(error).rstrip('.')}. "
        "If it is damaged, delete it and run the same command again"
    )


def _stated_rows(folder: Folder, name: str) -> int:
    try:
        return int(folder.read_footer(name).num_rows)
    except (OSError, ValueError) as error:
        raise unreadable(folder, name, error) from None


def _list_files(folder: Folder) -> Inventory:
    return {
        f"{home}/{name}": mark
        for home in (*TABLES, HELD)
        for name, mark in folder.sizes_and_marks(home).items()
        if is_table_file(name)
    }


def _recorded(folder: Folder) -> Inventory:
    try:
        listed = json.loads(folder.read(_INVENTORY))
        return {name: (size, mark) for name, (size, mark) in listed.items()}
    except (FileNotFoundError, ValueError):
        return {}


def _sizes(files: Mapping[str, tuple[int, object]]) -> dict[str, int]:
    return {name: size for name, (size, _) in files.items()}
