"""What leaves the corpus in place of names, e-mail addresses and phone numbers."""

import hmac
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Protocol
from urllib.parse import unquote_plus

from ugcmill.core.privacy.names import NOBODY, Names, folded
from ugcmill.core.privacy.phones import mask_phones

NAME = "[name]"
PSEUDONYM = re.compile(r"user-[0-9a-f]{12}")

_EMAIL = re.compile(
    r"(?<![\w.%+-])[\w.%+-]{1,64}(?:@|%40| ?[(\[]at[)\]] ?)"
    r"(?:[\w-]{1,63}(?:\.| ?[(\[]dot[)\]] ?)){1,8}[^\W\d_]{2,24}\b",
    re.IGNORECASE,
)
_ATS = ("@", "%40", "at]", "at)", "At]", "At)", "T]", "T)")
_MENTION = re.compile(r"(?:(?<![\w@])@|(?<![\w/])/?u/)(?P<name>\d{0,2}[^\W\d]\w*(?:[.-]\w+)*)")

_VERBS = (
    "wrote", "said", "schrieb", "hat geschrieben", "a écrit", "escribió", "escreveu", "ha scritto",
    "schreef", "skrev", "napisał", "писал",
)  # fmt: skip
_SIGNS_WITH_COLON = (*_VERBS, "In reply to", "↑")
_OTHER_SIGNS = ("osted by", "Quote from", "Zitat von", "ote=", "OTE=")
_SAID = rf"(?:{'|'.join(_VERBS)})(?:\([aа]\))? ?:"
_NAME = r"[^\s:,]{1,30}(?: [^\s:,]{1,20}){0,3}?"
_WHEN = r"(?: (?:on|am) [^\n]{4,40})?"
_QUOTE_HEADER = re.compile(
    r"^(?:> ?)*(?:"
    r"(?:(?:Quote: ?|Zitat: ?)?(?:Originally [Pp]osted by|Quote from|Zitat von):?) "
    rf"(?P<after>[^\n:]{{1,40}}?){_WHEN}(?::|$)"
    rf"|In reply to (?P<answered>{_NAME}) ?:"
    rf"|Am [^\n]{{4,40}} schrieb (?P<german>{_NAME})(?: <\[email\]>)?:"
    rf"|(?P<dated>{_NAME}) (?:wrote on|schrieb am) [^\n]{{4,40}}:$"
    rf"|(?:On [^\n]{{4,40}}(?:,|[AP]M) |[^\n,]{{1,20}} ago, |Just now, )?(?P<before>{_NAME})"
    rf"(?: <\[email\]>)? {_SAID}(?= ?↑|$|\w)"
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
# People sign with their real names, which no byline tells us.
_SIGN_OFF = re.compile(
    r"(?:^|(?<=[.!?] ))(?i:(?:(?:kind|best|warm|viele|liebe|beste|schöne|mit freundlichen) )?"
    r"(?:regards|wishes|cheers|sincerely|gr[uü](?:ß|ss)(?:en?)?|lg|vg|mfg|saludos|cordialement)"
    r"[,.!]?\s+|(?:thanks|thank you|best),\n+)[-~]? ?"
    r"(?P<name>[A-ZÀ-Þ][a-zß-ÿ]+(?:[ -][A-ZÀ-Þ][a-zß-ÿ]*){0,2})\.?\s*\Z",
    re.MULTILINE,
)
_SIGN_OFF_LENGTH = 70

_PEOPLE = r"(?:u|users?|members?|mitglied(?:er)?|profil[es]{0,2}|authors?)"
_PROFILE_LINK = re.compile(
    r"(?:https?://|www\.)[\w.-]{1,253}/(?:(?:[\w-]+/){0,2}(?:index\.php\?/?)?"
    rf"(?:{_PEOPLE}/|people/|@|(?:user|member\w*\.php|profile\.php)\?)"
    r"|in/|[^\s?]{0,99}\?(?:showuser=|action=profile))"
    r"[^\s)\]>\"]*[\w/]"
    r"|(?:https?://|\b)(?:www\.)?(?:twitter|x|facebook|instagram|github)\.com/"
    r"[\w.-]{0,60}\w/?(?![\w/.-]{0,9}\w)"
)
_LINK = re.compile(r"https?://[^\s<>\"]+")
_HOST = re.compile(r"(?:\w+://[^/?#]*)?")
_LOGIN = re.compile(r"(?<=//)[^/]*@")
_ADDRESS_PART = re.compile(r"(?<=[/#=@~])[^/?#&=;@~]++(?!=)")
_NAMED_PART = re.compile(
    rf"([/?]{_PEOPLE}/|/[@~]|[?&;](?:u|user(?:name)?|author)=(?!\d+\b))([^/?#&;]+)", re.IGNORECASE
)
_NO_NAMES = Names()


def leads_somewhere(url: str) -> bool:
    """Whether it is a web address, and still whole after masking."""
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
        """For the texts of one thread, which name its writers."""
        names = self.authors.of_thread(thread_id, site) if self.authors else self.names
        return Mask(self.key, self.authors, names)

    def writer_of(self, block_id: str | None) -> str | None:
        """For `text`, where a block's text is at hand and the block is not."""
        return self.authors.writer_of(block_id) if self.authors and block_id else None

    def author(self, name: str | None, site: str | None) -> str | None:
        """The same name on the same site always gets the same pseudonym."""
        return self._pseudonym(name, site) if name else None

    def _pseudonym(self, name: str, site: str | None) -> str:
        return _pseudonym(self.key, name, site)

    def may_be_from(self, pseudonym: str, site: str) -> bool:
        """True of its own site, and of one in 256 others."""
        return pseudonym.startswith(_prefix(self.key, site))

    def _renamed(self, found: re.Match[str], site: str | None) -> str:
        """The match, with a pseudonym for its group."""
        part = found.lastgroup or 1
        name = found[part]
        if PSEUDONYM.search(name) or (part not in ("after", "coded") and _NOT_NAMES.match(name)):
            return found[0]
        start, end = (index - found.start() for index in found.span(part))
        return f"{found[0][:start]}{self._pseudonym(name, site)}{found[0][end:]}"

    def quoting(
        self,
        text: str,
        own_text: str,
        site: str | None,
        lang: str | None,
        writer: str | None = None,
    ) -> str:
        """A text with quotes. In a quote, "Ann:" or "Ann said:" names who is quoted."""
        own = set(own_text.split("\n"))
        lines = text.split("\n")
        for at, line in enumerate(lines):
            label = ":" in line and line not in own and _LABEL.match(line)
            if label and not _QUOTE_HEADER.match(line) and folded(label[1]) not in NOBODY:
                lines[at] = self._renamed(label, site) + line[label.end() :]
        return self.text("\n".join(lines), site, lang, writer)

    def text(
        self, text: str, site: str | None = None, lang: str | None = None, writer: str | None = None
    ) -> str:
        """Each step is first ruled out by a plain search, which is many times quicker."""

        def rename(found: re.Match[str]) -> str:
            return self._renamed(found, site)

        def has(signs: tuple[str, ...]) -> bool:
            return any(map(text.__contains__, signs))

        if has(_ATS):
            text = _EMAIL.sub("[email]", text)
        if "/" in text:
            text = _PROFILE_LINK.sub("[profile]", text)
            text = _LINK.sub(lambda link: self._link(link[0], site), text)
        if has(_OTHER_SIGNS) or (":" in text and has(_SIGNS_WITH_COLON)):
            text = _QUOTE_HEADER.sub(rename, text)
        names = self.names or (self.authors and site and self.authors.in_text(text, site))
        if names:
            text = names.replace(text, lang, lambda name: self._pseudonym(name, site), writer)
        if "@" in text or "u/" in text:
            text = _MENTION.sub(rename, text)
        signed = _SIGN_OFF.search(text, max(0, len(text) - _SIGN_OFF_LENGTH))
        if signed and NOBODY.isdisjoint(folded(signed["name"]).split()):
            text = text[: signed.start()] + rename(signed)
        return mask_phones(text, site, lang)

    def _link(self, url: str, site: str | None) -> str:
        """In a text, a link to a writer's own site is as good as one to their profile."""
        labels = _HOST.findall(url)[0].partition("//")[2].split(".")[:-1]
        own = self.names and any(map(self.names.in_address, labels))
        return "[profile]" if own else self.address(url, site)

    def address(self, url: str, site: str | None) -> str:
        """A URL whose path and query name nobody. Its host stays: that is the site."""
        page, mark, fragment = url.partition("#")
        return _masked_page(self, page, site) + (mark and self._in_address(mark + fragment, site))

    def _page(self, url: str, site: str | None) -> str:
        host = _HOST.findall(url)[0]
        return _LOGIN.sub("", host) + self._in_address(url[len(host) :], site)

    def _in_address(self, rest: str, site: str | None) -> str:
        names = self.names or _NO_NAMES

        def rename(name: str) -> str:
            return name if PSEUDONYM.match(name) else self._pseudonym(unquote_plus(name), site)

        def whole_part(found: re.Match[str]) -> str:
            author = names.in_address(unquote_plus(found[0]))
            return self._pseudonym(author, site) if author else found[0]

        if "@" in rest or "%40" in rest:
            rest = _EMAIL.sub(lambda found: rename(found[0]), rest)
        rest = _ADDRESS_PART.sub(whole_part, rest)
        rest = _NAMED_PART.sub(lambda at: at[0] if at[2] in NOBODY else at[1] + rename(at[2]), rest)
        return names.replace(rest, None, lambda name: self._pseudonym(name, site))


_masked_page = lru_cache(maxsize=8)(Mask._page)  # its blocks come one after another
