"""The posts that people have tagged, as training rows."""

import heapq
from collections import Counter

from ugcmill.annotate.datasets.rows import Rows
from ugcmill.annotate.gold.sampling import seeded_random
from ugcmill.classify.datasets.examples import Item
from ugcmill.core.batches import batched
from ugcmill.core.errors import UgcmillError
from ugcmill.core.gold import LABEL_SEPARATOR, NO_LABEL
from ugcmill.core.query import Query
from ugcmill.core.stored_block import StoredBlock
from ugcmill.core.tags import YES
from ugcmill.storage.gold.pool import pool_blocks
from ugcmill.storage.gold.sets import reserved_threads
from ugcmill.storage.posts.read import blocks_by_id, blocks_by_number
from ugcmill.storage.store import Store
from ugcmill.storage.tags import peoples_values

MIN_EXAMPLES = 5
MAX_EXAMPLES = 20_000  # a random part of more teaches as much
OTHERS_PER_EXAMPLE, MIN_OTHERS, MAX_OTHERS = 3, 300, 3000
_BATCH = 500


def tagged_rows(corpus: Store, name: str) -> tuple[Rows, list[str]]:
    """Read the examples of a tag, with notes. Threads of a gold set's test part stay out."""
    with corpus.database.read() as connection:
        reserved, given = reserved_threads(connection), peoples_values(connection, name)
        numbers = heapq.nsmallest(MAX_EXAMPLES, given, lambda n: seeded_random(0, name, str(n)))
        items = [
            _item(block, LABEL_SEPARATOR.join(given[number]) or NO_LABEL)
            for batch in batched(numbers, _BATCH)
            for number, block in blocks_by_number(connection, batch).items()
            if block.train_ok and block.thread_id not in reserved
        ]
        labels, notes = Counter(item.label for item in items), []
        if len(items) - labels[NO_LABEL] < MIN_EXAMPLES:
            raise UgcmillError(
                f'The tag "{name}" is on {len(items) - labels[NO_LABEL]} posts that may be trained '
                f"on. Give it to at least {MIN_EXAMPLES}; about 50 work well."
            )
        # Corrections alone are no picture of the posts that lack the tag.
        other = "no" if YES in labels else "other"
        if len(labels.keys() - {other}) == 1 and labels[other] < MIN_OTHERS / 10:
            tagged = {item.id for item in items}
            pool = (b for b in pool_blocks(connection, Query()) if b.thread_id not in reserved)
            wanted = min(max(OTHERS_PER_EXAMPLE * len(items), MIN_OTHERS), MAX_OTHERS)
            untagged = (block.id for block in pool if block.text and block.id not in tagged)
            ids = heapq.nsmallest(wanted, untagged, lambda id_: seeded_random(0, name, id_))
            others = [
                _item(block, other) for block in blocks_by_id(connection, ids) if block.train_ok
            ]
            items += others
            notes.append(
                f"For want of other examples, {len(others):,} random posts stood in for "
                f'"{other}". Tag its mistakes {name}={other}, and learn again.'
            )
    multiple = any(len(values) > 1 for values in given.values())
    return Rows(f"the tag {name}", items, "thread_id", name, multiple), notes


def _item(block: StoredBlock, label: str) -> Item:
    where, cells = f"block {block.id}", {"lang": block.lang or ""}
    return Item(block.id, block.own_text, label, block.thread_id, where, cells)
