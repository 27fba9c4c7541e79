"""Which groups `report --by` sets side by side."""

from tests.review_support import corpus_of, usual
from ugcmill.report import comparison


def test_of_a_tags_many_values_the_commonest_are_compared(tmp_path, monkeypatch):
    monkeypatch.setattr(comparison, "MAX_GROUPS", 2)
    corpus = corpus_of(tmp_path / "corpus", usual())
    for value, words in {"a": "cord", "y": "cord OR handle", "z": "lid"}.items():
        corpus.tag(f"part={value}", search=words)
    corpus.tag("part=a", search="cord", rating=(1, 2))
    found = corpus.report(by="part").comparison
    assert ([group.name for group in found.groups], found.more_groups) == (["y", "z"], 1)
