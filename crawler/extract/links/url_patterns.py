"""What a URL says: which thread it is, which page of it, and whether it is a trap."""

import re
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import unquote, urlsplit

from ugcmill.core.urls import clean_url

# Threads that platforms number. The slug may change and the number stays, so the key is what
# comes before the match, and the number.
_NUMBERED_THREADS = re.compile(
    r"(?:viewtopic|showthread|printthread)\.php\?(?:.*&)?t(?:id|opic)?=(\d+)"  # phpBB, vB, MyBB
    r"|viewtopic\.php\?(?:.*&)?id=(\d+)"  # FluxBB, PunBB
    r"|showthread\.php[?/](\d+)"  # vBulletin 4
    r"|thread-(\d+)(?:-(?:page|post)-\d+|-(?:last|new)post)?\.html"  # MyBB
    r"|(?:index\.php)?\?(?:.*[&;])?(?:show)?topic=(\d+)"  # SMF, old Invision
    r"|(?:index\.php/)?topic,(\d+)"  # SMF with plain paths
    r"|(?:index\.php\?)?(?:threads|themen|t)/[^/]*\.(\d+)(?=/|$|\?|&)"  # XenForo
    # Not a date, nor the start of a title: /discussion/2024/05/, /questions/10-best-phones
    r"|(?:index\.php\?/?)?(?:topic|threads?|discussion|questions|d)/(?!(?:19|20)\d\d(?:-|/\d\d/))"
    r"(?:(\d+)|(\d{4,})-[^/?]*)(?=/|$|\?|&)"
    r"|d/(?!(?:19|20)\d\d-)(\d+)-[^/?]*(?:/\d+)?/?(?=$|\?)"  # Flarum
    r"|t/(?:[^/?]*[^/?\d][^/?]*/)?(\d+)(?=/|$|\?|\.json)"  # Discourse
    r"|t5/[^?]*/td-p/(\d+)"  # Khoros
    r"|item\?id=(\d+)"  # Hacker News
)
_PAGE_FIELD = re.compile(
    r"[?&;](?:c?page|paged|page_?(?:no|num|number|nr|index)|pg|current_?page|seite|pagina"
    r"|(?:comment|review)s?[_-]?page|start|offset|st(?!.*start=))=(\d{1,9})(?=&|;|$)",
    re.IGNORECASE,
)
_FLUXBB_PAGE = re.compile(r"(?<=viewtopic\.php\?id=)\d+(&p=(\d{1,6}))")
_PAGE_STEP = re.compile(
    r"[/_-](?:(?:comment-)?page|seite|pagina)[/-]?(\d{1,6})(?=/|\.html?|$|\?|&)"
    r"|/p(\d{1,3})(?=/?$)"  # Vanilla, but also /huawei/p30
    r"|(?<=\d)\.(\d{1,6})(?=$|;|\.html|/)",  # SMF: ?topic=12.40 and /topic,12.40.html
    re.IGNORECASE,
)
_POST_LOCATOR = re.compile(
    r"(?:viewtopic|showthread|showpost)\.php\?(?!id=)(?:.*&)?p(?:id)?=\d|/post-?\d+|[.;]msg=?\d+"
    r"|thread-\d+-(?:post-\d|lastpost|newpost)|topic[=,]\d+\.new"
    r"|[?&](?:post|comment)(?:_?id)?=\d|/m-p/\d|/t/[^/]+/\d+/\d+|/d/\d[^/]*/\d+$",
    re.IGNORECASE,
)
# The same thread in another order or dress, or by another way in.
_VIEW_FIELD = re.compile(
    r"(?:sort\w*|order(?:_?by)?|(?:answer)?tab|referr?er|from_search|s[kd]|s(?==$)"
    r"|per_?page|page_?size|limit|lang(?:uage)?|locale|hl|cursor|(?:page|next|continuation)_?token)=",
    re.IGNORECASE,
)
# These say where a visitor came from, unless nothing else in the URL names a thread.
_ORIGIN_FIELD = re.compile(r"(?:ref|source)=", re.IGNORECASE)
_POST_FIELD = re.compile(r"[?&](?:post(?:_?id)?|comment(?:_?id)?)=\d+(?=&|$)", re.IGNORECASE)
_SCRIPT = re.compile(r"\.(?:php|aspx?|jsp|cgi|pl|cfm)$")
_TRAP = re.compile(
    r"/(?:posting|newreply|newthread|ucp|mcp|printthread|memberlist|member|profile|search|calendar"
    r"|sendmessage|private|report|attachment|misc|login|register|wp-login|xmlrpc|file)\.php"
    r"|/(?:wp-admin|wp-json|cdn-cgi|login|log-in|logout|signin|sign-in|signup|register|search"
    r"|members?|memberlist|users?|u|profile|account|calendar|cart|checkout|attachments|goto|feed"
    r"|print|reply|add-reply|quote|share|report|unread|latest|create|edit)(?:/|$|\?)"
    r"|[?&;](?:view=(?:print|next|previous|unread)|goto=|action=(?!view|show)|do=|mode=|print"
    r"|prev_next=|sort\w*=|order\w*=|s[kd]=|direction=|filter\w*=|share=|quote=|add-to-cart="
    r"|redirect\w*=|wap2?\b|tab=|[sq]=[^&]|month=|day=|year=)"
    r"|\.(?:jpe?g|png|gif|webp|svg|ico|pdf|zip|gz|rar|exe|dmg|mp[34]|avi|mov|css|js|json|xml|rss"
    r"|docx?|xlsx?|pptx?|ics)(?:$|\?)"
    r"|(/[^/]+)(?:/[^/]+)?\1(?:/[^/]+)?\1(?=/|$)",  # relative links that pile up
    re.IGNORECASE,
)
_THREAD_LIKE = re.compile(
    r"/(?:topics?|threads?|thema|themen|discussions?|sujet)/[^?]*(?:\d|\w-\w)|-t\d{2,}\.html"
)
_SECTION = re.compile(
    r"(?:viewforum|forumdisplay)\.php|[?&;](?:board|showforum)=\d|/forum-\d+\.html"
    r"|[/?](?:forums?|boards?|c|categor(?:y|ies)|bd-p)/[^/?]+"
)
_ARTICLE_LIKE = re.compile(r"[^\W\d]+(?:[-_+][^/\-_+]+){2}|\d{5}|/\d{4}/\d\d?/[^/]*[a-z]|[?&]p=\d")


