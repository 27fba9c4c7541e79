"""What leaves the corpus in place of names and of contact, payment and identity data."""

import hmac
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Protocol
from urllib.parse import unquote_plus

from ugcmill.core.privacy import contacts, identifiers, people, streets
from ugcmill.core.privacy.names import Names, lowered
from ugcmill.core.privacy.phones import SEVEN_DIGITS, find_phones
from ugcmill.core.privacy.spans import Scanner, Span, bare, bare_words, merged, replaced
from ugcmill.core.privacy.wordlists import NOBODY, is_famous
from ugcmill.core.text.tokens import words

PSEUDONYM = re.compile(r"user-[0-9a-f]{12}")
NAME = "[name]"

_SCANNER: Scanner[object] = Scanner(
    (*contacts.RULES, *identifiers.RULES, *streets.RULES, *people.RULES)
)
_NO_DIGITS = bytes(set(range(256)) - set(b"0123456789\xef"))  # \xef starts a full-width one
# After an @: a firm's account, or program code.
_NO_PERSON = re.compile(
    r"(?i).{2,}(?:support|help|cares|assist|official|airways|airlines|_air|bahn)|(?-i:\w+Air)"
    r"|\w*method|property|override|media|param|import|returns?|autowired"
)
_MENTION = re.compile(
    r"(?:@(?<![\w@]@)|u/(?<![\w/]u/)|/u/(?<![\w/]/u/))(?P<name>\d{0,2}[^\W\d]\w*(?:[.-]\w+)*)"
)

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

_PEOPLE = r"(?:u|users?|members?|mitglied(?:er)?|profil[es]{0,2}|authors?)"
_PROFILE_LINK = re.compile(
    r"(?:https?://|www\.)[\w.-]{1,253}/(?:(?:[\w-]+/){0,2}(?:index\.php\?/?)?"
    rf"(?:{_PEOPLE}/|people/|@|(?:user|member\w*\.php|profile\.php)\?)"
    r"|in/|[^\s?]{0,99}\?(?:showuser=|action=profile))"
    r"[^\s)\]>\"]*[\w/]"
    r"|(?:https?://|\b(?<!pic\.))(?:www\.)?(?:(?:twitter|x|facebook|instagram|github)\.com|(?:t|wa|paypal)\.me)/"
    r"[\w.-]{0,60}\w/?(?![\w/.-]{0,9}\w)"
)
_LINK = re.compile(r"https?://[^\s<>\"]*[^\s<>\").,']")
_HOST = re.compile(r"(?:\w{1,20}://[^/?#]*)?")
_LOGIN = re.compile(r"(?<=://)[^/]*@")
_ADDRESS_PART = re.compile(r"(?<=[/#=@~])[^/?#&=;@~]++(?!=)")
_NAMED_PART = re.compile(
    rf"([/?]{_PEOPLE}/|/[@~]|[?&;](?:u|user(?:name)?|author)=(?!\d+\b))([\w%][^/?#&;]*)",
    re.IGNORECASE,
)
_ORDINARY_ID = re.compile(r"[A-Za-z_:-]*+\d+|[\da-fA-F-]{20,}|\w+")
_DID = re.compile(r"did(?::|%3A)(?:plc|web)(?::|%3A)[\w.-]+")  # a Bluesky account
_POST_ANCHOR = re.compile(r"#(?:(?:[a-z]+-)?comment|post|p|c|msg|entry|answer|reply)?[-_]?\d+")
_NO_NAMES = Names()

# What the heading of a table's column says of its cells, which have no sentence around them.
_COLUMNS = {
    "[email]": r"e?mail|correo|courriel",
    "[phone]": r"phone|tel|telephone|telefon\w*|mobile|cell|fax|handy|movil",
    "[ip]": r"ip",
    "[address]": r"address|adresse|anschrift|direccion|street|strasse|post ?code|zip|plz",
    "[birthdate]": r"dob|birth ?(?:date|day)?|geburts\w+|naissance|nacimiento",
    "[account]": r"iban|account (?:number|no)|konto\w*",
    "[card]": r"card (?:number|no)|credit card|kreditkarte\w*",
    "[id]": r"passport|ssn|dni",
}
_PERSON_COLUMN = re.compile(
    r"(?:(?:first|last|full|given|family|real|display|screen|user|nick|sur|vor|nach|customer|client"
    r"|contact|reviewer|author|agent|employee|guest|member|patient|respondent|kunden) ?)?name"
    r"|customer|kunde|reviewer|user|agent|assignee|employee|handle|nom|prenom|nombre|apellidos?"
    r"|(?:customer|client|user|member|patient|author|reviewer|kunden) ?(?:id|number|no|nummer|nr)"
)


def leads_somewhere(url: str) -> bool:
    """Tell whether it is a web address, and still whole after masking."""
    return url.startswith(("http://", "https://")) and not PSEUDONYM.search(url)


def _keyed(key: bytes, text: str, size: int) -> str:
    return hmac.digest(key, text.encode(errors="replace"), "sha256")[:size].hex()


