"""Finds e-mail addresses, handles on other services and IP addresses."""

import re
from collections.abc import Iterable, Iterator
from ipaddress import ip_address, ip_network

from ugcmill.core.privacy.spans import Rule, Span, around, before

_LETTERS = "a-z0-9À-\u052f"  # not those of Japanese, which has no space before an address
_LOCAL = rf"(?<![{_LETTERS}_.+-])[{_LETTERS}_.+-]{{1,64}}+"
_AT_WORD, _DOT_WORD = "(?:at|arobase|arroba|ät)", "(?:dot|punkt|point|punto|ponto)"
_AT = rf"(?:[@＠]|%40| ?[(\[{{<] ?(?:{_AT_WORD}|@) ?[)\]}}>] ?)"
_DOT = rf"(?: ?[(\[{{<] ?(?:{_DOT_WORD}|\.) ?[)\]}}>] ?| {_DOT_WORD} )"
_LABEL = rf"[{_LETTERS}-]{{1,63}}+"
_ENDING = r"(?:com|net|org|edu|gov|info|io|uk|de|at|ch|fr|be|es|mx|ar|it|nl|ca|au|us|eu|in|br|ru)"
_PROSE = r" (?:dot|point) (?:in|at|us|be|it|de|au|es)\b"  # "at this point in time"
_MAIL_HOST = r"(?:g|hot|proton|google)mail|yahoo|outlook|icloud|gmx|aol"
_EMAIL = re.compile(
    rf"{_LOCAL}(?:{_DOT}{_LABEL}){{0,3}}(?:"
    rf"{_AT}(?:{_LABEL}(?:\.|{_DOT})){{1,8}}[a-zа-я]{{2,24}}"
    # With a plain "at" it may be a sentence: "I bought it at example.com".
    rf"| (?:{_AT_WORD}|@) (?:{_LABEL}(?:\.|{_DOT})){{0,3}}{_LABEL}(?!{_PROSE}){_DOT}{_ENDING}"
    rf"| (?:{_AT_WORD}|@) (?:{_MAIL_HOST})(?:\.[a-z]{{2,3}}){{1,2}}"
    rf"| (?:@|arobase|arroba) (?:{_LABEL} ?\. ?){{1,3}}{_ENDING}"
    rf"|@(?:{_MAIL_HOST})"
    r")(?![a-z0-9])"
    # ann.lee at example.com, but not one site at another
    rf"|(?=[a-z]{{1,30}}[._][a-z]{{2}})(?![\w-]{{1,30}}\.{_ENDING}\b)"
    rf"{_LOCAL} at {_LABEL}\.{_ENDING}\b(?![/.]\w)",
    re.IGNORECASE,
)
_AT_SIGN = re.compile(r"[@＠%](?:(?<!%)|40)")
_EMAIL_REACH = 130
_NO_MAILBOX = re.compile(
    r"(?i)(?:me|us|it|is|and|or|one|them|this|look|bought|online|account|address|e?mail) at "
)
_IMAGE = re.compile(r"@\dx\.\w+$")

_SERVICES = """instagram insta ig telegram snapchat snap sc discord skype tiktok twitter facebook fb
    signal kik wechat whatsapp threema venmo paypal cashapp psn gamertag steam twitch reddit youtube
    linkedin mastodon bluesky"""
_ACCOUNT = r"(?:handle|user ?name|name|id|tag|account|nick|pseudo|usuario)"
_IS = (
    r"(?: ?[:=] ?| (?:is|as|at|under|ist|als|unter|hei(?:ß|ss)e ich|c['’]est|c|est|es|soy|como):? )"
)
# A digit, dot or underscore tells a handle from a word: "my Instagram is broken".
_HANDLE = (
    r"(?!www\.|[\w-]+\.(?:com|org|net|de|fr|es)\b|v?[\d.]+\b|\d+[a-z]{1,3}\b)"
    r"(?P<it>(?:live:)?(?=[a-z_])(?=[\w.#]{0,30}?(?:[\d_]|[.#]\w\w))\w[\w.#-]{2,38}\w)(?![\w@/(])"
)
_PLAIN_HANDLE = r"(?!wrong|\w+ed\b|\w+ing\b)(?P<it>[a-z]\w{3,30})(?=[.,)]?(?:\n|$)|[,)])"


