"""Fit the weights by which posts, authors and dates are chosen.

    python scripts/fit_extraction.py [--folds 5] [--write] [CHOICE...]

The detector runs over the labelled pages, and each choice that it faces is labelled by their gold
posts. Every page also runs in disguise, with class names, words and addresses that the detector
cannot know, as on a site in another language. Each table of weights.toml is then a logistic model
over the options of one choice. A weight keeps the sign that it has in the file, so a new one is
entered as 1 or -1. With --folds, each page is also scored by weights that never saw its site.

The sites that benchmarks/extraction.py holds out are never read.
"""

import argparse
import codecs
import json
import math
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cache
from itertools import chain
from pathlib import Path
from random import Random
from typing import Any
from unittest.mock import patch
from zlib import crc32

import numpy as np
from lxml import etree
from scipy.optimize import minimize

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from benchmarks import extraction as benchmark
from ugcmill.core.records import Page
from ugcmill.crawler.extract import content
from ugcmill.crawler.extract.dates import ANY_CALENDAR, is_absolute, looks_like_date, read_date
from ugcmill.crawler.extract.document import parse
from ugcmill.crawler.extract.posts import author, platforms, scoring, timestamps, weights
from ugcmill.crawler.extract.posts.author_names import name_in
from ugcmill.crawler.extract.posts.clean_text import read_text
from ugcmill.crawler.extract.posts.page_type import PageType
from ugcmill.crawler.extract.posts.record import Record, spread
from ugcmill.crawler.extract.posts.slots import Slot
from ugcmill.crawler.extract.posts.weights import WEIGHTS, Signs

FILE = Path(weights.__file__).with_suffix(".toml")
TESTS = Path(__file__).resolve().parents[1] / "tests/crawler/extract"
LOOKALIKES = ("no_comments", "teasers", "testimonials", "forum_index")  # fixtures without posts
# How firmly each table's weights are drawn to their priors, against one site's evidence.
PENALTIES = {"posts": 20.0, "opener": 0.5, "author": 0.7, "date": 0.5}
VERDICTS = ("posts", "opener")  # the choices that are a yes or a no
# The size that a weight has without evidence is 1, except for these decisive signs. Pages that
# need them are too rare for the data alone to show how decisive they are.
DECISIVE = {
    "opener": "above_heading heading_in_body summary around_replies article long",
    "author": "author_class own_class name_class profile_link signed control other_class typed "
    "rank_class other_label phrase in_remark heading",
    "date": "other_class other_label tooltip in_quotation",
}
DECISIVE_PRIOR = 3.0
# Few sites show what is no post, so a free fit of that table loses on unseen ones. It is held close
# to these sizes instead, which did well there. The other signs start near nothing.
POSTS_PRIORS = {
    0.5: "clock avatar sure_body informal uneven blog stray mixed",
    0.75: "anchor_link",
    1.0: "named_post announced member visitor numbered self_link reply_link prose personal "
    "one_writer oldest_first promo_above around_posts byline_after bare_byline",
    1.5: "named_around typed forum author rating unsigned unrated_review half_dated lone_unrated "
    "second_kind",
    2.0: "only_announced aside date tallies alone size",
    2.5: "sections",
    3.0: "named cut_short furniture_body article main_text lone_signed",
    4.0: "form posts_inside same_text promo_around same_kind",
    5.0: "promo quoted linked_body",
    5.5: "bias",
    6.0: "headline_link",
}
SMALL_PRIOR = 0.1
DATED = "date signed_and_dated clock visitor many oldest_first only_announced"
FALSE_ALARM_COST = 2.0  # of a page without posts, against one with
CASE_WEIGHT = 6.0  # a test page stands for several sites
SAME_POST = 0.6  # token F1
GOOD, BAD = 0.7, 0.55  # the mean token F1 of a set that is surely right, and surely wrong
NEARLY_BEST = 0.04  # of token F1: a set that is twice this much worse is e times less right
Gold = dict[str, Any]
tools = benchmark.scorer()
SET_SIGNS, OPENER_SIGNS = scoring.set_signs, scoring.opener_signs  # as they are when not watched


