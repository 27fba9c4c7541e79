"""The TOML files that users write by hand."""

import re
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from ugcmill.core.errors import UgcmillError
from ugcmill.core.formats.decoding import decode

MAX_BYTES = 250_000
BACKSLASH_ADVICE = "write / in place of \\ in a path, or put the text in 'single quotes'"
# By what the faulty line shows, for mistakes that the parser's message does not explain.
_ADVICE = {
    r"^\s*```": "remove the lines with ```",
    r"[=\[,]\s*[“”„‘’]|=\s*\"[^\"]*[“”]\W*$": 'use straight quotes ("), not curly ones',
    r'"[^"]*\\': BACKSLASH_ADVICE,
    r"=\s*(?:True|False|TRUE|FALSE)\s*$": "write true and false in lower case",
    r"=\s*\d+,\d+\s*$": "write a number with a point, such as 2.5",
    r"=[\s\[]*+(?!true|false)[^\W\d]": 'put text in "quotes"',
}


def read_source(path: Path) -> str:
    """Read a TOML file, in whatever encoding an editor saved it."""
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


def parse_document(source: str, name: str | Path) -> tomlkit.TOMLDocument:
    """Parse TOML with its comments, also as it is pasted from a web page or a word processor."""
    source = re.sub("\r(?!\n)", "\n", source).replace("\xa0", " ")
    try:  # unlike tomllib, tomlkit limits the depth of keys
        return tomlkit.parse(source)
    except (TOMLKitError, RecursionError) as error:
        number = getattr(error, "line", 0)
        line = "".join(source.splitlines()[number - 1 : number])[:500]
        advice = next((f"; {fix}" for sign, fix in _ADVICE.items() if re.search(sign, line)), "")
        problem = " ".join(str(error).split())
        raise UgcmillError(f"{name} is not valid TOML: {problem}{advice}") from None


def parse_toml(source: str, name: str | Path) -> dict[str, Any]:
    """Parse TOML into plain values."""
    return parse_document(source, name).unwrap()