@lru_cache(maxsize=64)
def _prefix(key: bytes, site: str | None) -> str:
    """A site's pseudonyms start alike, so that to find a writer takes no search of all sites."""
    return "user-" + _keyed(key, site or "", 1)


@lru_cache(maxsize=1024)
def _pseudonym(key: bytes, name: str, site: str | None) -> str:
    return _prefix(key, site) + _keyed(key, f"{site or ''}\n{' '.join(name.casefold().split())}", 5)


class Authors(Protocol):
    def expect(self, sites: Mapping[str, str]) -> None: ...

    def of_thread(self, thread_id: str, site: str) -> Names: ...

    def in_text(self, text: str, site: str) -> Names: ...

    def writer_of(self, block_id: str) -> str | None: ...


@dataclass(frozen=True, slots=True)
class Mask:
    # Secret and per corpus, so that nobody can try names until one fits.
    key: bytes = field(repr=False)
    authors: Authors | None = None
    names: Names | None = None  # of the thread at hand

    def within(self, thread_id: str, site: str) -> "Mask":
        """Give the mask for the texts of one thread, which name its writers."""
        names = self.authors.of_thread(thread_id, site) if self.authors else self.names
        return Mask(self.key, self.authors, names)

    def writer_of(self, block_id: str | None) -> str | None:
        """Look up a block's writer, where its text is at hand and the block is not."""
        return self.authors.writer_of(block_id) if self.authors and block_id else None

    def author(self, name: str | None, site: str | None) -> str | None:
        """Give a pseudonym, which is always the same for one name on one site."""
        return self._pseudonym(name, site) if name else None

    def _pseudonym(self, name: str, site: str | None) -> str:
        return _pseudonym(self.key, name, site)

    def may_be_from(self, pseudonym: str, site: str) -> bool:
        """Tell whether a pseudonym may be of a site. One in 256 other sites passes too."""
        return pseudonym.startswith(_prefix(self.key, site))

    def text(
        self, text: str, site: str | None = None, lang: str | None = None, writer: str | None = None
    ) -> str:
        """Mask a text."""
        return replaced(text, self.spans(text, site, lang, writer))

    def spans(
        self, text: str, site: str | None = None, lang: str | None = None, writer: str | None = None
    ) -> list[Span]:
        """Give what `text` replaces, in order. `spans.moved` translates offsets with them."""
        return merged(self._found(text, site, lang, writer))

    def quoting(
        self,
        text: str,
        own_text: str,
        site: str | None,
        lang: str | None,
        writer: str | None = None,
    ) -> str:
        """Mask a text with quotes. In a quote, "Ann:" or "Ann said:" names who is quoted."""
        own = set(own_text.split("\n"))
        spans, start = list(self._found(text, site, lang, writer)), 0
        for line in text.split("\n"):
            label = ":" in line and line not in own and _LABEL.match(line)
            if label and not _QUOTE_HEADER.match(line) and lowered(label[1]) not in NOBODY:
                spans += self._quoted(label, site, start)
            start += len(line) + 1
        return replaced(text, merged(spans))

    def identifier(self, value: str, site: str | None) -> str:
        """Mask a source's own id for a post. A personal one becomes a pseudonym, to stay unique."""
        is_writer = self.names and self.names.in_address(value)
        # Most ids are a word and a number, which would pass for a phone number or a handle.
        is_odd = not _ORDINARY_ID.fullmatch(value)
        if is_writer or (is_odd and (_DID.search(value) or self.spans(value, site))):
            return self._pseudonym(value, site)
        return value

    def cell(self, column: str, value: str, site: str | None, lang: str | None = None) -> str:
        """Mask a cell of an imported table's own column, by its heading or else as a text."""
        stand_in = _stand_in_for(column) if value.strip() else None
        if stand_in == NAME:
            return self._pseudonym(value, site)
        return stand_in or self.text(value, site, lang)

    def _found(
        self, text: str, site: str | None, lang: str | None, writer: str | None
    ) -> Iterator[Span]:
        """Where two spans are equal, the earlier one here wins."""
        names = self.names or (
            self.authors.in_text(text, site) if self.authors and site else _NO_NAMES
        )
        if "/" in text:
            yield from self._links(text, site)
        for start, end, author in names.find(text, lang, writer):
            yield Span(start, end, self._pseudonym(author, site))
        yield from self._mentions(text, site, names)
        yield from self._cued(text, site, names)
        if signature := people.find_signature(text, names.is_public):
            yield Span(*signature, self._pseudonym(text[slice(*signature)], site))
        yield from _numbers(text, site)
        if not text.isascii():
            yield from people.find_japanese_names(text)

    def _cued(self, text: str, site: str | None, names: Names) -> Iterator[Span]:
        emails = []
        for kind, at, found in _SCANNER.scan(text):
            if kind is contacts.SPELLED_EMAIL:
                emails.append(at)
            elif isinstance(kind, people.Cue):
                if place := people.person_at(kind, at, found, names.is_public):
                    signed = kind is people.Cue.CLOSING
                    name = text[slice(*place)]
                    yield Span(*place, self._pseudonym(name, site) if signed else NAME)
            elif isinstance(kind, streets.Layout):
                if span := streets.street_at(kind, at, found):
                    yield span
            else:
                yield Span(*found.span("it"), str(kind))
        yield from contacts.find_emails(text, emails)

    def _mentions(self, text: str, site: str | None, names: Names) -> Iterator[Span]:
        """Names after an @ and above a quote. A plain search rules most texts out quickly."""
        if "↑" in text or "писал" in text or _QUOTE_WORDS & bare_words(text):
            for header in _quote_headers(text):
                yield from self._quoted(header, site)
        if "@" in text or "u/" in text:
            for found in _MENTION.finditer(text):
                name = found["name"]
                is_site = lowered(name) == (site or "").partition(".")[0]
                is_public = is_site or is_famous(name) or names.is_topic(name)
                if not is_public and not _NO_PERSON.fullmatch(name):
                    yield from self._quoted(found, site)

    def _quoted(self, found: re.Match[str], site: str | None, offset: int = 0) -> Iterator[Span]:
        """A pseudonym for the match's group, unless that is no name."""
        part = found.lastgroup or 1
        name, (start, end) = found[part], found.span(part)
        if not PSEUDONYM.search(name) and (
            part in ("after", "coded") or not _NOT_NAMES.match(name)
        ):
            yield Span(offset + start, offset + end, self._pseudonym(name, site))

    def _links(self, text: str, site: str | None) -> Iterator[Span]:
        if not any(map(text.__contains__, ("://", "www.", ".com/", ".me/"))):
            return
        for found in _PROFILE_LINK.finditer(text):
            yield Span(*found.span(), "[profile]")
        for found in _LINK.finditer(text):
            url = found[0]
            labels = _host_of(url).partition("//")[2].split(".")[:-1]
            # A link to a writer's own site is as good as one to their profile.
            if self.names and any(map(self.names.in_address, labels)):
                yield Span(*found.span(), "[profile]")
            elif not _PROFILE_LINK.match(url) and (masked := self.address(url, site)) != url:
                yield Span(*found.span(), masked)

    def address(self, url: str, site: str | None) -> str:
        """Mask a URL's path and query. Its host stays: that is the site."""
        page, mark, fragment = url.partition("#")
        return _masked_page(self, page, site) + (mark and self._in_address(mark + fragment, site))

    def _page(self, url: str, site: str | None) -> str:
        host = _host_of(url)
        return _LOGIN.sub("", host) + self._in_address(url[len(host) :], site)

    def _in_address(self, rest: str, site: str | None) -> str:
        if _POST_ANCHOR.fullmatch(rest):
            return rest
        names = self.names or _NO_NAMES
        named = [(start, end, rest[start:end]) for start, end, _ in contacts.find_emails(rest)]
        named += (
            (*found.span(), author)
            for found in _ADDRESS_PART.finditer(rest)
            if (author := names.in_address(unquote_plus(found[0])))
        )
        named += (
            (*found.span(2), unquote_plus(found[2]))
            for found in _NAMED_PART.finditer(rest)
            if found[2] not in NOBODY and not PSEUDONYM.match(found[2])
        )
        named += ((*found.span(), unquote_plus(found[0])) for found in _DID.finditer(rest))
        named += names.find(rest, None)
        spans = (Span(start, end, self._pseudonym(name, site)) for start, end, name in named)
        return replaced(rest, merged(spans))


