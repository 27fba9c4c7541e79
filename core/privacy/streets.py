"""Finds street addresses: a street with a house number, and the flat and postcode that follow."""

import re
from collections.abc import Iterator
from enum import Enum, auto

from ugcmill.core.privacy.spans import CAPITALISED, Rule, Span, around, before

_WORD = rf"{CAPITALISED}(?:['’-][^\W\d_]{{1,20}}){{0,3}}"
_LINKS = r"(?:(?:de|del|du|des|la|las|le|les|los|el|da|do|dos|di|della) |[ld]['’]){0,2}"
_NAME = rf"{_LINKS}{_WORD}(?: {_LINKS}{_WORD}){{0,3}}"
_HOUSE = r"\d{1,4}(?:[-/]\d{1,3})?(?:[a-zA-Z]| [a-h](?=[,.\n]|$))?(?![\w%€]|[.,:]\d)"
_BRITISH_POSTCODE = r"[A-Z]{1,2}\d[A-Z\d]? ?\d[ABD-HJLNP-UW-Z]{2}\b"
_TOWN = r"[^\W\d_]{2,20}+(?:['’-][^\W\d_]{1,20}){0,3}"  # in any case
_FLAT = r"(?i:apto?|apartment|depto|piso|flat|unit|suite|ste)\.? ?#?\d{1,4}[A-Za-z]?"
_GAP = r"(?:,? |,?\n)"
_THEN_POSTCODE = (
    rf"(?P<postcode>(?:\.?{_GAP}{_TOWN}){{0,3}}{_GAP}"
    rf"(?i:{_BRITISH_POSTCODE}|[A-Z]\d[A-Z] ?\d[A-Z]\d\b|(?<=\b[A-Z]{{2}} )\d{{5}}\b(?! \w))"
    rf"|(?:\.?{_GAP}(?:in )?{_WORD}(?: {_WORD}){{0,2}}){{0,2}}{_GAP}"
    rf"(?:{_BRITISH_POSTCODE}|\d{{5}}(?:-\d{{4}})?\b|(?<=[A-Z]{{2}} )\d{{4}}\b))?(?:-\d{{4}}\b)?"
)
_THEN_TOWN = (
    rf"(?P<town>{_GAP}(?:in |à |en |- )?(?:[A-Z]{{1,2}}-)?"
    rf"(?:\d{{4}}(?: [A-Z]{{2}})? {_WORD}|\d{{5}} {_TOWN}))"
)
_FLOOR = (
    rf"(?:,? (?:{_FLAT}|\d\d?\.?[ºª°]? ?(?i:izq|dcha|der(?:echa|\.))\w{{0,6}}"
    r"|(?:\d\d?\.?[ºª°]|bajo|ático)(?: ?[A-Ha-h]\b)?))?"
)
_BEFORE_POSTCODE = rf"{_TOWN}(?: {_TOWN}){{0,3}}(?=,? \d{{5}} )"  # a street's name in any case


class Layout(Enum):
    """Where the cue word stands. What is before it is looked for afterwards."""

    LAST = auto()  # 14 Elm Road
    AFTER_NUMBER = auto()  # 12 rue Blanche
    FIRST = auto()  # Calle Mayor 23


RULES = (
    Rule(
        Layout.LAST,
        """street st road rd avenue ave lane ln drive dr boulevard blvd close court ct crescent cres
        way place terrace gardens grove square parkway pkwy highway circle trail mews""",
        rf"(?: [NS][EW]\b)?(?:\.?,? (?:{_FLAT}|#\d{{1,4}}))?{_THEN_POSTCODE}",
    ),
    Rule(
        Layout.AFTER_NUMBER,
        "rue avenue av boulevard bd impasse chemin allée place quai route cours",
        rf"\.? (?:{_NAME}|{_BEFORE_POSTCODE}|(?<=rue ){_LINKS}[a-zà-ÿ-]{{3,20}}){_THEN_TOWN}?",
    ),
    Rule(
        Layout.FIRST,
        """calle c avenida avda av paseo plaza carrera carrer camino ronda via viale piazza rua rue
        chaussée""",
        rf"(?:(?<=\b[Cc])/ ?|(?<!\b[Cc])(?<!\bvia)\.? )"
        rf"(?:{_NAME}|(?:(?<=calle )|(?<=avenida )|(?<=avda\. )|(?<=c/ )){_LINKS}[a-zà-ÿ]{{4,20}})"
        r",? (?:n[.º°o]{1,2} ?|número |#)?"
        rf"(?!(?:19|20)\d\d){_HOUSE}{_FLOOR}{_THEN_TOWN}?",
    ),
    Rule(  # in Colombia, where streets have numbers
        Layout.FIRST,
        "calle cl carrera cra kr avenida diagonal transversal",
        rf"\.? \d{{1,3}} ?[A-Za-z]? ?(?:#|[Nn][o°º]\.?) ?\d{{1,3}}[A-Za-z]? ?- ?\d{{1,3}}{_FLOOR}",
    ),
    Rule(Layout.FIRST, "po p", rf"(?:\. ?[Oo])?\.? (?i:box) \d{{1,6}}\b{_THEN_POSTCODE}"),
    Rule(Layout.FIRST, "postfach", rf" \d[\d ]{{1,8}}\d{_THEN_TOWN}?"),
)
_NUMBER_AND_NAME = re.compile(
    rf"(?:{_FLAT},? )?(?<![\w$£.,:/-])(?P<house>\d{{1,5}}[A-Za-z]?)"
    r"(?:,? (?:bis |ter )?|,? (?P<name>(?:(?:[^\W\d_][\w'’.-]{0,20}|\d{1,3}[a-z]{2}) ){1,4}))\Z"
)
_LIVES_AT = re.compile(r"(?i)(?:address(?: is| as| was|:)|(?:live|living|lives) at|moved to) \Z")
_AT = re.compile(r"(?:\b(?:at|to|is)|[:,]) \Z|\n\Z")
_ONLY_STREETS = re.compile(r"(?i)(?:street|road|rd|avenue|ave|crescent|blvd|boulevard)\b")
_NO_STREET = re.compile(
    r"(?i)\b(?:[gt]b|hard|flash|usb|wheel|disk|dvd|test|google|supreme|district|wall|jump|downing"
    r"|sesame|first|second|third|the|an?|in|on|of|to|and|miles?|minutes?|hours?|stars?)\b"
)

