"""What leaves the corpus in place of names, e-mail addresses and phone numbers."""

import hmac
import re
from dataclasses import dataclass

from ugcmill.storage.phones import mask_phones

_EMAIL = re.compile(
    r"(?<![\w.%+-])[\w.%+-]{1,64}(?:@|%40| ?[(\[]at[)\]] ?)"
    r"(?:[\w-]{1,63}(?:\.| ?[(\[]dot[)\]] ?)){1,8}[^\W\d_]{2,24}\b",
    re.IGNORECASE,
)
_AT = re.compile(r"@|%40|[(\[]at[)\]]", re.IGNORECASE)
_MENTION = re.compile(r"(?<![\w@])@(?P<name>\d{0,2}[^\W\d]\w*(?:[.-]\w+)*)")
_SAID = r"(?:wrote|said|schrieb|hat geschrieben|a écrit ?|escribió):"
_NAME = r"[^\s:,]{1,30}(?: [^\s:,]{1,20}){0,3}?"
_QUOTE_HEADER = re.compile(
    r"^(?:> ?)*(?:"
    r"(?:(?:Quote: ?)?Originally [Pp]osted by|Quote from:?|Zitat von) "
    r"(?P<after>[^\n:]{1,40}?)(?: on [^\n]{4,40})?:?$"
    rf"|(?:On [^\n]{{4,40}}(?:,|[AP]M) |[^\n,]{{1,20}} ago, |Just now, )?(?P<before>{_NAME})"
    rf"(?: <\[email\]>)? {_SAID}(?= ?↑|$)"
    rf"|(?:(?<=>)|(?<=> ))(?P<inline>{_NAME}) {_SAID}"
    rf"|(?P<linked>{_NAME}): ?↑$"
    r")",
    re.MULTILINE,
)
_LABEL = re.compile(rf"({_NAME}):")
# What begins a sentence rather than a name: "He said:", "The manual said:".
_NOT_NAMES = re.compile(
    r"(?:i|you|he|she|it|we|they|ich|er|sie)$|(?:the|my|a|an|as|and|then|der|die|das|mein\w*) ",
    re.IGNORECASE,
)
_PROFILE_LINK = re.compile(
    r"https?://[\w.-]+/(?:[\w-]+/)?"
    r"(?:(?:u|users?|members?|profile|people|in)/|@|(?:user|member\w*\.php|profile\.php)\?)"
    r"(?P<name>[^\s)\]>]*[\w/])"
)


@dataclass(frozen=True, slots=True)
class Mask:
    key: bytes  # secret and per corpus, so that nobody can try names until one fits

    def author(self, name: str | None, site: str | None) -> str | None:
        """The same name on the same site always gets the same pseudonym."""
        if not name:
            return None
        person = f"{site or ''}\n{' '.join(name.casefold().split())}"
        return "user-" + hmac.digest(self.key, person.encode(errors="replace"), "sha256")[:6].hex()

    def quoting(self, text: str, own_text: str, site: str | None, lang: str | None) -> str:
        """A text with quotes. In a quote, a line like "Ann:" names who is quoted."""
        own = set(own_text.split("\n"))
        lines = []
        for line in text.split("\n"):
            label = line not in own and not re.search(_SAID, line) and _LABEL.fullmatch(line)
            lines.append(f"{self.author(label[1], site)}:" if label else line)
        return self.text("\n".join(lines), site, lang)

    def text(self, text: str, site: str | None = None, lang: str | None = None) -> str:
        def rename(found: re.Match[str]) -> str:
            part = found.lastgroup or 0
            name = found[part]
            if part != "after" and _NOT_NAMES.match(name):
                return found[0]
            start, end = (index - found.start() for index in found.span(part))
            return f"{found[0][:start]}{self.author(name, site)}{found[0][end:]}"

        if _AT.search(text):
            text = _EMAIL.sub("[email]", text)
        if "://" in text:
            text = _PROFILE_LINK.sub("[profile]", text)
        if "@" in text:
            text = _MENTION.sub(rename, text)
        return mask_phones(_QUOTE_HEADER.sub(rename, text), site, lang)
