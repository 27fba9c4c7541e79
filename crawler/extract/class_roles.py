"""What the words in an element's class, id and schema.org attributes say about its role.

Roles are bits of a plain int, since every element of every page is tested for them.
"""

import re
from functools import lru_cache

COMMENT = 1 << 0
REVIEW = 1 << 1
POST = 1 << 2
REPLY = 1 << 3
BODY = 1 << 4
AUTHOR = 1 << 5
NAME = 1 << 6
DATE = 1 << 7
RATING = 1 << 8
AVATAR = 1 << 9
TITLE = 1 << 10
DETAILS = 1 << 11  # headers, footers and counts around a post
CONTROLS = 1 << 12
SIGNATURE = 1 << 13
OTHER_TIME = 1 << 14  # of editing or joining
QUOTE = 1 << 15
ASIDE = 1 << 16
PROMO = 1 << 17  # pointers to other pages, and praise that the publisher picked
FORM = 1 << 18
OWNER = 1 << 19
FORUM = 1 << 20
ARTICLE = 1 << 21
PING = 1 << 22
POST_BODY = 1 << 23  # one name says both: "comment-text"
STAMP = 1 << 24  # not from a name: the element's text is a date
HIDDEN = 1 << 25  # nor this
REMOVED = 1 << 26  # by a selector
BYLINE = 1 << 27  # holds the author or date of a post that has been found
TYPED = 1 << 28  # has a schema.org type
RANK = 1 << 29  # what a profile says besides the name
CONCEALED = 1 << 30  # by a class, though perhaps only on some screens or until a click
UNUSED = 1 << 31  # and all higher bits

ANY_POST = COMMENT | REVIEW | POST | REPLY
UNSEEN = HIDDEN | CONCEALED
FURNITURE = AUTHOR | DATE | RATING | AVATAR | TITLE | DETAILS | CONTROLS | OTHER_TIME | FORM

