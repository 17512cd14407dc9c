"""Text in a file: its encoding, and lines of bounded length."""

import io
import string
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, TextIO, cast

from chardet import detect

from timearrow.core.errors import InputError
from timearrow.io.files import File
from timearrow.io.formats.unpack import open_unpacked
from timearrow.io.limits import MAX_LINE_CHARACTERS

# Mostly digits give a detector little to go on, so it chooses among what spreadsheets write.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
_SAMPLE_BYTES = 200_000
_PLAIN = string.printable.encode()
_detect = partial(detect, include_encodings=_ENCODINGS, empty_input_encoding="utf-8")


@contextmanager
def open_text(file: File, encoding: str | None) -> Iterator[TextIO]:
    with open_unpacked(file) as raw, io.BufferedReader(cast(Any, raw), _SAMPLE_BYTES) as stream:
        # The sample ends with its last byte that tells encodings apart, so it may be empty.
        sample = stream.peek().rstrip(_PLAIN)
        encoding = encoding or _detect(sample)["encoding"]
        if not encoding:
            raise InputError("it is not text in a known encoding; if it is text, set --encoding")
        try:
            yield io.TextIOWrapper(stream, encoding)
        except UnicodeError as error:
            raise InputError(f"it is not all {encoding} text ({error}); set --encoding") from None


def read_line(stream: TextIO) -> str:
    line = stream.readline(MAX_LINE_CHARACTERS)
    if len(line) == MAX_LINE_CHARACTERS:
        raise InputError(f"a line is longer than the limit of {MAX_LINE_CHARACTERS:,} characters")
    return line
