"""The filters in a page's address. They have the names of the commands' options."""

from collections.abc import Iterator, Mapping
from typing import Any

from flask import request, url_for
from werkzeug.datastructures import MultiDict

from ugcmill.core.formatting import shell_word
from ugcmill.core.query import FILTERS

_BY_OPTION = {spec.option: spec for spec in FILTERS.values()}


def chosen() -> "MultiDict[str, str]":
    """Give the filters that have a value. A form also sends its empty fields."""
    found: MultiDict[str, str] = MultiDict()
    for option, spec in _BY_OPTION.items():
        values = [*dict.fromkeys(filter(None, map(str.strip, request.args.getlist(option))))]
        found.update([(option, v) for v in (values if spec.shape == "many" else values[-1:])])
    return found


def filters() -> dict[str, Any]:
    """Give them as keywords for `Corpus`."""
    given = chosen()
    return {
        name: {"switch": True, "many": given.getlist(spec.option)}.get(spec.shape, value)
        for name, spec in FILTERS.items()
        if (value := given.get(spec.option))
    }


def url_fields(selection: Mapping[str, Any]) -> dict[str, Any]:
    """Write keywords for `Corpus` as the fields of an address."""
    given = ((name, value) for name, value in selection.items() if value not in (None, False))
    return {FILTERS[name].option: 1 if value is True else value for name, value in given}


def as_options() -> Iterator[str]:
    """Give them as they are typed in a command."""
    for option, value in chosen().items(multi=True):
        is_switch = _BY_OPTION[option].shape == "switch"
        yield f"--{option}" if is_switch else f"--{option} {shell_word(value)}"


def navigation(*kept: str, endpoint: str = ".index") -> dict[str, Any]:
    """Give templates the filters, and links that change them but keep the `kept` fields."""
    given = chosen()

    def here(endpoint: str = endpoint, **changes: Any) -> str:
        values: dict[str, Any] = given.to_dict(flat=False)
        values |= {name: request.args.get(name) for name in kept}
        return url_for(endpoint, **values | changes)

    def toggled(option: str, value: str) -> str:
        values = given.getlist(option)
        others = [one for one in values if one != value and _BY_OPTION[option].shape == "many"]
        changes: dict[str, Any] = {option: others if value in values else [*others, value]}
        return here(**changes)

    return {"chosen": given, "here": here, "toggled": toggled}
