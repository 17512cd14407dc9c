"""The largest inputs that are read."""

from timearrow.errors import InputError

MAX_COLUMNS = 100_000
MAX_LINE_CHARACTERS = 32 * 2**20
MAX_STREAMED_BYTES = 64 * 2**30  # compressed text, once unpacked
MAX_LOADED_BYTES = 2**30  # formats that can only be loaded whole, once unpacked


def check_columns(count: int) -> None:
    if count > MAX_COLUMNS:
        raise InputError(
            f"the table has {count:,} columns, and the limit is {MAX_COLUMNS:,}; "
            "save it as a long table or as NPY"
        )


def check_unpacked(size: int, limit: int = MAX_LOADED_BYTES) -> None:
    if size > limit:
        raise InputError(
            f"it unpacks to {size / 2**30:.1f} GiB or more, and the limit for its format is "
            f"{limit / 2**30:g} GiB; save it as Parquet or NPY, which have no limit"
        )
