"""Finds where a text names one of its thread's writers, not where it uses the same word."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from ugcmill.core.privacy.publisher import Publisher
from ugcmill.core.privacy.spans import bare, bare_words, before
from ugcmill.core.privacy.wordlists import (
    NOBODY,
    ORDINARY,
    SURE_NAMES,
    is_famous,
    is_first_name,
    squeezed,
)

# Not `text.tokens`: a name is matched as it is spelled, with its accents and underscores.
WORD = re.compile(r"\w+")
_CORE = re.compile(r"\w(?:.*\w)?")
_FIRST_NAME = re.compile(r"(?:[A-Z][a-z]{2,}(?=[A-Z])|[^\W\d_]{3,})")
_HANDLE = re.compile(r"[^\W\d_][._-]?\d|\d[^\W\d_]{3}|[^\W_]_|[a-z][a-zA-Z][A-Z]|[a-z]\.[a-z]{2}")
_NO_PERSON = re.compile(r"^[A-Z]{2}$|(?i:\b(?:team|[eé]quip[aeo]|redaktion|support)\b)")
_MIN_COINED = 5  # letters

# Each of these is about the text up to a name, or from its end on.
_GREETED = re.compile(
    r"(?:\b(?:hi|hey|hello|dear|thanks?|thank you|thx|ty|cheers|regards|sorry|welcome|congrats"
    r"|thanks to|agree with|reply to|(?:posted|edited|review) by|olá"
    r"|(?:great|good|nice) (?:job|work|post|article|point|idea|tips?)"
    r"|hallo|moin|servus|lieber?|danke(?: an)?|dank|gru(?:ß|ss)"
    r"|grüße|lg|vg|mfg|hola|gracias|saludos|bonjour|salut|merci|ciao|grazie|привет|спасибо)"
    r"(?: again| so much| a lot)?[ ,!:]{1,3}|@ ?|(?:user(?:name)?|author)=\"?)\Z",
    re.IGNORECASE,
)
_LINE_START = re.compile(r"\n[ >*~\"“–—-]*\Z")
_SENTENCE_START = re.compile(r"(?:\n|[.!?:…] )\W*\Z")
_LAST_WORD = re.compile(r"\b([^\W\d_]{2,}) \Z")
_LAST_INNER_WORD = re.compile(rf"[\w,] {_LAST_WORD.pattern}")  # not the first of its sentence
_AFTER_NAME = re.compile(r"[\w,] [A-Z][a-z]+ \Z")
_DETERMINED = re.compile(
    r"\b(?:d(?:er|ie|as|e[mns])|(?:[kmds]?ein|dies|jed|unser|ihr)(?:e[mnrs]?)?|[aiz]u?m|vom|zur)"
    r"(?: [a-zäöüß]+e[mnrs]?)? \Z",
    re.IGNORECASE,
)
_ARTICLE = re.compile(r"\b(?:a|the|my|your|his|her|its|our|their|some|any) \Z", re.IGNORECASE)
_SET_OFF = re.compile(r"\W{0,4}\n| ?[,:!@，：、،]| [–—-]|[–—-] | http")
_CLAUSE_END = re.compile(r" ?[\n,.!?;:)]")
_SPEAKS = re.compile(
    r"(?: already| bereits| schon)? (?:wrote|writes|said|says|mentioned|suggest(?:s|ed)"
    r"|point(?:s|ed) out|is (?:right|wrong)"
    r"|schrieb|schreibt|sagte?|hat (?:geschrieben|recht)|a écrit|escribió)\b"
    r"|['’]s (?:\w+ )?(?:post|comment|review|reply|answer|point|"
    r"suggestion|advice|idea|question|proposal)"
)
_SIGNATURE = re.compile(r"((?: [A-ZÀ-Þ][^\W\d_]*){0,2})(?:\W{0,4}\n| (?:x+\b|@|http|recently))")
_NAMED_AFTER = re.compile(
    r"(?:['’]s)?[ -](?:syndrome?|disease|disorder|krankheit|law|theorem|effect|method|principle"
    r"|test|scale|prize|award|street|road|\d{1,4}\b(?![./:-]))",
    re.IGNORECASE,
)
_NAMED_AFTER_IN_FRONT = re.compile(r"(?i)\b(?:s[iy]ndrome|síndrome|maladie|enfermedad) d[e'’i] ?\Z")
_WORD_GOES_ON = re.compile(r"\w|['’](?!s\b)[^\W\d_]")
_NEXT_WORD = re.compile(r"[ -]([^\W\d_]{2,})")


class Sign(Enum):
    """What it takes for a word to count as the name."""

    NONE = auto()  # bob_77
    CAPITAL = auto()  # Ann, Ann Lee
    FIRST_NAME = auto()  # the Ann of Ann Lee: the same, unless the page is about a namesake
    ADDRESS = auto()  # only where it is greeted, signed or quoted


class _Name(NamedTuple):
    author: str
    sign: Sign


def lowered(text: str) -> str:
    """Put a text in lower case, keeping its length."""
    return text.replace("İ", "I").lower()


class Names:
    """A thread's writers, and the words that are its subject and so name none of them."""

    def __init__(
        self,
        authors: Iterable[str] = (),
        guarded: Iterable[str] = (),
        topic: Sequence[str] = (),
        is_coined: Callable[[str], bool] = lambda author: False,
        publisher: Publisher = Publisher(),  # noqa: B008
        by_customers: bool = False,
    ) -> None:
        """Those in `guarded` may be firms or namesakes, so a capital is too little to mask them.

        `topic` is what the corpus is about. Its words stay, even if someone signs with them.
        `is_coined` tells a name such as zyxfan from one such as coffee.
        `by_customers` is for reviews and tickets, where a first name alone is a private person's.
        """
        self.by_customers = by_customers
        self._is_coined, self._publisher = is_coined, publisher
        self._topic = frozenset(WORD.findall(lowered(" ".join(topic))))
        stay = NOBODY | self._topic if topic else NOBODY
        self._names: dict[str, _Name] = {}
        self._in_addresses: dict[str, str] = {}
        first_names: dict[str, set[str]] = defaultdict(set)
        people: set[str] = set()
        for group, plain in ((guarded, Sign.ADDRESS), (authors, Sign.CAPITAL)):
            for author in group:
                core = _CORE.search(" ".join(author.split()))
                name = core[0] if core else ""
                key = lowered(name)
                if len(key) < 2 or key.isdecimal() or stay.issuperset(WORD.findall(key)):
                    continue
                if is_famous(name) or _NO_PERSON.search(name):
                    self._names[key] = _Name(author, Sign.ADDRESS)
                else:
                    self._names[key] = _Name(author, Sign.NONE if _HANDLE.search(name) else plain)
                    if plain is Sign.CAPITAL:
                        people.add(author)
                if plain is Sign.CAPITAL and key not in ORDINARY and len(key) > 2:
                    self._in_addresses[squeezed(key)] = author
                if (first := _FIRST_NAME.match(name)) and lowered(first[0]) not in stay:
                    first_names[lowered(first[0])].add(author)
        for key, bearers in first_names.items():
            # Ann Lee is Ann to the others, but the "Sharp" of "Sharp Advice" is a word.
            is_person = key in SURE_NAMES and not bearers.isdisjoint(people)
            sign = Sign.FIRST_NAME if is_person else Sign.ADDRESS
            self._names.setdefault(key, _Name(min(bearers) if len(bearers) == 1 else key, sign))
        # A name is searched for only in texts with its first word. Other scripts have no such word.
        self._by_word: dict[bytes, list[str]] = defaultdict(list)
        for key, (author, _) in self._names.items():
            words = [] if "İ" in author else bare(key).split()
            self._by_word[words[0] if words else b""].append(key)
        self._first_words = frozenset(self._by_word)

    def in_address(self, part: str) -> str | None:
        """Give the writer whom this whole part of a URL names."""
        return self._in_addresses.get(squeezed(part)) if self._in_addresses else None

    def is_writer(self, name: str) -> bool:
        """Tell whether this is a writer's name or first name, so that `find` decides on it."""
        return lowered(name) in self._names

    def is_topic(self, name: str) -> bool:
        """Tell whether a name consists of the queries' words, even run together."""
        words = WORD.findall(lowered(name))
        return self._topic.issuperset(words) or any(
            words[0].startswith(word) and words[0].removeprefix(word) in self._topic
            for word in self._topic
        )

    def is_public(self, name: str) -> bool:
        """Tell whether someone is the corpus's topic, or is named by the page's publisher."""
        return self.is_topic(name) or self._publisher.names(name)

    def find(
        self, text: str, lang: str | None, writer: str | None = None
    ) -> Iterator[tuple[int, int, str]]:
        """Give the start, end and writer of each name. `writer` wrote the text, and may sign it."""
        if not (keys := self._candidates(text)):
            return
        lines = f"\n{text}\n"
        done = 1
        for start, end, name in self._occurrences(lines, keys):
            if start < done:
                continue
            signed = name.author == writer and _signature_end(lines, start, end)
            if (
                signed
                or name.sign is Sign.NONE
                or _is_addressed(lines, start, end)
                or (
                    name.sign is not Sign.ADDRESS
                    and self._is_mentioned(lines, start, end, name, lang)
                )
            ):
                done = signed or end
                yield start - 1, done - 1, name.author

    def _is_mentioned(self, text: str, start: int, end: int, name: _Name, lang: str | None) -> bool:
        """Whether it is the name even with no greeting."""
        written, lead = text[start:end], before(text, start)
        first = WORD.findall(written)[0]
        if _NAMED_AFTER.match(text, end) or _NAMED_AFTER_IN_FRONT.search(lead):
            return False
        if first == written and _ARTICLE.search(lead) and not is_first_name(first):
            return False  # "my Fairphone"
        if name.sign is Sign.FIRST_NAME and self._publisher.has_namesake(written.title()):
            return False
        if first[0].isupper():
            return _stands_alone(text, start, end, lang)
        if " " in written:
            return written == name.author and first not in ORDINARY and is_first_name(first)
        if written in SURE_NAMES and lead[-1].isspace():  # not in a URL
            return not _AFTER_NAME.search(lead)
        return (
            len(written) >= _MIN_COINED
            and written.islower()
            and written not in ORDINARY
            and not _DETERMINED.search(lead)
            and self._is_coined(name.author)
        )

    def replace_all(self, text: str, stand_in: str) -> str:
        """Replace every name, also where it may be an ordinary word."""
        found = self._occurrences(f"\n{text}\n", self._candidates(text))
        spelled = [text[start - 1 : end - 1] for start, end, _ in found]
        return (
            re.sub(rf"\b(?:{'|'.join(map(re.escape, spelled))})\b", stand_in, text)
            if spelled
            else text
        )

    def _candidates(self, text: str) -> list[str]:
        words = (b"", *self._first_words & bare_words(text)) if self._names else ()
        return [key for word in words for key in self._by_word.get(word, ())]

    def _occurrences(self, text: str, keys: Iterable[str]) -> list[tuple[int, int, _Name]]:
        """In order, and the longest first. The text starts and ends with a line break."""
        lower, found = lowered(text), []
        for key in keys:
            end = 0
            while (start := lower.find(key, end)) >= 0:
                end = start + len(key)
                if not WORD.match(text[start - 1]) and not _WORD_GOES_ON.match(text, end):
                    found.append((start, end, self._names[key]))
        return sorted(found, key=lambda at: (at[0], -at[1]))


