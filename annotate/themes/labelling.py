"""Giving posts their themes: the found ones as the analyst has edited them."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ugcmill.annotate.themes.clauses import Array, Clauses, Text
from ugcmill.annotate.themes.edits import Edit, Edits
from ugcmill.annotate.themes.model import Theme, ThemeModel, prominence
from ugcmill.annotate.themes.terms import PLAIN, read_words, terms_of
from ugcmill.annotate.themes.vocabulary import MINOR
from ugcmill.classify.features.clauses import Span
from ugcmill.classify.features.matrices import unit_rows
from ugcmill.core.text.tokens import stem

BY_WORD = 0.6  # the fit of a clause that holds one of the analyst's words
LIKE_EXAMPLES = 0.36  # the fit that a clause needs with the analyst's examples


class Mention(NamedTuple):
    span: Span
    fit: float


class ThemeLabeller:
    """Applies a theme model and the analyst's edits to posts."""

    def __init__(
        self, model: ThemeModel, edits: Edits, read: Callable[[Sequence[str]], Sequence[Text]]
    ) -> None:
        """Add the edits to the model. `read` cuts the analyst's examples into clauses."""
        shown = [edit for edit in edits.themes if not edit.hidden]
        self._names: list[str | None] = []  # for each of the model's themes
        for theme in model.themes:
            edit = edits.of(theme.name) if theme.name else None
            self._names.append(theme.name if not edit else None if edit.hidden else edit.name)
        for edit in shown:
            for example in read(edit.examples) if edit.examples else ():
                model = _with_example(model, example)
                self._names.append(edit.name)
        self._model, self._worded = model, [edit for edit in shown if edit.words]

    def label(self, texts: Sequence[Text]) -> list[dict[str, list[Mention]]]:
        """Give each post's themes, the main one first, with the clauses that raise each."""
        clauses = Clauses.of(texts)
        columns: dict[str, Array] = defaultdict(lambda: np.zeros(len(clauses)))
        for name, fits in zip(self._names, self._model.assign(clauses).T, strict=True):
            if name:
                columns[name] = np.maximum(columns[name], fits)
        for edit, worded in self._by_words(clauses):
            columns[edit.name][worded] = columns[edit.name][worded].clip(min=BY_WORD)
        found: list[dict[str, list[Mention]]] = [defaultdict(list) for _ in texts]
        if not columns or not len(clauses):
            return found
        names, fits = list(columns), np.column_stack(list(columns.values()))
        weights = prominence(fits, clauses)
        rows, themes = np.nonzero(fits)
        for at in np.argsort(-weights[clauses.post[rows], themes], kind="stable"):
            row, theme = rows[at], themes[at]
            mention = Mention(clauses.spans[row], float(fits[row, theme]))
            found[clauses.post[row]][names[theme]].append(mention)
        return found

    def _by_words(self, clauses: Clauses) -> Iterator[tuple[Edit, list[int]]]:
        if not self._worded:
            return
        langs = [clauses.texts[post].lang for post in clauses.post]
        pairs = zip(clauses.words, langs, strict=True)
        lines = [_line([word.folded for word in words], lang) for words, lang in pairs]
        for edit in self._worded:
            wanted = {lang: [_pattern(words, lang) for words in edit.words] for lang in {*langs}}
            holds = (
                any(p in line for p in wanted[g]) for line, g in zip(lines, langs, strict=True)
            )
            yield edit, [row for row, held in enumerate(holds) if held]


def _line(words: Sequence[str], lang: str | None) -> str:
    return f" {' '.join(stem(word, lang) for word in words)} "


def _pattern(phrase: str, lang: str | None) -> str:
    """Write a phrase as it stands in a clause's `_line`. With * at its end it is a prefix."""
    line = _line([word.folded for word in read_words(phrase, lang)], lang)
    return line.rstrip() if phrase.endswith("*") and line.strip() else line


def _with_example(model: ThemeModel, example: Text) -> ThemeModel:
    terms = sorted(terms_of(read_words(example.text, example.lang)))
    weights = {t: 2 * (MINOR if " " in t or PLAIN in t else 1) for t in terms} | model.weights
    values = unit_rows(np.array([[weights[term] for term in terms]]))[0].tolist()
    vectors = model.centred(Clauses.of([example]))
    vector = None if vectors is None else unit_rows(vectors.sum(axis=0)[None])[0]
    theme = Theme("", dict(zip(terms, values, strict=True)), vector, least=LIKE_EXAMPLES)
    return replace(model, themes=[*model.themes, theme], weights=weights)
