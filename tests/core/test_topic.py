import pytest
from hypothesis import given
from hypothesis import strategies as st

from ugcmill.core.text.topic import Topic


@pytest.mark.parametrize(
    ("query", "text", "lang", "matches"),
    [
        ("battery life", "The LIFE of these batteries", "en", True),
        ("battery life", "My battery died", "en", False),
        ("car", "my card", "en", False),
        ("car", "two cars", "en", True),
        ('"battery life"', "life of a battery", "en", False),
        ('"battery life"', "battery-life", "en", True),
        ("how long does the battery last", "battery lasted long", "en", True),
        ("iPhone 15", "my iphone15", "en", True),
        ("iPhone 15", "my iPhone for 150 euros", "en", False),
        ("Akku", "Die Ersatzakkulaufzeit", "de", True),
        ("Ladegerät", "LADEGERAT", "de", True),
        ("bosch OR shimano motor -ebay site:a.example", "shimano motors", "en", True),
        ("bosch OR shimano motor", "my Bosch drill", "en", True),
        ("battery -phone", "the battery of my phone", "en", False),
        ("battery NOT phone", "the battery of my bike", "en", True),
        ("(bike OR scooter) batter*", "scooter batteries", "en", True),
        ("battery NEAR/1 dead", "battery is dead", "en", True),
        ("battery NEAR/1 dead", "battery is fine but the motor is dead", "en", False),
        ('15" laptop (cheap', "a cheap 15 inch laptop", "en", True),
        ("salt - pepper", "pepper and salt", "en", True),
        ("C++", "I write C", "en", False),
        ("电池", "这个电池很好", "zh", True),
    ],
)
def test_matching(query, text, lang, matches):
    assert Topic([query]).matches(text, lang) is matches


@given(st.lists(st.text("abcäé1电", min_size=1, max_size=8), min_size=1, max_size=4))
def test_a_query_matches_itself(words):
    assert Topic([" ".join(words)]).matches(f"so, {' '.join(words)}!")
