"""Where a text names one of a thread's writers, and where it only uses the same word."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from enum import Enum, auto
from importlib.resources import files
from typing import NamedTuple

_LISTS = tomllib.loads((files(__package__) / "ordinary_words.toml").read_text("utf-8"))
NOBODY, _BOTH = (frozenset(_LISTS[name].split()) for name in ("nobody", "both"))
ORDINARY = NOBODY | _BOTH

WORD = re.compile(r"\w+")
_BETWEEN_LETTERS = re.compile(r"[\W_]+")
_CORE = re.compile(r"\w(?:.*\w)?")
_FIRST_NAME = re.compile(r"(?:[A-Z][a-z]{2,}(?=[A-Z])|[^\W\d_]{3,})")
_HANDLE = re.compile(r"[^\W\d_][._-]?\d|\d[^\W\d_]{3}|[^\W_]_|[a-z]{2}[A-Z]|[a-z]\.[a-z]{2}")
_FEW = 50  # names, for which a search each is quicker than cutting the text into words
_MIN_COINED = 5  # letters
_REACH = 32  # characters before a name that may say what it is

# Each of these is about the text up to a name, or from its end on.
_GREETED = re.compile(
    r"(?:\b(?:hi|hey|hello|dear|thanks?|thank you|thx|ty|cheers|regards|sorry|welcome|congrats"
    r"|thanks to|agree with|reply to|posted by|edited by"
    r"|hallo|moin|servus|lieber?|danke|dank|gru(?:ß|ss)"
    r"|grüße|lg|vg|mfg|hola|gracias|saludos|bonjour|salut|merci|ciao|grazie|привет|спасибо)"
    r"(?: again| so much| a lot)?[ ,!:]{1,3}|@ ?)\Z",
    re.IGNORECASE,
)
_LINE_START = re.compile(r"\n[ >*~–—-]*\Z")
_SENTENCE_START = re.compile(r"(?:\n|[.!?:…] )\W*\Z")
_LAST_WORD = re.compile(r"\b([^\W\d_]{2,}) \Z")
_LAST_INNER_WORD = re.compile(rf"[\w,] {_LAST_WORD.pattern}")  # not the first of its sentence
_DETERMINED = re.compile(
    r"\b(?:d(?:er|ie|as|e[mns])|(?:[kmds]?ein|dies|jed|unser|ihr)(?:e[mnrs]?)?|[aiz]u?m|vom|zur)"
    r"(?: [a-zäöüß]+e[mnrs]?)? \Z",
    re.IGNORECASE,
)
_ARTICLE = re.compile(r"\b(?:an?|the|my|your|his|her|its|our|their|some|any) \Z", re.IGNORECASE)
_SET_OFF = re.compile(r"\W{0,4}\n| ?[,:!@，：、،]| [–—-]|[–—-] ")
_CLAUSE_END = re.compile(r" ?[\n,.!?;:)]")
_SPEAKS = re.compile(
    r"(?: already| bereits| schon)? (?:wrote|writes|said|says|mentioned|suggest(?:s|ed)"
    r"|point(?:s|ed) out|is (?:right|wrong)"
    r"|schrieb|schreibt|sagte?|hat (?:geschrieben|recht)|a écrit|escribió)\b"
    r"|['’]s (?:\w+ )?(?:post|comment|answer|reply|point|suggestion|advice|idea|question|proposal)"
)
_SIGNATURE = re.compile(r"((?: [A-ZÀ-Þ][^\W\d_]*){0,2})(?:\W{0,4}\n| (?:x+\b|@|http|recently))")
_WORD_GOES_ON = re.compile(r"\w|['’](?!s\b)[^\W\d_]")
_NEXT_WORD = re.compile(r"[ -]([^\W\d_]{2,})")


class Sign(Enum):
    """What it takes for a word to count as the name."""

    NONE = auto()  # bob_77
    CAPITAL = auto()  # Ann, Ann Lee
    ADDRESS = auto()  # only where it is greeted, signed or quoted


class _Name(NamedTuple):
    author: str
    sign: Sign


def folded(text: str) -> str:
    """In lower case, and as long as the text."""
    return text.replace("İ", "I").lower()


def squeezed(text: str) -> str:
    """As a name stands in an address: "Ann Lee" is ann-lee, ann.lee or annlee."""
    return _BETWEEN_LETTERS.sub("", folded(text))


class Names:
    """Some writers. Those in `guarded` may be firms or namesakes, so a capital is too little."""

    def __init__(
        self,
        authors: Iterable[str] = (),
        guarded: Iterable[str] = (),
        topic: Sequence[str] = (),
        is_coined: Callable[[str], bool] = lambda author: False,
    ) -> None:
        """`topic` is what the corpus is about. Its words stay, even if someone signs with them.

        `is_coined` tells a name such as zyxfan from one such as coffee.
        """
        self._is_coined = is_coined
        stay = NOBODY.union(WORD.findall(folded(" ".join(topic)))) if topic else NOBODY
        self._names: dict[str, _Name] = {}
        self._in_addresses: dict[str, str] = {}
        first_names: dict[str, set[str]] = defaultdict(set)
        for group, plain in ((guarded, Sign.ADDRESS), (authors, Sign.CAPITAL)):
            for author in group:
                core = _CORE.search(" ".join(author.split()))
                name = core[0] if core else ""
                key = folded(name)
                if len(key) < 2 or key.isdecimal() or stay.issuperset(WORD.findall(key)):
                    continue
                self._names[key] = _Name(author, Sign.NONE if _HANDLE.search(name) else plain)
                if plain is Sign.CAPITAL and key not in ORDINARY and len(key) > 2:
                    self._in_addresses[squeezed(key)] = author
                if (first := _FIRST_NAME.match(name)) and folded(first[0]) not in stay:
                    first_names[folded(first[0])].add(author)
        for key, bearers in first_names.items():
            self._names.setdefault(
                key, _Name(min(bearers) if len(bearers) == 1 else key, Sign.ADDRESS)
            )
        self._by_word: dict[str, list[str]] = defaultdict(list)
        for key in self._names:
            self._by_word[WORD.findall(key)[0]].append(key)

    def in_address(self, part: str) -> str | None:
        """The writer whom this whole part of a URL names."""
        return self._in_addresses.get(squeezed(part))

    def replace(
        self, text: str, lang: str | None, rename: Callable[[str], str], writer: str | None = None
    ) -> str:
        """`writer` wrote the text. Their own name would give their pseudonym away."""
        lines = f"\n{text}\n"
        pieces: list[str] = []
        done = 1
        for start, end, name in self._occurrences(lines):
            if start < done:
                continue
            signed = name.author == writer and _signature_end(lines, start, end)
            if (
                signed
                or _is_name(lines, start, end, name.sign, lang)
                or self._is_handle(lines, start, end, name)
            ):
                pieces += (lines[done:start], rename(name.author))
                done = signed or end
        return "".join(pieces) + lines[done:-1]

    def _is_handle(self, text: str, start: int, end: int, name: _Name) -> bool:
        """Whether it is the name even with no capital and no greeting."""
        written, before = text[start:end], text[max(0, start - _REACH) : start]
        return (
            name.sign is Sign.CAPITAL
            and len(written) >= _MIN_COINED
            and written.islower()
            and written not in ORDINARY
            and name.author.isalpha()
            and not (_ARTICLE.search(before) or _DETERMINED.search(before))
            and self._is_coined(name.author)
        )

    def replace_all(self, text: str, stand_in: str) -> str:
        """Also where a name may be an ordinary word."""
        spelled = [text[start - 1 : end - 1] for start, end, _ in self._occurrences(f"\n{text}\n")]
        return (
            re.sub(rf"\b(?:{'|'.join(map(re.escape, spelled))})\b", stand_in, text)
            if spelled
            else text
        )

    def _occurrences(self, text: str) -> list[tuple[int, int, _Name]]:
        """In order, and the longest first. The text starts and ends with a line break."""
        lower = folded(text)
        keys: Iterable[str] = self._names
        if len(self._names) > min(_FEW, len(text) // 4):
            words = self._by_word.keys() & WORD.findall(lower)
            keys = (key for word in words for key in self._by_word[word])
        found = []
        for key in filter(lower.__contains__, keys):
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


def _is_name(text: str, start: int, end: int, sign: Sign, lang: str | None) -> bool:
    if sign is Sign.NONE:
        return True
    written, before = text[start:end], text[max(0, start - _REACH) : start]
    words = WORD.findall(written)
    capital, ordinary = words[0][0].isupper(), folded(written) in ORDINARY
    if _GREETED.search(before) and (capital or not ordinary or _CLAUSE_END.match(text, end)):
        return True
    if _LINE_START.search(before) and _SET_OFF.match(text, end):
        return True
    if (capital or not ordinary) and _SPEAKS.match(text, end):
        return True
    if not capital:
        return False
    if before.endswith(", ") and text[end] in "!\n":
        return True
    if sign is Sign.ADDRESS:
        return False
    if len(words) > 1:
        return not words[-1][0].islower()
    if ordinary and (_SENTENCE_START.search(before) or written.isupper()):
        return False
    if lang == "de":  # where every noun has a capital
        return not _DETERMINED.search(before)
    # Beside another capital it is part of someone else's name, or of a title.
    leading = _LAST_WORD if ordinary else _LAST_INNER_WORD
    neighbours = (leading.search(before), _NEXT_WORD.match(text, end))
    return not any(word and word[1][0].isupper() for word in neighbours)