def _quote_headers(text: str) -> Iterator[re.Match[str]]:
    """The pattern is slow, so it is tried only on the lines that may be one."""
    start = 0
    for line in text.split("\n"):
        if ":" in line or any(map(line.__contains__, ("osted by", "Quote f", "Zitat", "="))):
            yield from _QUOTE_HEADER.finditer(text, start, start + len(line))
        start += len(line) + 1


def _numbers(text: str, site: str | None) -> Iterator[Span]:
    """What has digits and needs no cue word. Counting them rules most texts out quickly."""
    digits = len(text.encode(errors="replace").translate(None, _NO_DIGITS))
    if digits:
        yield from streets.find_streets(text)
    if digits >= 4:
        yield from contacts.find_ip_addresses(text)
    if digits >= 7 and SEVEN_DIGITS.search(text):
        yield from identifiers.find_identifiers(text)
        yield from find_phones(text, site)


def _host_of(url: str) -> str:
    """With its scheme and login; empty if it has none."""
    found = _HOST.match(url)
    return found[0] if found else ""


@lru_cache(maxsize=256)
def _stand_in_for(column: str) -> str | None:
    heading = " ".join(words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column)))
    for stand_in, pattern in _COLUMNS.items():
        if re.search(
            rf"\b(?:{pattern})(?: (?:address|adresse|number|no|nr|code|line)|\d| \d)*$", heading
        ):
            return stand_in
    return NAME if _PERSON_COLUMN.fullmatch(heading) else None


_masked_page = lru_cache(maxsize=8)(Mask._page)  # its blocks come one after another
