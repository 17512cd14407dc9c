"""Phrases that the messages of several packages share."""

from collections.abc import Sequence


def listing(names: Sequence[object], most: int = 8) -> str:
    """The first few names, for a message."""
    shown = ", ".join(map(repr, map(str, names[:most])))
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"
