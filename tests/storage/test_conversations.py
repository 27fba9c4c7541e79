from hypothesis import given
from hypothesis import strategies as st

from ugcmill.core.identity.order import nested


@given(st.dictionaries(*[st.sampled_from("abcdefgh")] * 2))
def test_nesting_shows_each_post_once_and_under_its_parent(parents):
    places = list(nested(parents))
    assert sorted(place.id for place in places) == sorted(parents)
    path = []
    for id_, depth in places:
        path[depth:] = [id_]
        assert depth == 0 or path[depth - 1] == parents[id_]
