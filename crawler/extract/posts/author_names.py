"""The name in a byline, without the words around it."""

import re
from collections.abc import Collection
from functools import lru_cache
from itertools import takewhile

from ugcmill.crawler.extract import class_roles as roles
from ugcmill.crawler.extract.dates import MAX_LENGTH, is_day_name, looks_like_date
from ugcmill.crawler.extract.dom_index import Node
from ugcmill.crawler.extract.text import squeeze, visible

MAX_NAME = 60
# For an address in lower case, since a pattern that ignores case cannot skip ahead.
_PROFILE = re.compile(
    r"/(?:u|users?|members?|profiles?|people|profil|mitglied(?:er)?|benutzer|membres?|"
    r"usuarios?|author|persona|utente|uzytkownik|uye|space)[/.?-]|member(?:list)?\.php|profile?\.|action=profile|"
    r"u(?<=[?&;]u)(?:id|ser_?id)?=|showuser=|/[~@]\w|viewprofile|user_?info"
)
_SAYS = (
    r"(?:says?|said|wrote|writes|replied|commented|sagte?|schrieb|schreibt|meinte?|a dit|a écrit|"
    r"dit|dice|dijo|escribió|ha detto|ha scritto|disse|escreveu|zegt|schreef|pisze|napisała?|"
    r"skriver|skrev|säger|sanoo|kirjoitti|говорит|пишет|написала?)\b"
)
_BY = (
    r"(?:(?:posted|submitted|written|reviewed|review|comment|reply|answered|asked|started|"
    r"geschrieben|erstellt|verfasst|kommentar|beitrag|bewertung|posté|écrit|publié|escrito|"
    r"publicado|enviado) )?(?:by|von|par|por|door|from|author|autor|автор|作者|投稿者)\b[:：]?"
)
_OF = "(?:d[aei]|a[fv]|od|przez|от)"  # "by" as well, but only where an element ends
_BEFORE_NAME = re.compile(
    rf"^(?:\W*{_BY} ?|(?:name|名前) ?[:：] ?|[#(]?\d+(?:[.):](?!\d) ?| )|[-–—~|·•:：] ?)+", re.I
)
_AFTER_NAME = re.compile(
    rf"(?: {_SAYS}.*| (?:on|am|le|at|op|el) (?:\w+,? )?(?:\w+\.? )?\d.*| [|·•/–—»@-]( .*)?|"
    r" \(.*|,? (?:on|am|le|in|vom)|[ :：,…]+| ?(?:说道?|說|より|さん)[:：]?|\.\.\.)$",
    re.I,
)
# These two are for text in lower case as well.
_SIGNED = re.compile(rf"(?:^|[^\w ] ?)(?!from){_BY} ?\w|\w {_SAYS}(?:\W*$| on | am | at )")
_LEADS_NAME = re.compile(rf"(?:^|\d |[^\w ] ?){_BY}$|(?:^| ){_OF}$")
_FOLLOWS_NAME = re.compile(rf"{_SAYS}(?:\W*$| on\b| am\b| at\b)", re.I)
_ENDS_IN_SAYS = re.compile(rf"\w {_SAYS}\W*$", re.I)
_NO_NAME = re.compile(
    rf"{_BY}|{_SAYS}|reply(?: to .*)?|quote|zitat|permalink|link|view .*|"
    r"profile?|perfil|profilo|profiel|profiili|профиль|asked|answered|edited|发表于|发布|回复|"
    r"posts?:?.*\d|\W*|follow|replied to|in reply to.*|"
    r"(?:read|see|show) more|(?:ver|leer) más|weiterlesen|lire la suite|"
    r"report|antworten|verified.*|posted|forums?|re(?::.*)?|\d+[楼樓]|online|offline|"
    rf"(?:\w+ )?(?-i:{_OF})|(?-i:in|on|at|to)|https?://.*|(?:your )?name\W*|"
    r"e-?mail\W*|(?:leave a |add a |\d+ )?comments?|@ ?\d.*|.* (?:ago|response|reply|anzeigen)|"
    r"(?:response|reply|answer) from.*|#\d+|[\d,.]{1,4}|\d+ ?[ap]m|"
    r"\d\d?:\d\d(?::\d\d)? ?(?:[ap]\.?m\.?|uhr|h)?",
    re.I,
)
_RANK = re.compile(
    r"op|author|member|moderator|admin(?:istrator)?s|(?:thread|topic) (?:starter|author)|[\d ]+|"
    r"(?:registered|senior|junior|new|active|well-known) (?:user|member)|楼主|樓主",
    re.I,
)
GUEST = re.compile(
    r"an[oó]n|guest|gast\b|invité|invitado|visitor|visiteur|visitante|vierailija|gość|ospite|gäst|"
    r"gjest|gæst|vendég|misafir|гость|гість|анон[иі]м|匿名|名無し|游客|訪客|ゲスト|익명",
    re.I,
)
_DATE_PART = re.compile(
    r"\d:\d\d|^\d+(?:st|nd|rd|th)?\b|\b(?:19|20)\d\d\b|^(?:UTC|GMT|[A-Z]{1,3}[SDE]T)\b"
)
_EMOJI = re.compile("[\U0001f300-\U0001faff]")
# What parts a name from a date in one line of text.
_SEPARATOR = re.compile(
    r" [|·•/–—»@-] |[,()] ?| (?:on|am|le|at|op|el|il|vom|em|den) (?=(?:\w+\.?,? ){0,2}\d)|"
    rf"(?<=[\dm]) (?={_BY} )| (?=\d{{1,4}}[./-]\d\d?[./-]\d)",
    re.I,
)


