"""The JSON file that holds a model. It is only numbers and names, so loading one runs no code."""

import json
from typing import Any

from pydantic import BaseModel, ConfigDict

from timearrow.core.errors import InputError
from timearrow.core.locations import Location, check_replaceable, locate, write_file
from timearrow.core.wording import without_secrets

FORMAT = "timearrow-model"
# Raise it whenever a recipe's features change, since stored weights would no longer fit them.
FORMAT_VERSION = 1
MAX_FILE_BYTES = 32 * 2**20

_BEGINNING = f'{{"format":"{FORMAT}"'.encode()


class Stored(BaseModel):
    """The base of everything that a model file holds."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class ModelFileError(InputError):
    """A model cannot be read from a file."""

    def __init__(self, message: str) -> None:
        super().__init__(without_secrets(message))


def write_fields(fields: dict[str, Any], digest: str, path: Location) -> None:
    header = {"format": FORMAT, "format_version": FORMAT_VERSION, "digest": digest}
    text = json.dumps(header | {"model": fields}, separators=(",", ":"))
    write_file(path, text.encode() + b"\n", _BEGINNING)


def check_destination(path: Location) -> None:
    """Refuse to replace anything but a model or an empty file."""
    check_replaceable(path, _BEGINNING)


def read_fields(path: Location) -> dict[str, Any]:
    try:
        filesystem, name = locate(path)
        with filesystem.open(name) as file:
            content = file.read(MAX_FILE_BYTES)
    except Exception as error:
        raise ModelFileError(f"cannot read the model {path}: {error}") from None
    try:
        fields = json.loads(content)
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict) or fields.get("format") != FORMAT:
        raise ModelFileError(f"{path} is damaged, or is not a model from `timearrow train`")
    if (version := fields.get("format_version")) != FORMAT_VERSION:
        raise ModelFileError(
            f"{path} has format_version {version!r}, and this timearrow reads {FORMAT_VERSION}; "
            "train the model again"
        )
    return fields
