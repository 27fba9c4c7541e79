"""A page that shows what was extracted from another, and why."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from jinja2 import Environment, StrictUndefined, Template

from ugcmill.core.records import Block
from ugcmill.crawler.extract.document import Document

MAX_INDENT = 6


class _Row(NamedTuple):
    block: Block
    number: int
    parent_number: int | None
    indent: int
    lines: list[tuple[str, bool]]  # each with whether it is quoted


def explain(document: Document, blocks: Sequence[Block]) -> str:
    """Show blocks as HTML with no script and nothing to load. Crawled text stays text."""
    title = next((block.title for block in blocks if block.title), None)
    return _template().render(
        url=document.url,
        title=title or document.title or "Untitled page",
        rows=list(_rows(blocks)),
        kinds=Counter(block.kind for block in blocks),
        labels=Counter(block.label for block in blocks if block.label),
        finders=Counter(block.found_by for block in blocks if block.found_by),
    )


@cache
def _template() -> Template:
    environment = Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=StrictUndefined
    )
    return environment.from_string(files(__package__).joinpath("explain.html").read_text("utf-8"))


def _rows(blocks: Sequence[Block]) -> Iterator[_Row]:
    numbers = {block.id: number for number, block in enumerate(blocks, 1)}
    depths: dict[str | None, int] = {}
    for number, block in enumerate(blocks, 1):
        depths[block.id] = depth = depths.get(block.parent_id, -1) + 1
        own = set(block.own_text.split("\n"))
        lines = [(line, line not in own) for line in block.text.split("\n") if line]
        yield _Row(block, number, numbers.get(block.parent_id or ""), min(depth, MAX_INDENT), lines)
