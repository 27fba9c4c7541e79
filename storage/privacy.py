"""What leaves the corpus in place of names, e-mail addresses and phone numbers."""

import hmac
import re
from dataclasses import dataclass
from urllib.parse import unquote

from ugcmill.storage.phones import mask_phones

_EMAIL = re.compile(
    r"(?<![\w.%+-])[\w.%+-]{1,64}(?:@|%40| ?[(\[]at[)\]] ?)"
    r"(?:[\w-]{1,63}(?:\.| ?[(\[]dot[)\]] ?)){1,8}[^\W\d_]{2,24}\b",
    re.IGNORECASE,
)
_AT = ("@", "%40", "at)", "at]", "AT)", "AT]")
_MENTION = re.compile(r"(?<![\w@])@(?P<name>[^\W\d]\w*(?:[.-]\w+)*)")
_QUOTE_HEADER = re.compile(
    r"^(?:> ?)*(?:"
    r"(?:(?:Quote: ?)?Originally [Pp]osted by|Quote from:?|Zitat von) "
    r"(?P<after>[^\n:]{1,40}?)(?: on [^\n]{4,40})?:?$"
    r"|(?:On [^\n]{4,40}, |[^\n,]{1,20} ago, )?(?P<before>[^\s:]{1,30}(?: [^\s:]{1,20})?) "
    r"(?:wrote|said|schrieb|hat geschrieben|a écrit ?|escribió):(?= ?↑|$)"
    r")",
    re.MULTILINE,
)
_PRONOUNS = {"i", "you", "he", "she", "it", "we", "they", "ich", "er", "sie"}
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

    def text(self, text: str, site: str | None = None, lang: str | None = None) -> str:
        def rename(found: re.Match[str]) -> str:
            part = found.lastgroup or 0
            name = unquote(found[part])
            if name.casefold() in _PRONOUNS:
                return found[0]
            start, end = (index - found.start() for index in found.span(part))
            return f"{found[0][:start]}{self.author(name, site)}{found[0][end:]}"

        if any(sign in text for sign in _AT):
            text = _EMAIL.sub("[email]", text)
        if "://" in text:
            text = _PROFILE_LINK.sub("[profile]", text)
        if "@" in text:
            text = _MENTION.sub(rename, text)
        return mask_phones(_QUOTE_HEADER.sub(rename, text), site, lang)