@dataclass(frozen=True)
class Example:
    """One choice. An option without signs stands for choosing nothing."""

    choice: str
    options: list[Signs]
    right: list[float]  # how right each option is
    weight: float = 1.0


def extract_posts(page: Page) -> list[Gold]:
    """Run the extractor as far as the posts."""
    with patch.object(content, "read_paragraphs", lambda *_: []):
        posts = content.read_content(parse(page)).posts
    return [{"text": p.text, "author": p.author, "date": p.date} for p in posts]


def disguise(gold: Gold, page: Page, variant: int) -> tuple[Gold, Page]:
    """Scramble all class names (variant 1), or half of them and all words and links (2).

    Variant 3 has all class names and links scrambled, and no pictures.
    """

    def scramble(text: str) -> str:
        return (
            text if variant != 2 or looks_like_date(text.strip()) else codecs.encode(text, "rot13")
        )

    def rename(word: re.Match[str]) -> str:
        is_kept = variant == 2 and crc32(f"{gold['site']}{word[0]}".lower().encode()) % 2
        return word[0] if is_kept else codecs.encode(word[0], "rot13")

    tree = parse(page).tree
    etree.strip_elements(tree, "script", "style", with_tail=False)
    if variant == 3:
        etree.strip_elements(tree, "img", with_tail=False)
    for element in tree.iter(etree.Element):
        try:
            element.text = element.text and scramble(element.text)
            element.tail = element.tail and scramble(element.tail)
            for name, value in element.items():
                if name in ("href", "alt"):
                    element.set(name, value if variant == 1 else codecs.encode(value, "rot13"))
                elif name.startswith(("item", "data-")):
                    element.set(name, "")
                elif name in ("class", "id"):
                    element.set(name, re.sub("[A-Z]?[a-z]+", rename, value))
        except ValueError:  # a character that lxml reads but will not write
            continue
    url = page.url if variant != 2 else "http://example.com/"
    html = etree.tostring(tree, method="html", encoding="utf-8")
    return gold | {"scrambled": variant == 2, "is_bare": variant == 3}, replace(
        page, url=url, body=html
    )


