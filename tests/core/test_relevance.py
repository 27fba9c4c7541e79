import json
import lzma

import pytest

from ugcmill.core.text.relevance import ON_TOPIC_FROM, PostText, thread_subjects, topic_scores
from ugcmill.core.text.topic import Topic

RENOVATION = (
    "We finally put in the new windows. "
    + "Then came plaster, paint and flooring. " * 20
    + "Another update soon."
)
LEAK = "My Zephra leaks from the lid after two weeks. Anyone else?"
ASIDE = "We tried several hotels along the coast last summer, " * 4 + "and one had a Zephra."


def score(query, title, opening, text, lang="en", *, review=False):
    topic = Topic([query])
    said = PostText(text, lang, text == opening, title if review else None)
    return topic_scores(topic, thread_subjects(topic, title, opening, lang), said).get(query, 0)


@pytest.mark.parametrize(
    ("query", "title", "opening", "text", "expected"),
    [
        ("windows update", "House Renovation Update #6", RENOVATION, RENOVATION, False),
        (
            "windows update",
            "House Renovation Update #6",
            RENOVATION,
            "The kitchen tiles look lovely against that oak.",
            False,
        ),
        ("Zephra", "Zephra kettle leaks", LEAK, "Thanks!", False),
        (
            "Zephra",
            "Zephra kettle leaks",
            LEAK,
            "Thank you so much everyone, great advice, really helpful.",
            False,
        ),
        ("Zephra", "Zephra kettle leaks", LEAK, "Same here, mine leaks from the handle.", True),
        ("Zephra", "Zephra kettle leaks", "Anyone?", "Anyone?", True),
        (
            "Zephra",
            "Help!",
            LEAK,
            "Mine drips from the hinge whenever the water boils, so I returned it.",
            True,
        ),
        ("Zephra", "Which kettle?", "Any ideas?", "Avoid Zephra.", True),
        (
            "Zephra",
            "Which kettle?",
            "Any ideas?",
            "I bought a Zephra in May. " + "It boils fast and pours well. " * 4,
            True,
        ),
        ("Zephra", "Holidays", "Where did you go?", ASIDE, False),
        ("Zephra", "Holidays", "Where did you go?", "See https://zephra.example/deals", False),
        ("Zephra battery", None, "", "I have a Zephra. The battery is dead.", True),
    ],
)
def test_a_post_is_on_topic_if_it_says_something_about_the_subject(
    query, title, opening, text, expected
):
    assert (score(query, title, opening, text) >= ON_TOPIC_FROM) is expected


def test_a_review_on_the_products_page_counts_without_naming_it():
    assert score("Zephra", "Zephra K2", "", "Great!", review=True) >= ON_TOPIC_FROM
    assert score("Zephra lid", "Zephra K2", "", "The lid sticks.", review=True) >= ON_TOPIC_FROM
    assert score("Zephra lid", "Zephra K2", "", "It boils fast.", review=True) < ON_TOPIC_FROM


def test_precision_and_recall_on_labelled_posts(shared):
    with lzma.open(shared / "data/opinions/on_topic.jsonl.xz") as lines:
        rows = list(map(json.loads, lines))
    chosen = [
        row["relevant"]
        for row in rows
        if score(
            row["query"],
            row["title"],
            row["opening"] or "",
            row["text"],
            row["lang"],
            review=row["kind"] == "review",
        )
        >= ON_TOPIC_FROM
    ]
    precision, recall = (
        sum(chosen) / len(chosen),
        sum(chosen) / sum(row["relevant"] for row in rows),
    )
    print(f"precision {precision:.3f}, recall {recall:.3f}")
    assert precision >= 0.7 and recall >= 0.8
