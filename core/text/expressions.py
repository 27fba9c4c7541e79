"""Search expressions: words, "phrases", prefix*, AND, OR, NOT, NEAR and brackets."""

import re
from dataclasses import dataclass, field
from typing import NoReturn

from ugcmill.core.errors import UsageError

MAX_TOKENS = 200
NEAR_WORDS = 10

_TOKEN = re.compile(r'["“„][^"“”]*["”“]?\*?|[()]|(?<![^\s(])-(?=[\w"“„(])|[^\s()"“„]+')
# These speak to a search service, and say nothing of a text.
_SERVICE_OPERATOR = re.compile(
    r'(?<!\S)-?(?:site|inurl|intitle|filetype|before|after|lang):(?:"[^"]*"|\S*)', re.IGNORECASE
)
_NEAR = re.compile(r"NEAR(?:/(\d{1,3}))?")


@dataclass(frozen=True, slots=True)
class Phrase:
    text: str
    prefix: bool = False
    quoted: bool = field(default=False, compare=False)


@dataclass(frozen=True, slots=True)
class Near:
    phrases: tuple[Phrase, ...]
    words: int  # at most this many between them


@dataclass(frozen=True, slots=True)
class AllOf:
    wanted: tuple["Expression", ...]
    unwanted: tuple["Expression", ...] = ()


@dataclass(frozen=True, slots=True)
class AnyOf:
    choices: tuple["Expression", ...]


Expression = Phrase | Near | AllOf | AnyOf


class _Parser:
    def __init__(self, source: str) -> None:
        self.source = source
        self.tokens = list(_TOKEN.finditer(source))
        self.index = 0

    @property
    def token(self) -> str:
        return self.tokens[self.index][0] if self.index < len(self.tokens) else ""

    def fail(self, problem: str, index: int | None = None) -> NoReturn:
        index = self.index if index is None else index
        spot = self.tokens[index].start() if index < len(self.tokens) else len(self.source)
        before, after = self.source[max(0, spot - 30) : spot], self.source[spot : spot + 30]
        raise UsageError(f"Search expression: {problem}, at the ▸ in: {before}▸{after}")

    def take(self, *tokens: str) -> bool:
        found = self.token in tokens
        self.index += found
        return found

    def whole(self) -> Expression:
        if len(self.tokens) > MAX_TOKENS:
            self.fail(f"more than {MAX_TOKENS} words and operators", MAX_TOKENS)
        expression = self.any_of(depth=0)
        if self.token:
            self.fail("this bracket was never opened")
        return expression

    def any_of(self, depth: int) -> Expression:
        choices = [self.all_of(depth)]
        while self.take("OR"):
            choices.append(self.all_of(depth))
        return choices[0] if len(choices) == 1 else AnyOf(tuple(choices))

    def all_of(self, depth: int) -> Expression:
        start = self.index
        wanted: list[Expression] = []
        unwanted: list[Expression] = []
        while True:
            (unwanted if self.take("NOT", "-") else wanted).append(self.operand(depth))
            if not self.take("AND") and self.token in ("", ")", "OR"):
                break
        if not wanted:
            self.fail("NOT needs a word beside it to look for", start)
        return wanted[0] if len(wanted) == 1 and not unwanted else AllOf((*wanted,), (*unwanted,))

    def operand(self, depth: int) -> Expression:
        start = self.index
        if self.take("("):
            if depth == 8:
                self.fail("brackets nest more than 8 deep", start)
            inner = self.any_of(depth + 1)
            if not self.take(")"):
                self.fail("this bracket is never closed", start)
            return inner
        phrases, words = [self.phrase()], 0
        while near := _NEAR.fullmatch(self.token):
            self.index += 1
            words += int(near[1] or NEAR_WORDS)
            phrases.append(self.phrase())
        return phrases[0] if len(phrases) == 1 else Near(tuple(phrases), words)

    def phrase(self) -> Phrase:
        token = self.token
        if token in ("AND", "OR", "NOT") or _NEAR.fullmatch(token):
            self.fail(f"{token} needs a word or phrase on each side")
        text = token.removesuffix("*")
        if text.startswith(('"', "“", "„")):
            if len(text) < 2 or text[-1] not in '"”“':
                self.fail("this quotation mark is never closed")
            text = text[1:-1]
        if not any(map(str.isalnum, text)):
            self.fail("a word or phrase is expected")
        if "*" in text:
            self.fail("* can only end a word or follow a phrase")
        self.index += 1
        return Phrase(text, prefix=token.endswith("*"), quoted=token[0] in '"“„')


def parse_expression(source: str) -> Expression:
    """Parse a search expression, or show the spot where it is wrong."""
    return _Parser(source).whole()


def parse_harvest_query(query: str) -> Expression:
    """Parse a harvest's query, which means what it means in a search.

    Search services take any text, such as `15" laptop`, so one that is no expression is its words.
    """
    text = _SERVICE_OPERATOR.sub(" ", query).replace(" - ", " ")  # a dash, and no minus
    try:
        return parse_expression(text)
    except UsageError:
        words = (w for w in text.split() if w[0] != "-" and w not in ("AND", "OR", "NOT"))
        return AllOf(tuple(Phrase(word) for word in words if any(map(str.isalnum, word))))


def wanted_phrases(expression: Expression) -> list[Phrase]:
    """What a text that fits may show, which leaves out all that stands behind a NOT."""
    match expression:
        case Phrase():
            return [expression]
        case Near(phrases):
            return list(phrases)
        case AllOf(parts) | AnyOf(parts):
            return [phrase for part in parts for phrase in wanted_phrases(part)]
