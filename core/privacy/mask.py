"""What leaves the corpus in place of names and of contact, payment and identity data."""

import hmac
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Protocol
from urllib.parse import unquote_plus

from ugcmill.core.privacy import contacts, identifiers, people, quotes, streets
from ugcmill.core.privacy.columns import stand_in_for
from ugcmill.core.privacy.names import Names, lowered
from ugcmill.core.privacy.phones import SEVEN_DIGITS, find_phones
from ugcmill.core.privacy.spans import Scanner, Span, merged, replaced
from ugcmill.core.privacy.wordlists import NOBODY, is_famous

NAME = people.NAME
PSEUDONYM = re.compile(r"user-[0-9a-f]{12}")

_Cued = tuple[object, int, re.Match[str]]  # as the scanner gives them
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
_PARAMETER = re.compile(r"[?&;]([\w-]{2,30})=([^&;#]{5,})")
_ORDINARY_ID = re.compile(r"[A-Za-z_:-]*+\d+|[\da-fA-F-]{20,}|\w+")
_DID = re.compile(r"did(?::|%3A)(?:plc|web)(?::|%3A)[\w.-]+")  # a Bluesky account
_POST_ANCHOR = re.compile(r"#(?:(?:[a-z]+-)?comment|post|p|c|msg|entry|answer|reply)?[-_]?\d+")
_NO_NAMES = Names()


def is_usable_link(url: str) -> bool:
    """Tell whether it is a web address, and still whole after masking."""
    return url.startswith(("http://", "https://")) and not PSEUDONYM.search(url)


def _keyed(key: bytes, text: str, size: int) -> str:
    return hmac.digest(key, text.encode(errors="replace"), "sha256")[:size].hex()


@lru_cache(maxsize=64)
def _prefix(key: bytes, site: str | None) -> str:
    """Give the start that a site's pseudonyms share, which narrows the search for a writer."""
    return "user-" + _keyed(key, site or "", 1)


@lru_cache(maxsize=1024)
def _pseudonym(key: bytes, name: str, site: str | None) -> str:
    return _prefix(key, site) + _keyed(key, f"{site or ''}\n{' '.join(name.casefold().split())}", 5)


class Authors(Protocol):
    """Looks up a corpus's writers. `StoredAuthors` in storage does so in the database."""

    def expect(self, sites: Mapping[str, str]) -> None: ...

    def of_thread(self, thread_id: str, site: str) -> Names: ...

    def in_text(self, text: str, site: str) -> Names: ...

    def writer_of(self, block_id: str) -> str | None: ...


