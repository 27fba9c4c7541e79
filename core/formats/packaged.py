"""The data files that ship beside the code."""

import tomllib
from importlib.resources import files
from typing import Any


def packaged_toml(package: str, name: str) -> dict[str, Any]:
    """Read a TOML file of one of our packages."""
    return tomllib.loads((files(package) / name).read_text(encoding="utf-8"))
