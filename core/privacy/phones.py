"""Telling phone numbers from order, model and error numbers."""

import re

_CANDIDATE = re.compile(
    r"(?<![\w#$€£=/-])(?<!\d[.,:])(?:\+ ?|\()?\d(?:[ \u00a0./()\-–]{0,3}\d){6,16}(?![\w%]|[.,:-]\d)"
)
# Much quicker to search for, since it starts with a digit and looks at nothing around it.
_SEVEN_DIGITS = re.compile(r"\d(?:[ \u00a0./()\-–]{0,3}\d){6}")
_NEVER = re.compile(
    r"\d{1,2}[./-]\d{1,2}[./-](?:19|20)?\d\d(?:[ -].*)?"  # dates
    r"|(?:19|20)\d\d[./-]\d\d?[./-]\d\d?(?:[ -].*)?"
    r"|(?:19|20)\d\d ?[-–/] ?(?:19|20)\d\d"
    r"|\d{1,3}(?:\.\d{1,3}){3}"  # network addresses and versions
    r"|.*/\..*"  # rates: .240/.333/.380
    r"|[1-9]\d{0,2}(?:\.\d{3})+"  # amounts
)
_PHONE_CUE = re.compile(
    r"\b(?:call(?:ed|ing)?|ring|dial|text me|reach me|tel|tél|fax|whats ?app|hotline|ruf\w*"
    r"|anruf\w*|erreichbar|my number|meine nummer|(?:telefon|handy)(?:nummer|nr))\b"
    # People write about their phones, too.
    r"|\b(?:(?:tele)?phone|mobile?|cell|handy|telefon|téléphone|teléfono)"
    r"(?: ?:| number| no\b| nr\b|(?: is| ist)? $)",
    re.IGNORECASE,
)
_OTHER_CUE = re.compile(
    r"\b(?:order|model|modell\w*|error|code|serial|s/?n|imei|ticket|case|ref|reference|invoice|part"
    r"|item|sku|ean|isbn|build|version|firmware|tracking|id|bestell\w*|auftrag\w*|fehler\w*"
    r"|serien\w*|artikel\w*|rechnung\w*|kunden(?:nummer|nr)|sendung\w*)\b",
    re.IGNORECASE,
)
_CUE_REACH = 32
_REGIONS = {
    "en": ("US", "GB", "AU"), "de": ("DE", "AT", "CH"), "fr": ("FR", "BE"), "es": ("ES", "MX"),
    "pt": ("BR", "PT"), "sv": ("SE",), "da": ("DK",), "cs": ("CZ",), "uk": ("UA",), "el": ("GR",),
    "ja": ("JP",), "zh": ("CN",), "ko": ("KR",), "hi": ("IN",),
}  # fmt: skip


def _last(cue: re.Pattern[str], text: str) -> int:
    return max((found.end() for found in cue.finditer(text)), default=0)


def _is_phone(number: str, before: str, site: str | None, lang: str | None) -> bool:
    import phonenumbers

    def valid(region: str | None) -> bool:
        try:
            return phonenumbers.is_valid_number(phonenumbers.parse(number, region))
        except phonenumbers.NumberParseException:
            return False

    if number.startswith("+"):
        return sum(map(str.isdigit, number)) >= 10 or valid(None)
    if _NEVER.fullmatch(number):
        return False
    phone_cue, other_cue = _last(_PHONE_CUE, before), _last(_OTHER_CUE, before)
    if phone_cue or other_cue:
        return phone_cue > other_cue  # the nearer word says what the number is
    if re.fullmatch(r"(?:1[ .-])?(?:\(\d{3}\) ?|\d{3}[.-])\d{3}[.-]\d{4}", number):
        return True
    # Most digit strings are valid somewhere, so the number must also be written like one.
    if not number.lstrip("(").startswith("0") and not re.search(r"\d{2}\D+\d{2,}\D+\d{2}", number):
        return False
    regions = _REGIONS.get(lang or "en", ((lang or "").upper(),))
    return any(map(valid, (*regions, (site or "").rpartition(".")[2].upper())))


def mask_phones(text: str, site: str | None, lang: str | None) -> str:
    def mask(found: re.Match[str]) -> str:
        before = text[max(0, found.start() - _CUE_REACH) : found.start()]
        return "[phone]" if _is_phone(found[0], before, site, lang) else found[0]

    return _CANDIDATE.sub(mask, text) if _SEVEN_DIGITS.search(text) else text