# In German and Dutch the kind of street ends its name, and the number follows.
_STREET_ENDING = re.compile(
    r"(?:[Ss]tra(?:ße|sse|at)|[Ss]tr\.?|[Ww]eg|[Aa]llee|[Pp]latz|[Gg]asse|damm|ufer|laan)"
    rf" ?{_HOUSE}(?! (?:Min|Stund|Jahr|Tag|km|Meter|Euro|[Mm]al)){_THEN_TOWN}?"
)
_STREET_START = re.compile(
    rf"(?<![\w-])(?:{CAPITALISED}(?:-{CAPITALISED}){{0,3}}-?|{_WORD}(?<=er) )\Z"
)
_LOWER_CASE_START = re.compile(r"(?<![\w-])[a-zäöüß][a-zäöüß-]{2,30}\Z")
_NO_STREET_START = re.compile(
    r"(?:Der|Er|Aber|Hier|Immer|Jeder|Dieser|Unser|Erster) |(?:Sitz|Park|Stell|Steh|Arbeits"
    r"|Speicher|Steck|Start|Listen|Tabellen|Fenster|Programm|Sende|Lösungs|Rück|Hin|Um|Feder)$"
)
_BEFORE_TOWN = re.compile(
    rf"\b(?:Am|An de[mr]|Im|In de[mnr]|Auf de[mr]|Zu[mr]) {_NAME} {_HOUSE}{_THEN_TOWN}"
)
# With no street before it, "S8 4GB" is a phone.
_POSTCODE = re.compile(
    rf"\b(?:{_HOUSE},? (?:{_WORD}{_GAP}){{1,5}})?"
    rf"(?=\w+ \d(?![GT]B|HD|TH|ND|RD|ST)){_BRITISH_POSTCODE}"
)
# Every one of the above has this near its number.
_SIGN = re.compile(
    r"[0-9](?<!\d\d)(?:(?:(?<=[ßs]e \d)|(?<=(?:at|tr|r\.|eg|ee|tz|mm|er|an) \d)|(?<=r\.\d))"
    r"|\d?[A-Z]? \d[A-Z]{2}|\d{0,3}+[a-z]?,? (?:in )?\d{4,5} [A-Z])"
)
_REACH = 50


def street_at(kind: Layout, cue: int, found: re.Match[str]) -> Span | None:
    """Give the address around a match of one of the `RULES`, if it is one."""
    text = found.string
    if kind is Layout.FIRST:
        return Span(cue, found.end(), "[address]")
    number = _NUMBER_AND_NAME.search(text, max(0, cue - 60), cue)
    if not number:
        return None
    lead, name = before(text, number.start()), number["name"]
    if not name:
        is_street = kind is Layout.AFTER_NUMBER
    elif _LIVES_AT.search(lead) or (kind is Layout.LAST and _is_postal(found, name)):
        is_street = True
    else:
        is_year = re.fullmatch(r"(?:19|20)\d\d", number["house"]) and not _AT.search(lead)
        capitals = not any(word[0].islower() for word in (*name.split(), text[cue]))
        is_plain = _AT.search(lead) and _ONLY_STREETS.match(text, cue)  # "to 14 elm road"
        is_street = bool(capitals or is_plain) and not is_year and not _NO_STREET.search(name)
    return Span(number.start(), found.end(), "[address]") if is_street else None


def _is_postal(found: re.Match[str], name: str) -> bool:
    return bool(found["postcode"]) and not _NO_STREET.search(name)


def find_streets(text: str) -> Iterator[Span]:
    """Find the addresses that have no cue word of their own, such as "Amselweg 12"."""
    for start, end in around((sign.start() for sign in _SIGN.finditer(text)), _REACH):
        for found in _STREET_ENDING.finditer(text, start, end):
            reach = max(0, found.start() - _REACH), found.start()
            name = _STREET_START.search(text, *reach)
            if not name and (found["town"] or found[0].startswith("str")):
                name = _LOWER_CASE_START.search(text, *reach)
            if name and not _NO_STREET_START.match(name[0]):
                yield Span(name.start(), found.end(), "[address]")
        for pattern in (_BEFORE_TOWN, _POSTCODE):
            yield from (Span(*at.span(), "[address]") for at in pattern.finditer(text, start, end))