class Labeller:
    """Turns the choices that the detector faces on one page into examples."""

    def __init__(self, gold: Gold) -> None:
        self.gold, self.posts = gold, gold["posts"] or []
        self.bags = [self.bag(post["text"]) for post in self.posts]
        texts = (post[field] or "" for post in self.posts for field in ("text", "author"))
        self.marks = set(map(self.mark, texts)) - {""}
        self.examples: list[Example] = []
        self.texts: dict[str, set[tuple[str, ...]]] = {}
        self.readings: list[tuple[float, Signs]] = []

    def bag(self, text: str) -> Counter[str]:
        """Count the words, in a spelling that a disguise does not change."""
        words = tools.tokens(text[:3000])
        return Counter(map(_either_way, words) if self.gold.get("scrambled") else words)

    def match(self, record: Record) -> tuple[float, Gold]:
        """Return the gold post that is most like a record, and their token F1."""
        if not self.posts or not record.body:
            return 0.0, {}
        text = read_text(record, ())[0]
        if self.gold.get("is_case"):  # which says only how each post starts
            post = next((p for p in self.posts if p["text"] in text[: len(p["text"]) + 2]), {})
            return float(bool(post) and record.body[0].size < len(text) + 150), post
        bag = self.bag(text)
        size = bag.total()
        scores = [
            2 * (bag & other).total() / (size + other.total() or 1)
            if size / 8 <= other.total() <= 8 * size
            else 0.0
            for other in self.bags
        ]
        return max(scores), self.posts[scores.index(max(scores))]

    def likeness(self, records: Sequence[Record]) -> float:
        """Measure how well records match gold posts, on average."""
        scores, posts = zip(*map(self.match, records), strict=True)
        return sum(scores) / len(scores) * (0.5 if self.is_shifted(records, posts) else 1)

    def add_verdict(
        self, choice: str, signs: Signs, records: Sequence[Record], weight: float = 1
    ) -> None:
        if (likeness := self.likeness(records)) >= GOOD:
            self.add_ranking(choice, [signs], [{}], weight)
        elif likeness < BAD and self.is_surely_wrong(records):
            cost = FALSE_ALARM_COST if self.posts and self.is_editorial(records) else 1
            self.add_ranking(choice, [{}], [signs], weight * cost**2)

    def is_shifted(self, records: Sequence[Record], posts: Sequence[Gold]) -> bool:
        """Whether runs of siblings were cut so that each text has its neighbour's byline."""
        names = [self.bag(post["author"] or "") for post in self.posts]
        shifted = [
            (name := self.bag(record.author)) in names and name != self.bag(post["author"])
            for record, post in zip(records, posts, strict=True)
            if record.author and post.get("author") and len(record.parts) > 1
        ]
        return 2 * sum(shifted) > len(records)

    def is_surely_wrong(self, records: Sequence[Record]) -> bool:
        """Whether what matches no gold post is no UGC, rather than a post without a label."""
        if self.gold["is_labelled"]:
            return True
        if self.gold.get("ugc_text") and self.posts:
            return self.overlap(records, "ugc_text") < 0.2
        return self.is_editorial(records)

    def is_editorial(self, records: Sequence[Record]) -> bool:
        return self.overlap(records, "editorial_text") > 0.5

    def overlap(self, records: Sequence[Record], field: str) -> float:
        """Measure how much of the records' text is in one of the page's labelled texts."""
        if field not in self.texts:
            self.texts[field] = self.shingles(self.gold.get(field))
        words = self.shingles(" ".join(read_text(record, ())[0][:2000] for record in records))
        return len(words & self.texts[field]) / (len(words) or 1)

    def shingles(self, text: str | None) -> set[tuple[str, ...]]:
        words = list(map(_either_way, tools.tokens(text)))
        return set(zip(words, words[1:], words[2:], strict=False))

    def posts_set(
        self, signs: Signs, records: Sequence[Record], count: int, kind: PageType, company: Signs
    ) -> None:
        likeness = self.likeness(records)
        if self.posts and not company.get("second_kind"):
            found = likeness * min(count, len(self.posts))
            score = 2 * found / (count + len(self.posts))
            self.readings.append((score, signs | scoring.size_signs(count)))
            if likeness < GOOD and any(map(self.has_ugc, records)):
                return  # a poor reading of real posts only has to lose to a good one
        self.add_verdict("posts", signs, records)
        if len(records) < 2 or any(company.values()):
            return
        # Few labelled pages are the last of a thread, show no dates, or have an opening post of
        # its own design.
        if kind.is_forum or signs["named"]:
            last = min(records, key=lambda record: record.body[0].size)
            self.add_verdict("posts", SET_SIGNS([last], 1, kind, company), [last], 0.2)
            self.add_verdict("posts", signs | dict.fromkeys(DATED.split(), 0), records, 0.1)
        is_thread = kind.is_forum or self.gold["page_type"] == "forum"
        if likeness >= GOOD and is_thread and self.match(records[0])[0] >= GOOD:
            opener = OPENER_SIGNS(records[0], records[1:], kind) | {"same_body": 0}
            self.add_ranking("opener", [opener], [{}], 0.3)

    def has_ugc(self, record: Record) -> bool:
        """Whether any of a post's words, or its author's name, are in a record."""
        texts = [node.text for node in record.nodes[:400] if node.own]
        return not self.marks.isdisjoint(map(self.mark, texts))

    def mark(self, text: str) -> str:
        return " ".join(list(self.bag(text[:100]))[:3])

    def finish(self) -> list[Example]:
        """Add the choice between the readings of the page's posts, and return all examples."""
        best = max((score for score, _ in self.readings), default=0)
        if best >= SAME_POST and len(self.readings) > 1:
            for example in self.examples:  # what is wrong here only counts after the posts
                if example.choice == "posts" and not example.options[0]:
                    example.options[1] = example.options[1] | {"second_kind": 1, "lone_signed": 0}
            right = [math.exp((score - best) / (2 * NEARLY_BEST)) for score, _ in self.readings]
            self.examples.append(Example("posts", [signs for _, signs in self.readings], right, 2))
        return self.examples

    def opener(self, signs: Signs, record: Record, *_: object) -> None:
        self.add_verdict("opener", signs, [record])

    def authors(self, slots: list[Slot], records: Sequence[Record]) -> None:
        def is_right(node: Any, post: Gold) -> bool | None:
            name = name_in(node)
            return self.bag(name) == self.bag(post["author"]) if name else None

        self.add_slots("author", slots, records, lambda post: post["author"], is_right)

    def dates(self, slots: list[Slot], records: Sequence[Record]) -> None:
        def is_right(node: Any, post: Gold) -> bool | None:
            text = timestamps.date_in(node)
            if not text or not is_absolute(text):
                return None
            return any(tools.same_day(day, post["date"]) for day in _near(text))

        self.add_slots("date", slots, records, lambda post: tools.days(post["date"]), is_right)

    def add_slots(
        self,
        choice: str,
        slots: list[Slot],
        records: Sequence[Record],
        is_labelled: Callable[[Gold], object],
        is_right: Callable[[Any, Gold], bool | None],
    ) -> None:
        for record in spread(records, 8):
            likeness, post = self.match(record)
            if likeness < SAME_POST or not is_labelled(post):
                continue
            judged = [(s, is_right(s.nodes[record], post)) for s in slots if record in s.nodes]
            good = [slot for slot, verdict in judged if verdict]
            bad = [slot for slot, verdict in judged if verdict is False]
            if good:
                self.add_ranking(choice, [slot.signs for slot in good], [{}])
            if good and bad:
                self.add_ranking(
                    choice, *([s.signs | s.merits for s in each] for each in (good, bad))
                )
                # Where the right one is missing, no other is to stand in for it.
                self.add_ranking(choice, [{}], [slot.signs for slot in bad], 0.3)

    def add_ranking(
        self, choice: str, good: list[Signs], bad: list[Signs], weight: float = 1
    ) -> None:
        right = [1.0] * len(good) + [0.0] * len(bad)
        self.examples.append(Example(choice, good + bad, right, weight))


