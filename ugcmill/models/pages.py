"""Filling the templates of this package's pages."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined


def render(template: str, **values: Any) -> str:
    """Give a page that needs no other file."""
    loader = PackageLoader("ugcmill.models")
    templates = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    return templates.get_template(template).render(values)
