"""The TOML files that users write by hand: codebooks, and rules for causes."""

from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from ugcmill.core.errors import UgcmillError
from ugcmill.core.formats.table_parsers import decode

MAX_BYTES = 250_000


def read_source(path: Path) -> str:
    """The text of a file, in whatever encoding an editor saved it."""
    if not path.is_file():
        raise UgcmillError(f"There is no file {path}. Check the name.")
    if path.stat().st_size > MAX_BYTES:
        raise UgcmillError(
            f"{path} is over {MAX_BYTES // 1000} kB, the limit. Is it the right file?"
        )
    try:
        return decode(path, path.read_bytes()).replace("\r\n", "\n").replace("\r", "\n")
    except UgcmillError:
        raise UgcmillError(f"{path} is not a text file. Write it in TOML.") from None


def parse_toml(source: str, name: str | Path) -> dict[str, Any]:
    try:
        return tomlkit.parse(source).unwrap()  # unlike tomllib, it limits the depth of keys
    except (TOMLKitError, RecursionError) as error:
        raise UgcmillError(f"{name} is not valid TOML: {' '.join(str(error).split())}") from None