def _signature_end(text: str, start: int, end: int) -> int | None:
    """Where a signature ends that starts with this name. It may go on with a surname."""
    follows_word = text[max(0, start - 2) : start].rstrip(" ").isalpha()
    signed = (text[start].isupper() or not follows_word) and _SIGNATURE.match(text, end)
    return signed.end(1) if signed else None


def _is_addressed(text: str, start: int, end: int) -> bool:
    """Whether someone is greeted, spoken to or quoted by this word."""
    written, lead = text[start:end], before(text, start)
    capital = written[0].isupper()
    is_name = capital or lowered(written) not in ORDINARY
    return bool(
        (_GREETED.search(lead) and (is_name or _CLAUSE_END.match(text, end)))
        or (_LINE_START.search(lead) and _SET_OFF.match(text, end))
        or (is_name and _SPEAKS.match(text, end))
        or (capital and lead.endswith(", ") and text[end] in "!\n")
    )


def _stands_alone(text: str, start: int, end: int, lang: str | None) -> bool:
    """Whether a capitalised word owes its capital to being this name, and no other."""
    written, lead = text[start:end], before(text, start)
    words, ordinary = WORD.findall(written), lowered(written) in ORDINARY
    if len(words) > 1:
        return not words[-1][0].islower()
    if ordinary and (_SENTENCE_START.search(lead) or written.isupper()):
        return False
    if lang == "de":  # where every noun has a capital
        return not _DETERMINED.search(lead)
    # Beside another capital it is part of someone else's name, or of a title.
    leading = _LAST_WORD if ordinary else _LAST_INNER_WORD
    neighbours = (leading.search(lead), _NEXT_WORD.match(text, end))
    return not any(
        word and word[1][0].isupper() and lowered(word[1]) not in NOBODY for word in neighbours
    )
