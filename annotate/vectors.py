"""The encoder's results for a corpus's posts: computed once, stored, and shared by analyses."""

from collections.abc import Sequence

from ugcmill.classify.features import encoder
from ugcmill.classify.features.encoder import Encoded
from ugcmill.core.annotations import Post
from ugcmill.core.batches import batched
from ugcmill.storage.encodings import read_encodings, save_encodings
from ugcmill.storage.store import Store

BATCH = 500  # posts


def uses_encoder(corpus: Store, *, download: bool = True) -> bool:
    """Say whether the corpus's analyses are to use the encoder, and prepare it if so."""
    return encoder.is_usable(corpus.settings, corpus.folder, download=download)


def encode_posts(corpus: Store, posts: Sequence[Post], *, save: bool = True) -> list[Encoded]:
    """Read the posts' stored results, and encode and store those that are missing.

    For a while afterwards, `encoder.encode` gives these results at no cost.
    """
    results: list[Encoded] = []
    for batch in batched(posts, BATCH):
        version = encoder.version()
        keys = [encoder.text_key(post.text) for post in batch]
        with corpus.database.read() as connection:
            stored = read_encodings(connection, set(keys), version)
        encoder.remember({key: Encoded(packed) for key, packed in stored.items()})
        encoded = encoder.encode([post.text for post in batch])
        new = {
            key: (post.number, result.packed)
            for post, key, result in zip(batch, keys, encoded, strict=True)
            if key not in stored and post.number is not None
        }
        if new and save:
            rows = {number: (key, packed) for key, (number, packed) in new.items()}
            with corpus.database.write() as connection:
                save_encodings(connection, rows, version)
        results += encoded
    return results
