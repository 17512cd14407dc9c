"""The largest inputs that are read."""

from timearrow.core.errors import InputError

MAX_COLUMNS = 100_000
MAX_LINE_CHARACTERS = 32 * 2**20
MAX_LOADED_BYTES = 2**30  # formats that can only be loaded whole, once unpacked
MAX_JSON_CHARACTERS = 2**27  # parsed, it takes some ten times as many bytes
# A compressed file may unpack to this many times its size, or else to the least allowance.
MAX_UNPACKING_RATIO = 200
LEAST_ALLOWANCE_BYTES = 64 * 2**20


def check_columns(count: int) -> None:
    if count > MAX_COLUMNS:
        raise InputError(
            f"the table has {count:,} columns, and the limit is {MAX_COLUMNS:,}; "
            "save it as a long table or as NPY"
        )


def check_loaded(size: int) -> None:
    if size > MAX_LOADED_BYTES:
        raise InputError(
            f"it unpacks to {size / 2**30:.1f} GiB, and the limit for its format is "
            f"{MAX_LOADED_BYTES / 2**30:g} GiB; save it as Parquet or NPY, which have no limit"
        )


def check_unpacked(size: int, packed: int) -> None:
    if size > max(MAX_UNPACKING_RATIO * packed, LEAST_ALLOWANCE_BYTES):
        raise InputError(
            f"it unpacks to more than the limit of {MAX_UNPACKING_RATIO} times its size; "
            "if that is right, unpack it first"
        )