def is_profile(href: str) -> bool:
    """Tell whether an address looks like that of a member's page."""
    return _is_profile(href[:500])


@lru_cache(maxsize=1024)
def _is_profile(href: str) -> bool:
    return bool(_PROFILE.search(f"/{href.lower()}"))


def is_visitor(author: Node) -> bool:
    """Tell whether a name is shown as only a commenter's is: "says", or an unendorsed link."""
    near = [author, *(node for node in author.ancestors(2) if node.size <= author.size + 12)]
    if any({"external", "nofollow"} <= set(n.element.get("rel", "").split()) for n in near):
        return True
    return bool(_ENDS_IN_SAYS.search(near[-1].label))


def link_around(node: Node) -> str | None:
    """Return the address of the link that an element is, or is just inside."""
    near: Node | None = node
    for _ in range(3):
        if not near:
            break
        if near.tag == "a":
            return near.element.get("href")
        near = near.parent
    return None


def name_in(node: Node) -> str | None:
    """Return the name that an element shows, less the words around it in a byline."""
    text = _shown(node.text[: MAX_LENGTH + 1]) or node.label
    href = link_around(node)
    if href and is_profile(href) and not text.lower().startswith("by "):
        # As it stands: "Von Trapp", "moderator", "1010".
        return if_name(text) or _odd_name(node, text)
    if len(text) > MAX_LENGTH:
        return None
    name = signed_name(text)
    if name and not (node.roles & roles.STAMP and len(name) > 3 and is_day_name(name)):
        return name
    if node.roles & roles.STAMP and (node.roles & roles.AUTHOR or is_signature(text)):
        return _undated_name(text)
    return _odd_name(node, text) if node.roles & roles.AUTHOR and node.roles & roles.NAME else None


@lru_cache(maxsize=4096)
def _shown(text: str) -> str:
    return squeeze(visible(text))


def name_by_date(node: Node) -> str | None:
    """Return the name that an element shows, even if it is only what is left beside a date."""
    if name := name_in(node):
        return name
    texts = (node.element.text, *(child.tail for child in node.element[:8]))
    lines = (squeeze(visible(text)) for text in texts if text and len(text.strip()) <= MAX_LENGTH)
    return next(filter(None, map(_undated_name, filter(None, lines))), None)


def _odd_name(node: Node, text: str) -> str | None:
    """A number or an emoji is a name only where the markup leaves no doubt."""
    is_odd = text.isdigit() or _EMOJI.search(text)
    return text if is_odd and len(text) <= MAX_NAME and not node.roles & roles.RANK else None


@lru_cache(maxsize=1024)
def _undated_name(line: str) -> str | None:
    if not looks_like_date(line):
        return signed_name(line)
    parts = [part for part in _SEPARATOR.split(line) if part]
    names = map(signed_name, parts[1:] if is_day_name(parts[0]) else parts)
    return next((n for n in names if n and not _DATE_PART.search(n)), None)


def without_shared_words(names: Collection[str]) -> dict[str, str]:
    """Map different names to what is left without a label that all have: "Scritto da Ann"."""
    split = [name.split() for name in names]
    if len(split) < 3 or any(map(GUEST.match, names)):
        return {}
    lead, trail = _shared_start(split), _shared_start([words[::-1] for words in split])
    rests = [" ".join(words[len(lead) : len(words) - len(trail)]) for words in split]
    # A family shares a name as well, and the number in "user 12" is none by itself.
    is_label = any(word.islower() or word.endswith(":") for word in lead + trail)
    are_names = all(any(map(str.isalpha, rest)) for rest in rests)
    return dict(zip(names, rests, strict=True)) if is_label and are_names else {}


def _shared_start(lists: list[list[str]]) -> list[str]:
    columns = zip(*lists, strict=False)
    return [words[0] for words in takewhile(lambda words: len(set(words)) == 1, columns)]


@lru_cache(maxsize=4096)
def signed_name(byline: str) -> str | None:
    """Return the name in words such as "by Ann" or "Ann says:"."""
    if byline.startswith(": ") and not any(map(str.isalnum, byline)):
        return byline[2:]  # what a guest typed into the field, such as "-"
    name = _AFTER_NAME.sub("", _AFTER_NAME.sub("", _BEFORE_NAME.sub("", byline)))
    return None if _RANK.fullmatch(name) else if_name(name)


@lru_cache(maxsize=4096)
def if_name(name: str) -> str | None:
    """Return a text, unless it is a date, a button's label or the like."""
    is_other = len(name) > MAX_NAME or _NO_NAME.fullmatch(name) or looks_like_date(name)
    return None if is_other else name


@lru_cache(maxsize=256)
def is_signature(words: str) -> bool:
    """Tell whether words read "by Ann" or "Ann says"."""
    words = words.replace("\xa0", " ").lower()
    return " " in words and bool(_SIGNED.search(words))


def is_signed(node: Node) -> bool:
    """Tell whether "by" comes before the element or "says" after it."""
    lead, trail = node.words_before, (node.element.tail or "").strip()
    if len(node.element) and not (node.element.text or "").strip():
        lead = (node.element[0].text or "").strip() or lead  # <p><i>by</i> Ann</p>
    is_led = lead and _LEADS_NAME.search(lead[-40:].lower())
    return bool(is_led or (trail and _FOLLOWS_NAME.match(trail)))
