"""The JSON file that holds a model. It is only numbers and names, so loading one runs no code."""

import json
import os
from typing import Any

import fsspec

from timearrow.core.errors import InputError
from timearrow.core.wording import without_secrets

FORMAT = "timearrow-model"
# Raise it whenever a recipe's features change, since stored weights would no longer fit them.
FORMAT_VERSION = 1
MAX_FILE_BYTES = 32 * 2**20

Location = str | os.PathLike[str]


class ModelFileError(InputError):
    """A model cannot be read from, or written to, a file."""

    def __init__(self, message: str) -> None:
        super().__init__(without_secrets(message))


def write_fields(fields: dict[str, Any], digest: str, path: Location) -> None:
    header = {"format": FORMAT, "format_version": FORMAT_VERSION, "digest": digest}
    text = json.dumps(header | {"model": fields}, separators=(",", ":"))
    check_destination(path)
    filesystem, name = fsspec.url_to_fs(os.fspath(path))
    try:
        filesystem.pipe_file(name, text.encode() + b"\n")
    except Exception as error:  # Each store's client has errors of its own.
        raise ModelFileError(f"cannot write {path}: {error}") from None


def check_destination(path: Location) -> None:
    """Make the file's folder, and refuse to replace anything but a model or an empty file."""
    try:
        filesystem, name = fsspec.url_to_fs(os.fspath(path))
        if filesystem.isdir(name):
            raise IsADirectoryError("it is a folder; name a file, such as model.json")
        if not filesystem.exists(name):
            filesystem.makedirs(name.rpartition("/")[0] or "/", exist_ok=True)
        elif filesystem.size(name) and FORMAT.encode() not in filesystem.cat_file(name, 0, 100):
            raise FileExistsError("it exists and is not a model, so it is left as it is")
    except Exception as error:
        raise ModelFileError(f"cannot write {path}: {error}") from None


def read_fields(path: Location) -> dict[str, Any]:
    try:
        filesystem, name = fsspec.url_to_fs(os.fspath(path))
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
