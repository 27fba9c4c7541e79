"""What a report may not quote."""

from ugcmill.report.quotes import is_presentable


def test_a_themes_own_words_excuse_neither_prejudice_nor_swearing():
    assert not is_presentable("It was full of loud Russians.", "en", ["russian"])
    assert not is_presentable("The lid is shit.", "en", ["lid", "shit"])
    assert is_presentable("A cockroach on the buffet!", "en", ["cockroach"])


def test_abuse_is_found_in_the_language_of_the_post():
    assert not is_presentable("Ces abrutis ont perdu ma valise.", "fr")
    assert is_presentable("Le couvercle ferme mal.", "fr")
