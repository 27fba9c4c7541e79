"""What leaves the corpus in place of names, e-mail addresses and phone numbers."""

import hmac
import re
from dataclasses import dataclass
from typing import Protocol
from urllib.parse import unquote_plus

from ugcmill.storage.names import NOBODY, Names, folded
from ugcmill.storage.phones import mask_phones

PSEUDONYM = re.compile(r"user-[0-9a-f]{12}")

_EMAIL = re.compile(
    r"(?<![\w.%+-])[\w.%+-]{1,64}(?:@|%40| ?[(\[]at[)\]] ?)"
    r"(?:[\w-]{1,63}(?:\.| ?[(\[]dot[)\]] ?)){1,8}[^\W\d_]{2,24}\b",
    re.IGNORECASE,
)
_MENTION = re.compile(r"(?:(?<![\w@])@|(?<![\w/])/?u/)(?P<name>\d{0,2}[^\W\d]\w*(?:[.-]\w+)*)")

_VERBS = (
    "wrote", "said", "schrieb", "hat geschrieben", "a écrit", "escribió", "escreveu", "ha scritto",
    "schreef", "skrev", "napisał", "писал",
)  # fmt: skip
_LEADS = ("osted by", "Quote from", "Zitat von", "In reply to", "↑", "[quote=", "[QUOTE=")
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
    rf"(?: <\[email\]>)? {_SAID}(?! (?!↑))"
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

_PEOPLE = r"(?:u|users?|members?|mitglied(?:er)?|profil[es]{0,2}|people|authors?)"
_PROFILE_LINK = re.compile(
    r"(?:https?://|www\.)[\w.-]+/(?:(?:[\w-]+/){0,2}(?:index\.php\?/?)?"
    rf"(?:{_PEOPLE}/|@|(?:user|member\w*\.php|profile\.php)\?)|in/|[^\s?]*\?(?:showuser=|action=profile))"
    r"[^\s)\]>\"]*[\w/]"
    r"|(?:https?://|\b)(?:www\.)?(?:twitter|x|facebook|instagram|github)\.com/[\w.-]*\w/?(?![\w/.-]*\w)"
)
_LINK = re.compile(r"https?://[^\s<>\"]+")
_HOST = re.compile(r"(?:\w+://[^/?#]*)?")
_LOGIN = re.compile(r"(?<=//)[^/]*@")
_ADDRESS_PART = re.compile(r"[^/?#&=;@~]+")
_NAME_FOLLOWS = re.compile(
    rf"(?:[/?]{_PEOPLE}/|/[@~]|[?&;](?:u|user(?:name)?|author)=)\Z", re.IGNORECASE
)
_NO_NAMES = Names()


def leads_somewhere(url: str) -> bool:
    """Whether it is a web address, and still whole after masking."""
    return url.startswith(("http://", "https://")) and not PSEUDONYM.search(url)


class Authors(Protocol):
    def of_thread(self, thread_id: str, site: str) -> Names: ...

    def in_text(self, text: str, site: str) -> Names: ...


@dataclass(frozen=True, slots=True)
class Mask:
    key: bytes  # secret and per corpus, so that nobody can try names until one fits
    authors: Authors | None = None
    names: Names | None = None  # of the thread at hand

    def within(self, thread_id: str, site: str) -> "Mask":
        """For the texts of one thread, which name its writers."""
        return Mask(
            self.key, self.authors, self.authors and self.authors.of_thread(thread_id, site)
        )

    def author(self, name: str | None, site: str | None) -> str | None:
        """The same name on the same site always gets the same pseudonym."""
        return self._pseudonym(name, site) if name else None

    def _pseudonym(self, name: str, site: str | None) -> str:
        person = f"{site or ''}\n{' '.join(name.casefold().split())}"
        return "user-" + hmac.digest(self.key, person.encode(errors="replace"), "sha256")[:6].hex()

    def _renamed(self, found: re.Match[str], site: str | None) -> str:
        """The match, with a pseudonym for its group."""
        part = found.lastgroup or 1
        name = found[part]
        if PSEUDONYM.search(name) or (part not in ("after", "coded") and _NOT_NAMES.match(name)):
            return found[0]
        start, end = (index - found.start() for index in found.span(part))
        return f"{found[0][:start]}{self._pseudonym(name, site)}{found[0][end:]}"

    def quoting(self, text: str, own_text: str, site: str | None, lang: str | None) -> str:
        """A text with quotes. In a quote, "Ann:" or "Ann said:" names who is quoted."""
        own = set(own_text.split("\n"))
        lines = text.split("\n")
        for at, line in enumerate(lines):
            label = ":" in line and line not in own and _LABEL.match(line)
            if label and not _QUOTE_HEADER.match(line) and folded(label[1]) not in NOBODY:
                lines[at] = self._renamed(label, site) + line[label.end() :]
        return self.text("\n".join(lines), site, lang)

    def text(self, text: str, site: str | None = None, lang: str | None = None) -> str:
        """Each step is first ruled out by a plain search, which is many times quicker."""

        def rename(found: re.Match[str]) -> str:
            return self._renamed(found, site)

        lower = text.lower()
        if any(sign in lower for sign in ("@", "%40", "at]", "at)")):
            text = _EMAIL.sub("[email]", text)
        if "/" in text:
            text = _PROFILE_LINK.sub("[profile]", text)
            text = _LINK.sub(lambda link: self.address(link[0], site), text)
        if any(sign in text for sign in (*_VERBS, *_LEADS)):
            text = _QUOTE_HEADER.sub(rename, text)
        names = self.names or (self.authors and site and self.authors.in_text(text, site))
        if names:
            text = names.replace(text, lang, lambda name: self._pseudonym(name, site))
        if "@" in text or "u/" in text:
            text = _MENTION.sub(rename, text)
        signed = _SIGN_OFF.search(text, max(0, len(text) - _SIGN_OFF_LENGTH))
        if signed and NOBODY.isdisjoint(folded(signed["name"]).split()):
            text = text[: signed.start()] + rename(signed)
        return mask_phones(text, site, lang)

    def address(self, url: str, site: str | None) -> str:
        """A URL whose path and query name nobody. Its host stays: that is the site."""
        names = self.names or _NO_NAMES
        host = _HOST.findall(url)[0]
        rest = url[len(host) :]
        if "@" in rest or "%40" in rest:
            rest = _EMAIL.sub(lambda found: self._pseudonym(found[0], site), rest)

        def rename(found: re.Match[str]) -> str:
            part = unquote_plus(found[0])
            if author := names.in_address(part):
                return self._pseudonym(author, site)
            if _NAME_FOLLOWS.search(rest, max(0, found.start() - 12), found.start()):
                return found[0] if PSEUDONYM.match(part) else self._pseudonym(part, site)
            return names.replace(found[0], None, lambda name: self._pseudonym(name, site))

        return _LOGIN.sub("", host) + _ADDRESS_PART.sub(rename, rest)