@cache
def _either_way(word: str) -> str:
    return min(word, codecs.encode(word, "rot13"))


def _near(written: str) -> list[str]:
    """The day as written, and those that it is in other time zones."""
    found = read_date(written, ANY_CALENDAR)
    if not found or len(found.iso) < 10:
        return [written]
    day, is_zoned = date.fromisoformat(found.iso[:10]), len(found.iso) > 19
    return [written, *(str(day + timedelta(days)) for days in ((-1, 0, 1) if is_zoned else (0,)))]


def collect(gold: Gold, page: Page) -> list[Example]:
    """Run the detector over a page, and label the choices that it faces."""
    labeller = Labeller(gold)

    def watched(function: Callable[..., Any], label: Callable[..., None]) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            result = function(*arguments)
            result = list(result) if isinstance(result, Iterator) else result
            label(result, *arguments)
            return result

        return call

    with ExitStack() as stack:
        stack.enter_context(patch.object(platforms, "platforms", list))
        for module, name, label in (
            (scoring, "set_signs", labeller.posts_set),
            (scoring, "opener_signs", labeller.opener),
            (author, "author_slots", labeller.authors),
            (timestamps, "date_slots", labeller.dates),
        ):
            stack.enter_context(patch.object(module, name, watched(getattr(module, name), label)))
        extract_posts(page)
    return labeller.finish()


