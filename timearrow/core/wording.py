"""Phrases that the messages of several packages share."""

import re
from collections.abc import Sequence
from posixpath import basename


def listing(names: Sequence[object], most: int = 8) -> str:
    """The first few names, for a message."""
    shown = ", ".join(map(repr, map(str, names[:most])))
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def count_of(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"


def first_and_more(sources: list[str]) -> str:
    return basename(sources[0]) + (f" and {len(sources) - 1:,} more" if sources[1:] else "")


def without_secrets(text: str) -> str:
    """The text with the passwords and query strings of its URLs left out."""
    text = re.sub(r"(?<=://)[^/\s]*@", "", text)
    return re.sub(r"(://[^\s?]+)\?[^\s'\"]*=[^\s'\"]*", r"\1", text)
