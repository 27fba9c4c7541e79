from unittest.mock import Mock

import pytest
from langdetect import PROFILES_DIRECTORY, DetectorFactory
from py3langid.langid import MODEL_FILE, LanguageIdentifier

from ugcmill.core.text import language_identifiers as identifiers

TEXTS = ["Der Akku hält nicht", "molto comodo", "最悪でした", "Спасибо", "ok", " "]


@pytest.fixture(scope="module")
def rankings():
    own = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    return [own.rank(text) for text in TEXTS]


def ranked_with_cache_in(folder, monkeypatch):
    monkeypatch.setattr(identifiers, "user_cache_path", lambda _: folder)
    return list(map(identifiers.py3langid_identifier.__wrapped__().rank, TEXTS))


def test_the_cached_model_answers_as_py3langids_own(tmp_path, monkeypatch, rankings):
    assert ranked_with_cache_in(tmp_path, monkeypatch) == rankings
    monkeypatch.delattr(identifiers, "_unpacked_model")
    assert ranked_with_cache_in(tmp_path, monkeypatch) == rankings


def test_a_cache_that_was_cut_off_is_written_again(tmp_path, monkeypatch, rankings):
    ranked_with_cache_in(tmp_path, monkeypatch)
    [cached] = tmp_path.glob("*.npy")
    size = cached.stat().st_size
    with cached.open("r+b") as file:
        file.truncate(size // 2)
    assert ranked_with_cache_in(tmp_path, monkeypatch) == rankings
    assert cached.stat().st_size == size


def test_languages_are_identified_where_no_cache_can_be_written(tmp_path, monkeypatch, rankings):
    (tmp_path / "file").touch()
    assert ranked_with_cache_in(tmp_path / "file" / "cache", monkeypatch) == rankings


def test_languages_are_identified_without_a_home_folder(monkeypatch, rankings):
    monkeypatch.setattr(identifiers, "user_cache_path", Mock(side_effect=RuntimeError))
    assert identifiers.py3langid_identifier.__wrapped__().rank(TEXTS[0]) == rankings[0]


def test_langdetect_has_the_shares_that_its_own_loader_gives():
    own, ours = DetectorFactory(), identifiers.langdetect_factory()
    own.load_profile(PROFILES_DIRECTORY)
    for ngram, shares in list(own.word_lang_prob_map.items())[::100]:
        assert ngram in ours.word_lang_prob_map
        expected = dict(zip(own.langlist, shares, strict=True))
        assert dict(zip(ours.langlist, ours.word_lang_prob_map[ngram], strict=True)) == expected
    assert "qqq" not in ours.word_lang_prob_map