def with_posts(gold: Gold, page: Page) -> Gold:
    """Where only a page's UGC as a whole is labelled, take the posts found, if they agree."""
    if gold["posts"] is not None or gold.get("ugc_text") == "":
        return gold | {"is_labelled": True}
    if not (gold.get("ugc_text") or gold.get("ugc_snippets")):
        return gold | {"is_labelled": False}
    posts = extract_posts(page)
    scores = tools.score([gold], {gold["id"]: posts})
    if gold.get("ugc_text"):
        found = scores["ugc_tokens"]["macro"]
        agrees = found["precision"] > 0.93 and found["recall"] > 0.7
    else:
        agrees = scores["snippets"]["ugc_recall"]["rate"] == 1
    return gold | {"posts": posts if agrees else None, "is_labelled": False, "is_found": True}


@cache
def held_out_in_wild() -> set[str]:
    sites = (gold["site"] for gold, _ in benchmark.labelled_pages("wild"))
    return {site for site in sites if benchmark.is_held_out("wild", site)}


def open_pages(name: str) -> Iterator[tuple[Gold, Page]]:
    """Yield the pages of a set whose sites no set holds out."""
    for gold, page in benchmark.labelled_pages(name):
        if not benchmark.is_held_out(name, gold["site"]) and gold["site"] not in held_out_in_wild():
            yield gold, page


def training_pages() -> Iterator[tuple[Gold, Page]]:
    """Yield the pages of the sites that are open to tuning, and their disguises."""
    seen: Counter[str] = Counter()
    for name in benchmark.FIGURES_OF:
        for gold, page in open_pages(name):
            gold = with_posts(gold, page)
            seen[kind := f"{gold['site']} {bool(gold['posts'])}"] += 1
            if seen[kind] <= 3:
                yield gold, page
            if seen[kind] == 1 and gold["posts"]:
                yield from (disguise(gold, page, variant) for variant in (1, 2, 3))
            elif seen[kind] == 1 and gold["is_labelled"]:
                yield disguise(gold, page, Random(gold["id"]).choice((1, 2)))


def own_pages() -> Iterator[tuple[Gold, Page]]:
    """Yield the tests' small pages, each of which stands for a kind of fault on real sites."""
    lookalikes = (TESTS / f"fixtures/{name}.html" for name in LOOKALIKES)
    for path in (*sorted(TESTS.glob("cases/*.html")), *lookalikes):
        labels = path.with_suffix(".json")
        posts = json.loads(labels.read_text("utf-8")) if labels.exists() else []
        gold = {"site": path.stem, "posts": posts, "page_type": None, "is_case": True}
        for url in ["http://example.com/"] + ["http://forum.example/"] * (not posts):
            yield gold | {"is_labelled": True}, Page(url, path.read_bytes())


def page_examples(gold: Gold, page: Page) -> list[Example]:
    """Collect a page's examples, which together weigh about one for each choice and verdict."""
    examples = collect(gold, page)
    if gold.get("is_found") and "scrambled" not in gold:  # the detector would teach itself
        examples = [each for each in examples if each.choice in VERDICTS]
    if gold.get("is_bare"):  # avatars and profile links would otherwise carry the choice of a name
        examples = [each for each in examples if each.choice == "author"]
    kinds = [(each.choice, each.choice in VERDICTS and not each.options[0]) for each in examples]
    counts = Counter(kinds)
    trust = 0.5 if gold.get("is_found") else 1.0 if gold["posts"] else FALSE_ALARM_COST
    trust *= CASE_WEIGHT if gold.get("is_case") else 1
    return [
        replace(each, weight=each.weight * trust / counts[kind] ** (0.5 if kind[1] else 1))
        for each, kind in zip(examples, kinds, strict=True)
    ]


