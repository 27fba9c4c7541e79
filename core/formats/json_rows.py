"""Reading JSON and JSONL as rows."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ugcmill.core.errors import UgcmillError
from ugcmill.core.formats.cells import cell_text, column_key
from ugcmill.core.formats.rows import MAX_RECORD, Row, checked_row
from ugcmill.core.formats.streams import CHUNK, InputFile

_LISTS = ("reviews", "data", "comments", "posts", "items", "results")  # in an API's response
_REMARK = r"(?:```|//)[^\n]*+"  # between JSON objects: a fence of Markdown, or a comment


def is_json(file: InputFile) -> bool:
    """Tell whether a file starts with a JSON object, or an array of them."""
    return bool(re.match(rf"(?:\s|{_REMARK})*+(?:\[\s*)?\{{", file.head))


def json_rows(file: InputFile, wanted: list[list[str]]) -> Iterator[Row]:
    """Read a row for each object, or for each item of an API's saved response."""
    unwrapped = 0
    for number, record in _json_objects(file):
        numbered: Iterable[tuple[int, Any]] = [(number, record)]
        if items := _items_in(record, wanted):
            numbered = enumerate(items, unwrapped + 1)
            unwrapped += len(items)
        for place, item in numbered:
            row = checked_row(
                file, place, {column_key(name): cell_text(v) for name, v in item.items()}
            )
            if any(row.cells.values()):
                yield row


def _json_objects(file: InputFile) -> Iterator[tuple[int, dict[str, Any]]]:
    """The objects with their lines, be they one to a line, indented or in one array."""
    is_array, last = file.head.lstrip().startswith("["), file.tail.rstrip(",` \t\r\n")[-1:]
    if last != "]" if is_array else last != "}" and file.size > CHUNK:
        raise file.cut_short("a record")  # at once, and not after millions of good ones
    decode, opening = json.JSONDecoder(strict=False).raw_decode, re.compile(r"[^\s,\[\]]")
    remark = re.compile(_REMARK)
    with file.text() as stream:
        text, number, counted, end = "", 1, 0, 0
        while True:
            found = opening.search(text, end)
            start = found.start() if found else len(text)
            number, counted = number + text.count("\n", counted, start), start
            if (skipped := remark.match(text, start)) and skipped.end() < len(text):
                end = skipped.end()
                continue
            try:
                record, end = decode(text, start)
            except (ValueError, RecursionError) as error:
                rest = text[start:]
                if len(rest) < MAX_RECORD and (more := stream.read(max(CHUNK, len(rest)))):
                    text, counted, end = rest + more, 0, 0
                    continue
                if not found or skipped:
                    return
                raise _invalid(file, number, _problem(error, text, start, number)) from None
            if not isinstance(record, dict):
                raise _invalid(file, number, "it is no object")
            yield number, record


def _problem(error: Exception, text: str, start: int, line: int) -> str:
    """Say why the object that begins at `start`, on that line, could not be decoded."""
    if not isinstance(error, json.JSONDecodeError):
        return "it is nested too deeply, or has a number of thousands of digits"
    if len(text) - start >= MAX_RECORD:
        return f"it is damaged, or has over {MAX_RECORD:,} characters"
    line += text.count("\n", start, error.pos)
    rest = " ".join(text[error.pos : error.pos + 30].split())
    if not rest or error.msg.startswith("Unterminated"):
        return "it is cut short"
    return f"{error.msg.removesuffix(' at').lower()} in line {line}, at: {rest}"


def _invalid(file: InputFile, number: int, problem: str) -> UgcmillError:
    return UgcmillError(
        f"{file.path}, row {number}: this is not valid JSONL ({problem}). "
        'Write one object a line: {"text": "..."}'
    )


def _items_in(record: dict[str, Any], wanted: list[list[str]]) -> list[dict[str, Any]]:
    """The rows, where an object is an API's saved response and no row itself."""
    items = next((record[name] for name in _LISTS if isinstance(record.get(name), list)), None)
    if not items or not all(isinstance(item, dict) for item in items):
        return []
    keys = set(map(column_key, record))
    if any(keys.issuperset(names) for names in wanted):
        return []
    try:
        included = {(item["type"], item["id"]): item for item in record.get("included") or ()}
        return [_flat_resource(item, included) for item in items]
    except (TypeError, KeyError, AttributeError):
        return list(items)


def _flat_resource(item: Any, included: Mapping[tuple[str, str], Any]) -> dict[str, Any]:
    """A JSON:API resource as one object, with the attributes of those that it relates to."""
    flat = {"id": item["id"], **item["attributes"]}
    for name, relation in (item.get("relationships") or {}).items():
        if isinstance(other := relation.get("data"), dict):
            flat[name] = included.get((other["type"], other["id"]), {}).get("attributes")
    return flat
