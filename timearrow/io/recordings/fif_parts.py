"""FIF files are limited to 2 GB, so a longer recording is split. Each part names the next."""

import re
import struct
from posixpath import basename

from timearrow.io.files import File

# A tag's header is its kind, its type, the size of its data and where the next tag is.
_NEXT_FILE = struct.pack(">5i", 115, 3, 4, 0, 2)  # FIFF_REF_ROLE, FIFFV_ROLE_NEXT_FILE
_FILE_NAME = struct.pack(">2i", 118, 10)  # FIFF_REF_FILE_NAME, a string
_HEADER_BYTES = 16
# The reference follows the data. Only a directory of the tags, of 16 bytes each, can follow it.
_TAIL_BYTES = 2**19

LATER_PART = re.compile(r".*(-[1-9]|_split-\d+_.*)\.fif")


def usual_next_name(name: str) -> str:
    """rest.fif is followed by rest-1.fif, and BIDS' split-01 by split-02."""
    if part := re.fullmatch(r"(.*_split-)(\d+)(_.*)", name):
        return f"{part[1]}{int(part[2]) + 1:02}{part[3]}"
    stem = name.removesuffix(".fif")
    if part := re.fullmatch(r"(.*)-([1-9]\d?)", stem):
        return f"{part[1]}-{int(part[2]) + 1}.fif"
    return f"{stem}-1.fif"


def next_part_name(file: File) -> str | None:
    """The name of the file in which the recording goes on, if it does."""
    size = file.size()
    tail = file.fs.cat_file(file.path, max(size - _TAIL_BYTES, 0), size)
    _, is_split, reference = tail.rpartition(_NEXT_FILE)
    if not is_split:
        return None
    # Older acquisition software gives only the next part's number.
    if (at := reference.find(_FILE_NAME, 0, 128)) < 0:
        return usual_next_name(file.name)
    length = int.from_bytes(reference[at + 8 : at + 12])
    return basename(reference[at + _HEADER_BYTES :][:length].decode("latin-1"))
