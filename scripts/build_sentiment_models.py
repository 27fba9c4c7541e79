"""Rebuild the shipped models `valence` and `valence-embeddings`, and measure them.

python -m scripts.build_sentiment_models ../shared/data
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import softmax

from scripts.sentiment_data import CREDITS, Example, further_examples, training_examples
from scripts.sentiment_quality import measurements
from ugcmill.classify.features import encoder
from ugcmill.classify.features.lexicon import word_lists
from ugcmill.classify.features.sentiment_terms import (
    AFTER_BUT,
    ASKED,
    NEGATED,
    SUPPOSED,
    sentiment_parts,
)
from ugcmill.classify.methods.sentiment import DAMPING, EncodedSentiment, TermSentiment, term_ids
from ugcmill.classify.model import Card, Floats, Model, Role, Source
from ugcmill.classify.model_file import SHIPPED, load_model, save_model

SMALL_LANGUAGES = ["de", "en"]
# Those in which it was measured. The encoder itself knows fifty.
LANGUAGES = ["ar", "de", "en", "es", "fr", "it", "ja", "nl", "pt", "ru", "zh"]
WEIGHTS = {
    "senti4sd": 2,
    "written": 2,
    "forum_posts": 5,
    "goemotions": 0.8,
    "joined": 0.4,
    "movie_reviews": 2,
}
COST = 1.2
KINDS = ("delight", "praise", "blame", "disgust")
# Listed as blame, which they are in a review. In advice and technical talk they are mostly not.
MATTER_OF_FACT = {
    "problem", "problems", "issue", "issues", "error", "errors", "bug", "bugs", "fail", "fails",
    "failed", "failing", "failure", "break", "breaks", "missing", "return", "returned", "returning",
    "instead", "wait", "skip", "empty", "basic", "average", "limited", "dead", "wrong", "incorrect",
    "warranty", "crash", "crashes", "fehler", "probleme", "warten",
}  # fmt: skip
EMOJI = {
    "delight": "😍🥰🤩❤♥💕💖💗💙💚💛💜😘🎉🥳🙌👏💯😻",
    "praise": "🙂😊☺😀😃😄😁😎😇🤗😋👍👌🙏💪✨⭐🌟",
    "blame": "🙁☹😞😔😟😕😢😭😩😫😣😖😓😥😒🙄😑💔🤦",
    "disgust": "😡😠🤬😤👎🤮🤢💩🖕👿",
}
MARKS = [mark + negated for mark in ("", ASKED, SUPPOSED, AFTER_BUT) for negated in ("", NEGATED)]
LIST_SCALE, PAIR_SCALE, MARK_SCALE = 2.0, 0.7, 0.6  # a smaller scale holds a weight closer to 0
HEAD_ROWS, HEAD_COST = {"goemotions": 6000, "written": 4000}, 3.0
# Added to the logits of negative, neutral and positive. The training data holds more opinions than
# real threads do, and a false complaint costs an analyst more than a missed one.
SMALL_SHIFT, SPAN_SHIFT = [0, 0.18, 0], [0, 1.0, 0]
MIXING, CALMING, SECOND_OPINION = 0.75, 1.2, 0.5


def regression(
    features: sparse.csr_array | Floats, examples: Sequence[Example], cost: float
) -> Floats:
    """Fit a softmax to labels that are shares. The last row of the result is the bias."""
    labels = np.array([each.label for each in examples])
    weights = np.array([[WEIGHTS.get(each.source, 1)] for each in examples])

    def loss(flat: Floats) -> tuple[float, Floats]:
        slopes, bias = flat.reshape(-1, 3)[:-1], flat[-3:]
        shares = softmax(features @ slopes + bias, axis=1)
        errors = weights * (shares - labels)
        misfit = np.square(slopes).sum() / 2 / cost - (weights * labels * np.log(shares)).sum()
        return misfit, np.append(features.T @ errors + slopes / cost, errors.sum(axis=0))

    start = np.zeros(3 * (features.shape[1] + 1))
    options = {"maxiter": 250, "maxcor": 6}
    return minimize(loss, start, jac=True, method="L-BFGS-B", options=options).x.reshape(-1, 3)


def listed_terms(met: set[str]) -> dict[str, int]:
    """Number the words and pairs of the word list by their kind and mark."""
    lexicon, classes = word_lists("valence").lexicon("valence", "en"), {}
    for term in met | lexicon.exact.keys():
        words = term.split()
        found = [kind for kind, *span in lexicon.find(words) if span == [0, len(words)]]
        if (
            term not in MATTER_OF_FACT
            and term.replace("'", "").replace(" ", "").isalpha()
            and found
            and found[0] in KINDS
        ):
            for place, mark in enumerate(MARKS if len(words) == 1 else [""]):
                classes[mark + term] = place * len(KINDS) + KINDS.index(found[0])
    return classes | {sign: KINDS.index(kind) for kind, signs in EMOJI.items() for sign in signs}


def small_scorer(examples: Sequence[Example]) -> TermSentiment:
    """Learn a weight for each term and for each class of listed words, and add them up.

    So a listed word counts although no example has it, and scoring needs no list.
    """
    cut = [sentiment_parts(each.text) for each in examples]
    rows = [set(chain(*(part.terms for part in parts))) for parts in cut]
    counts = Counter(chain(*rows))
    classes = listed_terms(set(counts))
    terms = sorted({term for term, count in counts.items() if count > 1} | classes.keys())
    place = {term: at for at, term in enumerate(terms)}
    columns = [sorted(place[term] for term in row if term in place) for row in rows]
    sizes = list(map(len, columns))
    roots = np.sqrt([sum(len(part.words) for part in parts) + DAMPING for parts in cut])
    present = sparse.csr_array(
        (np.repeat(1 / roots, sizes), list(chain(*columns)), np.cumsum([0, *sizes])),
        shape=(len(rows), len(terms)),
    )
    marked = (ASKED, SUPPOSED, AFTER_BUT)
    scales = [
        PAIR_SCALE if " " in t else MARK_SCALE if t[:-1].startswith(marked) else 1 for t in terms
    ]
    where = [place[term] for term in classes], list(classes.values())
    shape = len(terms), len(MARKS) * len(KINDS)
    of_class = sparse.csr_array((np.full(len(classes), LIST_SCALE), where), shape=shape)
    sharing = sparse.hstack([sparse.diags_array(scales), of_class], format="csr")
    fitted = regression(present @ sharing, examples, COST)
    ids, first = np.unique(np.fromiter(term_ids(terms), np.uint32), return_index=True)
    weights = (sharing @ fitted[:-1])[first].astype(np.float16)
    return TermSentiment(
        ids, weights, (fitted[-1] + SMALL_SHIFT).tolist(), MIXING, CALMING, context=0.2
    )


def frozen_head(examples: Sequence[Example]) -> Floats:
    """Learn a linear head on the frozen vectors, from a sample of each source."""
    by_source = defaultdict(list)
    for each in examples:
        by_source[each.source].append(each)
    some = [e for name, all_ in by_source.items() for e in all_[: HEAD_ROWS.get(name, 1000)]]
    return regression(encoder.vectors([each.text for each in some]), some, HEAD_COST)


def card_of(name: str, examples: Sequence[Example], languages: list[str]) -> Card:
    """Make a model's card, which credits each source."""
    sizes = Counter(each.source for each in examples).most_common()
    sources = [Source(source, rows, *CREDITS[source]) for source, rows in sizes]
    return Card(
        name=name,
        method="sentiment",
        positive="positive",
        negative="negative",
        languages=languages,
        sources=sources,
        licence="CC BY-SA 4.0",
        role=Role.VALENCE,
    )


def measured(model: Model, data: Path) -> Model:
    """Print a model's figures, and put them on its card."""
    quality = list(measurements(model, data))
    for each in quality:
        print(model.card.name, each.on, each.rows, each.figures)
    return replace(model, card=replace(model.card, quality=quality))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with opinions/, texts/ and moderation/")
    data = parser.parse_args().data
    tuned = training_examples(data)
    labelled = [each for each in tuned if each.label]
    known = [each for each in labelled + further_examples(data) if each.lang in SMALL_LANGUAGES]

    small = Model(small_scorer(known), card_of("valence", known, SMALL_LANGUAGES))
    save_model(measured(small, data), SHIPPED / "valence.model")

    base, head = load_model("valence"), frozen_head(labelled).astype(np.float32)
    scorer = EncodedSentiment(
        encoder.version(), base.scorer, head, SECOND_OPINION, SPAN_SHIFT, MIXING, CALMING
    )
    large = Model(scorer, card_of("valence-embeddings", tuned + further_examples(data), LANGUAGES))
    save_model(measured(large, data), SHIPPED / "valence-embeddings.model", base)


if __name__ == "__main__":
    main()
