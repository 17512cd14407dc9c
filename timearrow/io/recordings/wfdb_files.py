"""The files that make up a WFDB record. They are listed without the `wfdb` package."""

from posixpath import dirname

from timearrow.io.files import File

# The annotation files that PhysioNet's databases use most: reference labels, apnoea, sleep
# stages, arrhythmias and detected beats.
ANNOTATORS = ("atr", "apn", "st", "ari", "qrs", "ecg")
_HEADER_BYTES = 2**22


def record_files(header: File) -> list[File]:
    """The signal files and segments that a header names, and the annotation files it may have.

    Nothing is said about whether they exist.
    """
    has_segments, files = _named_in(header)
    if has_segments:
        present = [segment for segment in files if segment.fs.isfile(segment.path)]
        files += [signals for segment in present for signals in _named_in(segment)[1]]
    stem = header.path.rpartition(".")[0]
    return files + [File(header.fs, f"{stem}.{annotator}") for annotator in ANNOTATORS]


def _named_in(header: File) -> tuple[bool, list[File]]:
    """Whether the record is in segments, and then their headers, or else its signal files."""
    with header.open() as stream:
        lines = [line.split() for line in stream.read(_HEADER_BYTES).decode("latin-1").splitlines()]
    names = [words[0] for words in lines if words and not words[0].startswith("#")]
    has_segments = bool(names) and "/" in names[0]
    suffix, folder = ".hea" if has_segments else "", dirname(header.path)
    stored = [name for name in dict.fromkeys(names[1:]) if name != "~"]  # ~ stands for a gap
    return has_segments, [File(header.fs, f"{folder}/{name}{suffix}") for name in stored]
