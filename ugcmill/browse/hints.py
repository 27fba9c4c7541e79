"""What a search may have meant."""

from collections import Counter
from collections.abc import Iterator

from ugcmill.core.privacy.mask import Mask
from ugcmill.core.query import Query
from ugcmill.core.stored_block import all_masked
from ugcmill.core.text.expressions import (
    AnyOf,
    Phrase,
    parse_expression,
    wanted_phrases,
)
from ugcmill.core.text.index_terms import index_terms
from ugcmill.core.text.inflections import inflected, near_misses
from ugcmill.core.text.tokens import fold
from ugcmill.storage.database import Connection
from ugcmill.storage.posts.fulltext import some_matching
from ugcmill.storage.posts.read import blocks_by_number

CHECKED = 5  # words of one expression
READ = 30  # posts, for the likeliest spelling
LETTERS = range(4, 25)


def search_hints(connection: Connection, selection: Query, mask: Mask | None) -> Iterator[str]:
    """Point out an operator in lower case, and a word that no post has but for one letter."""
    if not selection.search:
        return
    parsed = parse_expression(selection.search)
    bare = [
        p.text for p in wanted_phrases(parsed) if not (p.quoted or p.prefix) and p.text.isalpha()
    ]
    for word in dict.fromkeys(bare):
        if word.lower() in ("or", "not", "and") and len(wanted_phrases(parsed)) > 1:
            yield f'"{word}" was searched as a word. For the operator, write {word.upper()}.'
    for word in [word for word in dict.fromkeys(bare) if len(word) in LETTERS][:CHECKED]:
        forms = AnyOf(
            (Phrase(word), *(inflected(Phrase(word), lang) for lang in selection.inflect))
        )
        if not some_matching(connection, forms, 1):
            guess = _likeliest(connection, near_misses(fold(word)), mask)
            yield f'No post has "{word}".' + (f' Did you mean "{guess}"?' if guess else "")


def _likeliest(connection: Connection, spellings: set[str], mask: Mask | None) -> str | None:
    """Choose the commonest of some spellings. It reads masked texts, so it suggests no name."""
    numbers = some_matching(connection, AnyOf(tuple(map(Phrase, sorted(spellings)))), READ)
    blocks = all_masked(blocks_by_number(connection, numbers).values(), mask)
    counts = Counter(t for block in blocks for t in index_terms(block.own_text) if t in spellings)
    return max(counts, key=counts.__getitem__, default=None)
