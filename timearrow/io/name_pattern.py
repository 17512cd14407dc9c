"""`--name-pattern`: a glob in which `{subject}` and the like stand for parts of a path."""

import os
import re
from functools import cache

FIELD = re.compile(r"\{([^\W\d]\w*)\}")
_TOKEN = re.compile(r"\{[^{}]*\}|\*\*/|.", re.DOTALL)
_WILDCARDS = {"**/": "(?:[^/]+/)*", "*": "[^/]*", "?": "[^/]", os.sep: "/"}
_SHORT_NAMES = {"sub": "subject", "ses": "session"}


@cache
def compile_pattern(pattern: str) -> re.Pattern[str]:
    """Raises `ValueError` if the pattern is malformed."""
    parts, names = [], set[str]()
    for token in _TOKEN.findall(pattern.removeprefix("./").lstrip("/")):
        if field := FIELD.fullmatch(token):
            name = _SHORT_NAMES.get(field[1], field[1])
            parts.append(f"(?P={name})" if name in names else f"(?P<{name}>[^/]+?)")
            names.add(name)
        elif token[0] in "{}":
            raise ValueError("braces must hold one word, as in {subject}")
        else:
            parts.append(_WILDCARDS.get(token) or re.escape(token))
    if not names:
        raise ValueError("name at least one part of the path, as in {subject}/*.csv")
    suffix = "" if "." in pattern.rpartition("/")[2] else r"(?:\.[A-Za-z]\w*)*"
    return re.compile(rf"(?:^|/){''.join(parts)}{suffix}$")


def match_path(pattern: str, path: str) -> dict[str, str] | None:
    """What the pattern's fields stand for at the end of the path, if it fits."""
    match = compile_pattern(pattern).search(path)
    return match.groupdict() if match else None
