"""Finds the names above quotes: "Ann wrote:", "Zitat von Ann"."""

import re
from collections.abc import Iterator

from ugcmill.core.privacy.names import lowered
from ugcmill.core.privacy.spans import bare, bare_words
from ugcmill.core.privacy.wordlists import NOBODY

_VERBS = (
    "wrote", "said", "schrieb", "hat geschrieben", "a écrit", "escribió", "escreveu", "ha scritto",
    "schreef", "skrev", "napisał", "писал",
)  # fmt: skip
# Every header of a quote has one of these words, an arrow, or the Russian verb.
_QUOTE_WORDS = frozenset(bare(" ".join(_VERBS)).split()) - {b"a", b"ha", b"hat"}
_QUOTE_WORDS |= {b"posted", b"quote", b"zitat", b"reply"}
_SAID = rf"(?:{'|'.join(_VERBS)})(?:\([aа]\))? ?:"
_NAME = r"[^\s:,]{1,30}(?: [^\s:,]{1,20}){0,3}?"
_WHEN = r"(?: (?:on|am) [^\n]{4,40})?"
_QUOTE_HEADER = re.compile(
    r"^(?:> ?)*(?:"
    r"(?:(?:Quote: ?|Zitat: ?)?(?:Originally [Pp]osted by|Quote from|Zitat von):?) "
    rf"(?P<after>[^\n:]{{1,40}}?){_WHEN}(?::|$)"
    rf"|In reply to (?P<answered>{_NAME}) ?:"
    rf"|Am [^\n]{{4,40}} schrieb (?P<german>{_NAME})(?: <[^\s>]{{1,80}}>)?:"
    rf"|(?P<dated>{_NAME}) (?:wrote on|schrieb am) [^\n]{{4,40}}:$"
    rf"|(?:On [^\n]{{4,40}}(?:,|[AP]M) |[^\n,]{{1,20}} ago, |Just now, )?(?P<before>{_NAME})"
    rf"(?: <[^\s>]{{1,80}}>)? {_SAID}(?= ?↑|$|\w)"
    rf"|(?:(?<=>)|(?<=> ))(?P<inline>{_NAME}) {_SAID}"
    rf"|(?P<linked>{_NAME}): ?↑$"
    r")"
    r"|\[(?:quote|QUOTE)=\"?(?P<coded>[^\n\]\";,]{1,40})",
    re.MULTILINE,
)
_LABEL = re.compile(rf"({_NAME})(?::$|(?= {_SAID}))")
# What begins a sentence rather than a name: "He said:", "The manual said:".
_NOT_NAMES = re.compile(
    r"(?:i|you|he|she|it|we|they|ich|er|sie)$|(?:the|my|a|an|as|and|then|der|die|das|mein\w*) ",
    re.IGNORECASE,
)


def find_quoted(text: str) -> Iterator[tuple[int, int]]:
    """Give the place of the name in each header of a quote."""
    if "↑" not in text and "писал" not in text and not _QUOTE_WORDS & bare_words(text):
        return
    for start, line in _lines(text):
        # The pattern is slow, so it is tried only on the lines that may be a header.
        if any(map(line.__contains__, (":", "osted by", "Quote f", "Zitat", "="))):
            for header in _QUOTE_HEADER.finditer(text, start, start + len(line)):
                part = header.lastgroup or 1
                if part in ("after", "coded") or not _NOT_NAMES.match(header[part]):
                    yield header.span(part)


def find_labels(text: str, own_text: str) -> Iterator[tuple[int, int]]:
    """Give the place of each "Ann:" or "Ann said:" that stands inside a quote."""
    own = set(own_text.split("\n"))
    for start, line in _lines(text):
        label = ":" in line and line not in own and _LABEL.match(line)
        is_name = label and lowered(label[1]) not in NOBODY and not _NOT_NAMES.match(label[1])
        if label and is_name and not _QUOTE_HEADER.match(line):
            yield start, start + label.end(1)


def _lines(text: str) -> Iterator[tuple[int, str]]:
    start = 0
    for line in text.split("\n"):
        yield start, line
        start += len(line) + 1
