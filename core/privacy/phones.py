"""Tells phone numbers from order, model and error numbers."""

import re
from collections.abc import Iterator

from ugcmill.core.privacy.spans import Span, before

_GAP = r"[ \u00a0./()（）\-–‐−－ー]{0,3}+"
# Quick to search for, since it starts with a digit and looks at nothing around it.
SEVEN_DIGITS = re.compile(rf"[0-9０-９](?:{_GAP}\d){{6}}")
# Japanese and Chinese put no space before a number, so only Latin letters make it part of a code.
_CANDIDATE = re.compile(
    r"(?<![A-Za-z\d_#$€£=/-])(?<!\d[.,:])(?:[+＋] ?|\(\+?)?"
    rf"\d(?:{_GAP}\d){{6,16}}(?![A-Za-z\d_%]|[.,:-]\d)"
)
_NEVER = re.compile(
    r"\d{1,2}[./-]\d{1,2}[./-](?:19|20)?\d\d(?:[ -].*)?"  # dates
    r"|(?:19|20)\d\d[./-]\d\d?[./-]\d\d?(?:[ -].*)?"
    r"|(?:19|20)\d\d(?: ?[-–/ ] ?(?:19|20)\d\d)+"
    r"|\d{1,3}(?:\.\d{1,3}){3}"  # network addresses and versions
    r"|\d+\.\d\.\d+\.\d+"
    r"|.*/\..*"  # rates: .240/.333/.380
    r"|[1-9]\d{0,2}(?:\.\d{3})+|[1-9]\d{0,2}(?: \d{3})* 000|\d+\.\d+"  # amounts
)
_PHONE_CUE = re.compile(
    r"\b(?:call(?:s|ed|ing)?|ring(?:ing)?|rang|dial(?:l?ed)?|text me|reach me|sms|tel|tél|tlf|fax"
    r"|whats ?app|hotline|(?:an|rück|zurück)?ruf\w*|erreichbar|(?:r?appel|joign|joindre)\w*"
    r"|ll[aá]m[aeo]\w*|chiam\w+|(?:my|meine|mon|mi) n(?:umber|ummer|uméro|úmero)(?! de)"
    r"|(?:telefon|handy)(?:nummer|nr)|телефон\w*|звон\w*)\b|電話|携帯|电话|手机号|전화|연락처"
    # People write about their phones, too.
    r"|\b(?:(?:tele)?phone|mobile?|cell|handy|telefon[oe]?|téléphone|portable|teléfono|móvil"
    r"|celular)(?: ?:| number| no\b| nr\b|(?: is| ist| est| es)? $)",
    re.IGNORECASE,
)
_OTHER_CUE = re.compile(
    r"\b(?:order|model|modell\w*|error|code|serial|s/?n|imei|ticket|case|ref|reference|invoice|part"
    r"|item|sku|ean|upc|isbn|build|version|firmware|tracking|id|booking|confirmation|transaction"
    r"|claim|rma|bestell\w*|auftrag\w*|fehler\w*|serien\w*|artikel\w*|rechnung\w*|sendung\w*"
    r"|vorgang\w*|buchung\w*|commande|colis|suivi|facture|dossier|r[ée]f[ée]rence|erreur|série"
    r"|pedido|env[ií]o|seguimiento|factura|incidencia|caso|referencia|reserva|código|serie)\b"
    r"|注文|型番|订单",
    re.IGNORECASE,
)
_UNIT = re.compile(
    r"(?i) ?(?:[€$£円元]|(?:euros?|dollars|points|punkte|puntos|bytes|km|miles|views"
    r"|eur|usd|idr|vnd|krw|cop|rub|inr|jpy)\b)"
)
_NORTH_AMERICAN = re.compile(r"(?:1[ .-])?(?:\(\d{3}\) ?|\d{3}[.-])\d{3}[.-]\d{4}")
_GROUPED = re.compile(r"\(?0|\d{2,}\)?\D+\d{2,}\D+\d{2}|\d{4,5}[ -]\d{4,5}$")
_LIST = re.compile(r"(?:[1-9]\d? )+\d\d?")
# A post's language says little about its writer's country, so all of these are tried.
_REGIONS = (
    "US", "GB", "DE", "FR", "ES", "IT", "NL", "AU", "IN", "JP", "CN", "KR", "BR", "MX", "PT", "PL",
    "RU", "TR", "AT", "CH", "BE", "SE", "UA", "ZA",
)  # fmt: skip
_UNGROUPED = re.compile(r"[2-9]\d{9}|[67]\d{8}|1[3-9]\d{9}")
_UNGROUPED_REGIONS = ("US", "ES", "IN", "CN")


def find_phones(text: str, site: str | None) -> Iterator[Span]:
    """Find phone numbers, national ones of any large country included."""
    for found in _CANDIDATE.finditer(text):
        if _is_phone(found, site):
            opens = found[0][0] == "(" and ")" not in found[0]
            yield Span(found.start() + opens, found.end(), "[phone]")


def is_labelled_harmless(number: re.Match[str]) -> bool:
    """Tell whether the words just before a number call it an order number or the like."""
    return bool(_OTHER_CUE.search(re.split(r"[,;!?]", before(number.string, number.start()))[-1]))


def _last(cue: re.Pattern[str], text: str) -> int:
    return max((found.end() for found in cue.finditer(text)), default=0)


def _is_phone(found: re.Match[str], site: str | None) -> bool:
    number, text = found[0], found.string
    if number.lstrip("(")[0] in "+＋":
        return sum(map(str.isdigit, number)) >= 10 or _is_valid(number, None)
    if _NEVER.fullmatch(number.lstrip("(")) or _UNIT.match(text, found.end()):
        return False
    lead = before(text, found.start())
    if _last(_PHONE_CUE, lead) > _last(_OTHER_CUE, lead):  # the nearer word says what it is
        return True
    if is_labelled_harmless(found):
        return False
    if _NORTH_AMERICAN.fullmatch(number):
        return True
    # Most digit strings are valid somewhere, so the number must also be written like one.
    if _GROUPED.match(number) and not _LIST.fullmatch(number):
        regions = (*_REGIONS, (site or "").rpartition(".")[2].upper())
        return sum(map(str.isdigit, number)) >= 9 and any(_is_valid(number, r) for r in regions)
    if _LIST.fullmatch(number):  # in pairs, as in Denmark; or scores
        return _is_valid(number, (site or "").rpartition(".")[2].upper())
    return bool(_UNGROUPED.fullmatch(number)) and any(
        _is_valid(number, region) for region in _UNGROUPED_REGIONS
    )


def _is_valid(number: str, region: str | None) -> bool:
    """Whether it is a number of that country, with the prefix that people dial there."""
    import phonenumbers

    try:
        parsed = phonenumbers.parse(number, region)
    except phonenumbers.NumberParseException:
        return False
    if not phonenumbers.is_valid_number(parsed):
        return False
    usual = phonenumbers.format_number(parsed, phonenumbers.PhoneNumberFormat.NATIONAL)
    needs_zero = usual.lstrip("(").startswith("0") and region not in (None, "IN")
    return not needs_zero or phonenumbers.normalize_digits_only(number).startswith("0")