@dataclass(frozen=True, slots=True)
class Mask:
    """Replaces the personal data in one corpus's texts, URLs and ids."""

    # Secret and per corpus, so that nobody can try names until one fits.
    key: bytes = field(repr=False)
    authors: Authors | None = None
    names: Names | None = None  # of the thread at hand

    def within(self, thread_id: str, site: str) -> "Mask":
        """Give the mask for the texts of one thread, which name its writers."""
        names = self.authors.of_thread(thread_id, site) if self.authors else self.names
        return self if names is self.names else Mask(self.key, self.authors, names)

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
        labels = self._as_writers(text, quotes.find_labels(text, own_text), site)
        spans = (*self._found(text, site, lang, writer), *labels)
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
        stand_in = stand_in_for(column) if value.strip() else None
        if stand_in == NAME:
            return self._pseudonym(value, site)
        return stand_in or self.text(value, site, lang)

    def _found(
        self, text: str, site: str | None, lang: str | None, writer: str | None
    ) -> Iterator[Span]:
        """Find all that is to be masked. Of two equal spans, the earlier one wins."""
        names = self.names or (
            self.authors.in_text(text, site) if self.authors and site else _NO_NAMES
        )
        if "/" in text:
            yield from self._links(text, site)
        for start, end, author in names.find(text, lang, writer):
            yield Span(start, end, self._pseudonym(author, site))
        yield from self._as_writers(text, quotes.find_quoted(text), site)
        yield from self._as_writers(text, _mentions(text, site, names), site)
        cued = list(_SCANNER.scan(text))
        data = [*_cued_data(text, cued), *_numbers(text, site)]
        yield from self._people(text, cued, data, site, names)
        if (capitalised := people.recased(text)) != text:
            yield from self._people(capitalised, _SCANNER.scan(capitalised), data, site, names)
        if names.by_customers:
            yield from people.find_first_names(
                text, lambda name: names.is_writer(name) or names.is_public(name)
            )
        yield from data
        if not text.isascii():
            yield from people.find_japanese_names(text)

    def _people(
        self, text: str, cued: Iterable[_Cued], data: list[Span], site: str | None, names: Names
    ) -> Iterator[Span]:
        """Find private people's names. Whoever signs is the writer, and gets a pseudonym."""
        near = [at for span in data for at in (span.start, span.end)]
        for cue, at, found in cued:
            if cue is people.Cue.NEAR:
                near.append(at)
            elif isinstance(cue, people.Cue) and (
                place := people.person_at(cue, at, found, names.is_public)
            ):
                signs = cue is people.Cue.CLOSING
                yield from self._as_writers(text, [place], site) if signs else [Span(*place, NAME)]
                yield from people.find_listed_after(text, place[1], names.is_public)
        if signature := people.find_signature(text, names.is_public):
            yield from self._as_writers(text, [signature], site)
        if near:
            yield from people.find_names_near(text, near, names.is_public)

    def _as_writers(
        self, text: str, places: Iterable[tuple[int, int]], site: str | None
    ) -> Iterator[Span]:
        for start, end in places:
            if not PSEUDONYM.search(text, start, end):
                yield Span(start, end, self._pseudonym(text[start:end], site))

    def _links(self, text: str, site: str | None) -> Iterator[Span]:
        if not any(map(text.__contains__, ("://", "www.", ".com/", ".me/"))):
            return
        for found in _PROFILE_LINK.finditer(text):
            yield Span(*found.span(), "[profile]")
        for found in _LINK.finditer(text):
            url = found[0]
            labels = _origin_of(url).partition("//")[2].split(".")[:-1]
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
        host = _origin_of(url)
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
        named += (
            (*found.span(2), unquote_plus(found[2]))
            for found in _PARAMETER.finditer(rest)
            # In ?name=Forums and ?mobile=false the values are no one's.
            if stand_in_for(found[1]) not in (None, NAME)
            and any(map(str.isdigit, found[2]))
            and not PSEUDONYM.match(found[2])
        )
        named += ((*found.span(), unquote_plus(found[0])) for found in _DID.finditer(rest))
        named += names.find(rest, None)
        spans = (Span(start, end, self._pseudonym(name, site)) for start, end, name in named)
        return replaced(rest, merged(spans))


def _mentions(text: str, site: str | None, names: Names) -> Iterator[tuple[int, int]]:
    """The places of people's names after an @."""
    if "@" not in text and "u/" not in text:
        return
    for found in _MENTION.finditer(text):
        name = found["name"]
        is_site = lowered(name) == (site or "").partition(".")[0]
        is_public = is_site or is_famous(name) or names.is_topic(name)
        is_code = text.startswith("=", found.end())  # entry[@type="a"]
        if not (is_public or is_code or _NO_PERSON.fullmatch(name)):
            yield found.span("name")


def _cued_data(text: str, cued: Iterable[_Cued]) -> Iterator[Span]:
    """The contact, payment and identity data that cue words point to, and all e-mail addresses."""
    emails = []
    for kind, at, found in cued:
        if kind is contacts.SPELLED_EMAIL:
            emails.append(at)
        elif isinstance(kind, str):
            yield Span(*found.span("it"), kind)
        elif isinstance(kind, streets.Layout) and (span := streets.street_at(kind, at, found)):
            yield span
    yield from contacts.find_emails(text, emails)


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


def _origin_of(url: str) -> str:
    """Give a URL's scheme, login and host, or "" if it has none."""
    found = _HOST.match(url)
    return found[0] if found else ""


_masked_page = lru_cache(maxsize=8)(Mask._page)  # its blocks come one after another