_WORDS = {
    COMMENT: r".*(?:[ck]omm?ent(?!ary|ator|ers?$|ed$)).*|co?mm?n?ts?|comm|reacties?|leserbrief.*|"
    r"dsq|yorum.*|hozzaszolas.*|guestbook|gaestebuch",
    REVIEW: r"(?!.*preview).*review(?!er|ed).*|.*bewertung.*|rezension.*|avis|recensi.*|resenas?|"
    r"opinion[ie]s?|opinia|rvw|rev|otzyv.*",
    POST: r"(?:forum|block|single|first|user|wbb)?post(?!er|ed|al|code|id).*|messages?.*|msg.*|"
    r".*beitrag.*|questions?|mensaje",
    REPLY: r"repl(?:y|ies).*|answers?.*|responses?|antwort.*|children|indented|nested",
    BODY: r".*(?:body|content|text|txt)|message|msg|description|cooked|prose|entry|copy|markdown",
    AUTHOR: r".*(?:author(?!i)|username|nickname).*|autor|auteur|autore|user|nick|poster|member|by|"
    r"byline|creator|commenter|commentator|reviewer|fn|pseudo|verfasser|consumer|"
    r"userid|uname|usuario|avtor|writer",
    NAME: r".*name|nick|fn|pseudo",
    DATE: r"(?!.*(?:[uv]p|li|di)date).*date(?:time)?|(?:post|comment)?time(?:stamp|ago)?|datum|"
    r"posted|published|created|ago|when|age|fecha",
    RATING: r".*ratings?|stars?|sterne?|rated",
    AVATAR: r".*avatar.*|userpic|userphoto",
    TITLE: r".*title|subject|headline|heading",
    DETAILS: r".*(?:meta|metadata|info|infos|footer|profile)|header|head|foot|details|badges?|"
    r"stats|rank|location|attribution|verified|count|counter|number|num|tags|attachments?",
    CONTROLS: r"actions?|tools|toolbar|buttons?|btn|controls?|vot(?:es?|ing)|likes?|share|sharing|"
    r"report|flag|helpful|reactions?|permalink|options|dropdown|menu|tooltip|thanks|karma|sr|"
    r"expand|moderation",
    SIGNATURE: r".*signatur.*|sig|sigs",
    OTHER_TIME: r"(?:last|post)?edit(?:ed|edby)?|modified|updated|join(?:ed|date)?|regist.*|since",
    QUOTE: r"(?:block|bb|bbcode)?quote(?:d|box|content|header|title)?|zitat",
    ASIDE: r"sidebar.*|aside|widget|rail|footer|nav|navigation|carousel|slider|swiper|slick",
    PROMO: r"related.*|recent.*|latest.*|popular.*|teasers?|.*testimonial.*|recommend(?:ed|ations)|"
    r"similar.*|trending|promo|excerpt|tweets?|twitter|instagram|liveblog|ticker|faqs?|"
    r"lastpost(?:er)?|threadlist|topiclist|threadbit|references?|reflist|footnotes|bibliography|embed",
    FORM: r"(?:comment)?form|respond",
    OWNER: r"staff|official|employee|owner|merchant|seller|vendor|brand|business|company|store|"
    r"shop|manufacturer|management|developer",
    FORUM: r".*forums?.*|.*topic|discussion|showthread|bbp|qa",
    ARTICLE: r"hentry|(?:news)?article|blog(?:posting)?|story|v?events?",
    RANK: r"ranks?|.*location|badges?|roles?|(?:user)?group|level|count|stats|fans|followers|"
    r"city|country|flair|bio|status|points|reputation|user(?:title|rank|level)",
    PING: r"pingbacks?|trackbacks?|pings?|pinglist|tweetback",
}
_PATTERNS = [(role, re.compile(words).fullmatch) for role, words in _WORDS.items()]
_ANY_WORD = re.compile("|".join(_WORDS.values())).fullmatch
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
# States, taxonomies and utility classes, whose words do not describe the element.
_NOT_A_ROLE = re.compile(
    r"(?:has|no|is|with|without|not|tag|category|format|text|font|justify|align|bg|place|group|"
    r"user-id|topic-author|topic-owner)[-_]|bypostauthor|byuser|elementor-widget|"
    r"comment-author-(?!name|link|info|label|avatar)"  # what follows is the writer's name
)
_SHOWN_NAME = re.compile(r"(?:display|screen)[-_]?[nN]ame")
_CONCEALING = re.compile(r"(?:(?!overflow)\w{1,8}-)?hidden|hide|d-none").fullmatch
MAX_WORD = 40


@lru_cache(maxsize=50_000)
def roles_of(names: str) -> int:
    """Give the roles that an element's class names suggest, as bits."""
    roles = 0
    for name in names.split():
        roles |= _name_roles(name.rstrip("0123456789"))  # "post-7" need not be read anew
    return roles


@lru_cache(maxsize=50_000)
def _name_roles(name: str) -> int:
    if name.endswith(("hidden", "hide", "d-none")) and _CONCEALING(name):
        return CONCEALED
    if ":" in name or "[" in name:
        return 0
    roles = 0
    # What follows "--" is a variant of the element, such as "message--has-avatar".
    for word in _WORD.findall(name if name.startswith("field") else name.partition("--")[0]):
        roles |= _word_roles(word)
    if not roles or _NOT_A_ROLE.match(name):
        return 0
    if roles & NAME and _SHOWN_NAME.fullmatch(name):
        roles |= AUTHOR
    if roles & BODY and roles & ANY_POST and not roles & FURNITURE and name != "message":
        # "post__body__buttons" is only a part of one.
        part = name.rpartition("__")[2] if "__" in name else ""
        roles |= POST_BODY if not part or _name_roles(part) & BODY else 0
    return roles


@lru_cache(maxsize=50_000)
def _word_roles(word: str) -> int:
    word = word[:MAX_WORD].lower()
    if not _ANY_WORD(word):  # as for most
        return 0
    return sum([role for role, matches in _PATTERNS if matches(word)])