@dataclass(frozen=True, slots=True)
class Address:
    key: str  # the same for every page of a thread
    page_number: int  # or offset; 0 where the URL names none
    numbered: bool  # the key is a platform's thread number


@lru_cache(maxsize=1024)
def location(url: str) -> str:
    """Give a URL without the parts that differ between its spellings."""
    parts = urlsplit(clean_url(url) or url)
    place = parts.netloc.removeprefix("www.") + parts.path
    return unquote(f"{place}?{parts.query}" if parts.query else place)


def without(place: str, start: int, end: int) -> str:
    """Give a location with a step of its path or a field of its query cut out."""
    rest = place[end:]
    return place[:start] + ("?" + rest[1:] if place[start] == "?" and rest else rest)


def key_of(place: str) -> str:
    """Reduce a location to the parts that name its thread."""
    path, _, query = place.partition("?")
    path = re.sub(r"/index\.(?:php|html?)$|/+$", "", path)
    fields = [field for field in query.split("&") if field and not _VIEW_FIELD.match(field)]
    naming = [field for field in fields if not _ORIGIN_FIELD.match(field)]
    if not (naming or re.search(r"/.*(?:\d|\w-\w)", _SCRIPT.sub("", path))):
        naming = [field for field in fields if re.search(r"\d", field) or _SCRIPT.search(path)]
    return f"{path}?{'&'.join(sorted(naming))}" if naming else path


def _is_paging(found: re.Match[str]) -> bool:
    """Some forms name a page of a thread in one place, and a thread in another."""
    place = found.string
    if found[0][0] == ".":
        return bool(re.search(r"topic[=,]\d+$", place[: found.start()]))
    if re.fullmatch(r"/p\d+", found[0]):
        return bool(re.search(r"/(?:discussion|topic|thread)s?/", place))
    is_front = not re.search(r"[/?]", key_of(without(place, *found.span())))
    return not (is_front and found[0].startswith("?page="))


@lru_cache(maxsize=1024)
def address(url: str) -> Address:
    """Split a URL into the key of its thread and its page number."""
    place = location(url)
    page_number = 0
    if paged := _FLUXBB_PAGE.search(place):
        page_number, place = int(paged[2]), without(place, *paged.span(1))
    for pattern in (_PAGE_STEP, _PAGE_FIELD):
        if found := next(
            filter(_is_paging, pattern.finditer(place, max(place.find("/"), 0))), None
        ):
            page_number = page_number or int(found[found.lastindex or 0])
            place = without(place, *found.span())
    path = "http://" + place.partition("?")[0]
    names_thread = _THREAD_LIKE.search(path) or is_article(path)
    if (post := _POST_FIELD.search(place)) and names_thread and not _SCRIPT.search(path):
        place = without(place, *post.span())  # the path names the thread
    for slash in re.finditer("/", place):
        if thread := _NUMBERED_THREADS.match(place, slash.end()):
            return Address(
                f"{place[: slash.end()]}#{thread[thread.lastindex or 0]}", page_number, True
            )
    return Address(key_of(place), page_number, False)


def is_trap(url: str) -> bool:
    """Tell whether a URL is a form, a profile, a file, or the same posts in another order."""
    return bool(_TRAP.search(url, url.find("/", len("https://"))))


def locates_post(url: str) -> bool:
    """Tell whether a URL opens whichever page holds a certain post."""
    return bool(_POST_LOCATOR.search(url))


def is_thread(url: str) -> bool:
    """Tell whether a URL looks like a thread's."""
    return address(url).numbered or bool(_THREAD_LIKE.search(url))


def is_section(url: str) -> bool:
    """Tell whether a URL looks like that of a forum's or a blog's section."""
    return bool(_SECTION.search(url)) and not is_thread(url)


def is_article(url: str) -> bool:
    """Tell whether a URL looks like an article's."""
    return bool(_ARTICLE_LIKE.search(url, url.find("/", len("https://"))))
