"""The owner's browser, without a browser."""

from ugcmill.corpus import Corpus
from ugcmill.web.app import create_app
from ugcmill.web.guards import Access


def owner(corpus):
    client = create_app(
        Corpus(corpus.folder, _held=corpus), Access("secret", "http://localhost")
    ).test_client()
    client.get("/?token=secret")
    return client