def _after(*leads: str) -> str:
    """A pattern for the end of a word that follows one of these. A look-behind has one length."""
    return f"(?:{'|'.join(f'(?<={lead} [a-z]{{{n}}})' for lead in leads for n in range(2, 10))})"


SPELLED_EMAIL = "near an e-mail address with no @"
RULES = (
    Rule(SPELLED_EMAIL, "at", rf" ?[)\]}}>]| {_LABEL}\.{_ENDING}\b"),
    Rule(SPELLED_EMAIL, "arobase arroba", ""),
    Rule(SPELLED_EMAIL, "dot punkt point punto ponto", rf"(?i)[)\]}}>]? {_ENDING}\b"),
    Rule(SPELLED_EMAIL, "gmail hotmail protonmail yahoo outlook icloud gmx aol", r"\.\w"),
    Rule("[handle]", _SERVICES, rf"(?i)(?:[ -]{_ACCOUNT})?{_IS}{_HANDLE}"),
    Rule(
        "[handle]",
        "skype kik wechat gamertag psn venmo snap snapchat insta instagram ig",
        rf"(?i) {_HANDLE}",
    ),
    Rule("[handle]", _SERVICES, rf"(?i){_after('me on', 'mich auf', 'moi sur')},? {_HANDLE}"),
    Rule("[handle]", _SERVICES, rf"(?i:{_after('me on', 'my')})(?: ?: ?| as ){_PLAIN_HANDLE}"),
    Rule("[handle]", _SERVICES, rf"(?i:[ -](?:handle|username|name|id){_IS}){_PLAIN_HANDLE}"),
    Rule("[handle]", "username gamertag benutzername pseudo", rf"(?i){_IS}{_HANDLE}"),
)

_IPV4 = re.compile(r"[0-9](?<![\w.-]\d)\d{0,2}(?:\.\d{1,3}){3}(?![\w-]|\.\d)")
_IPV6 = re.compile(r"(?<![\w:])[23][0-9a-f]{3}(?::[0-9a-f]{0,4}){3,7}(?![\w:])", re.IGNORECASE)
_IP_CUE = re.compile(r"\bip(?:v4)?\b", re.IGNORECASE)
_VERSION_CUE = re.compile(
    r"\b(?:v|ver|versi[oó]n\w*|firmware|fw|build|driver|treiber|release|update\w*|bios)\b\D{0,12}$",
    re.IGNORECASE,
)
# These are the same in every home, and help forums are full of them.
_NOBODYS = tuple(
    map(
        ip_network,
        (
            "0.0.0.0/8", "10.0.0.0/8", "127.0.0.0/8", "169.254.0.0/16", "172.16.0.0/12",
            "192.168.0.0/16", "224.0.0.0/3", "8.8.0.0/16", "1.1.1.1/32",
        ),
    )
)  # fmt: skip


def find_emails(text: str, cues: Iterable[int] = ()) -> Iterator[Span]:
    """Find e-mail addresses. `cues` are the places of any that are spelled out with "dot"."""
    if "@" in text or "＠" in text or "%40" in text:
        cues = (*cues, *(sign.start() for sign in _AT_SIGN.finditer(text)))
    for start, end in around(cues, _EMAIL_REACH):
        for found in _EMAIL.finditer(text, start, end):
            if not _NO_MAILBOX.match(found[0]) and not _IMAGE.search(found[0]):
                yield Span(*found.span(), "[email]")


def find_ip_addresses(text: str) -> Iterator[Span]:
    """Find IP addresses, but not version numbers or the addresses of a home network."""
    for found in _IPV4.finditer(text):
        lead = before(text, found.start())
        is_large = sum(int(part) > 30 for part in found[0].split(".")) >= 2
        if not _VERSION_CUE.search(lead) and (is_large or _IP_CUE.search(lead)):
            yield from _public_address(found)
    if text.count(":") >= 3:
        for found in _IPV6.finditer(text):
            yield from _public_address(found)


def _public_address(found: re.Match[str]) -> Iterator[Span]:
    try:
        address = ip_address(found[0])
    except ValueError:
        return
    if not any(address in network for network in _NOBODYS):
        yield Span(*found.span(), "[ip]")