def prior_size(choice: str, sign: str) -> float:
    """Give the size that a weight has without evidence."""
    if choice == "posts":
        sizes = (size for size, signs in POSTS_PRIORS.items() if sign in signs.split())
        return next(sizes, SMALL_PRIOR)
    if sign == "bias":
        return 0
    return DECISIVE_PRIOR if sign in DECISIVE[choice].split() else 1


def fit(choice: str, examples: Sequence[Example]) -> Signs:
    """Fit one table of weights: a softmax over each example's options."""
    names = list(WEIGHTS[choice])
    examples = [each for each in examples if each.choice == choice]
    signs = np.array([[o.get(n, 0) for n in names] for e in examples for o in e.options], float)
    sizes = [len(each.options) for each in examples]
    starts, owner = np.cumsum([0, *sizes[:-1]]), np.repeat(np.arange(len(sizes)), sizes)
    right = np.array([value for each in examples for value in each.right], float)
    weight = np.array([each.weight for each in examples])
    prior = np.sign(list(WEIGHTS[choice].values())) * [prior_size(choice, name) for name in names]
    penalty = PENALTIES[choice] * np.where(prior == 0, 0.01, 1)

    def loss(values: Any) -> tuple[float, Any]:
        scores = signs @ values
        odds = np.exp(scores - np.maximum.reduceat(scores, starts)[owner]) + 1e-30
        every, good = np.add.reduceat(odds, starts), np.add.reduceat(odds * right, starts)
        slope = weight[owner] * (odds / every[owner] - odds * right / good[owner])
        total = weight @ np.log(every / good) + penalty @ (values - prior) ** 2
        return total, slope @ signs + 2 * penalty * (values - prior)

    bounds = [(0.01, None) if p > 0 else (None, -0.01) if p < 0 else (None, None) for p in prior]
    found = minimize(loss, prior, jac=True, bounds=bounds, method="L-BFGS-B").x
    return dict(zip(names, np.round(found, 2).tolist(), strict=True))


def write(fitted: dict[str, Signs]) -> None:
    """Put the weights into weights.toml, and keep its comments."""
    import tomlkit

    document: Any = tomlkit.parse(FILE.read_text("utf-8"))
    for choice, table in fitted.items():
        for name, value in table.items():
            document[choice][name] = value
    FILE.write_text(tomlkit.dumps(document), "utf-8")


def print_folds(by_site: dict[str, list[Example]], choices: Sequence[str], folds: int) -> None:
    """Print the benchmark's figures, with each site's pages read by weights from other sites."""
    tables = []
    for fold in range(folds):
        sites = (site for site in by_site if crc32(site.encode()) % folds != fold)
        examples = [each for site in sites for each in by_site[site]]
        tables.append({choice: fit(choice, examples) for choice in choices})
    for name, figures in benchmark.FIGURES_OF.items():
        golds, posts = [], {}
        for gold, page in open_pages(name):
            with patch.dict(WEIGHTS, tables[crc32(gold["site"].encode()) % folds]):
                posts[gold["id"]] = extract_posts(page)
            golds.append(gold)
        scores = benchmark.post_figures(golds, posts, [f for f in figures if f != "permalink"])
        print(name, ", ".join(f"{figure} {value:.3f}" for figure, value in scores.items()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("choices", nargs="*", metavar="CHOICE", help=", ".join(WEIGHTS))
    parser.add_argument("--folds", type=int, default=0, help="cross-validate by site")
    parser.add_argument("--write", action="store_true", help="replace the weights in weights.toml")
    args = parser.parse_args()
    choices = args.choices or list(WEIGHTS)
    by_site = defaultdict(list)
    for gold, page in chain(training_pages(), own_pages()):
        by_site[gold["site"]] += page_examples(gold, page)
    if args.folds:
        print_folds(by_site, choices, args.folds)
    examples = [each for found in by_site.values() for each in found]
    fitted = {choice: fit(choice, examples) for choice in choices}
    if args.write:
        write(fitted)
    else:
        print(fitted)


if __name__ == "__main__":
    main()
