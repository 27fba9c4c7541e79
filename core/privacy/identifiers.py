"""Finds card and account numbers, the numbers of identity papers, and birth dates.

Some are known by their check digits. The others look like any order number, and need a cue word.
"""

import re
from collections.abc import Iterator

from ugcmill.core.privacy.phones import is_labelled_harmless
from ugcmill.core.privacy.spans import Rule, Span

_NUMBER = r"(?:number|num|no|nr|nummer|num[ée]ro|n[úu]mero|n[°º]|id|#)\.?"
_IS = r"(?:,? (?:is|was|ist|lautet|war|est(?: le)?|es(?: el)?|era))?[ :#(=-]{1,4}"
_NUMBERED = rf"(?i:(?:[ -]|,? \(?| mit der | with the | con el )?{_NUMBER}{_IS})"
_LEAD = rf"(?:{_NUMBERED}|(?i:{_IS}))"
_GROUP = r"(?:[A-Z]{0,6}\d[A-Z\d]{0,24}+|[a-z]{1,3}\d{5}[a-z\d]{0,12}+)"
# Four digits or nine capitals at least, and neither a date nor an amount.
_VALUE = (
    r"(?!\d\d?[./-]\d\d?[./-]\d\d(?:\d\d)?\b(?![./-]?\d)|(?:19|20)\d\d[-/]\d\d|[\d.]+,\d\d\b)"
    r"(?=(?:[A-Za-z ./-]{0,6}\d){4}|[A-Z\d]{9}\b)(?=[\w ./-]{6})(?!\d{4}\b(?![ .-]\d))"
    rf"(?P<it>(?:[A-Z]{{1,3}}[ /-])?{_GROUP}(?:[ ./-](?:[A-Z] )?{_GROUP}){{0,8}}"
    r"(?:[ -][A-HJ-Z]\b)?)"
    r"(?![\w%€$]| ?(?:€|euros?|dollars|miles|points|km)\b)"
)
_PAPERS = """passport reisepass passnummer reisepassnummer passeport pasaporte passaporto ssn nino
    personalausweis ausweis ausweisnummer personalausweisnummer perso steuernummer steuerid idnr
    versichertennummer versicherungsnummer sozialversicherungsnummer rentenversicherungsnummer
    führerschein führerscheinnummer kundennummer kundennr kdnr postnummer mitgliedsnummer identité
    cni sécu nir dni nie nif curp cédula rut rfc cuit cuil cpf aadhaar bsn pesel ahv svnr
    afiliación"""
_ISSUERS = """security insurance nhs medicare medicaid tax taxpayer license licence policy member
    membership customer patient flyer id identity identification steuer kunden
    ni sin loyalty subscriber kd permis allocataire adhérent"""
_ACCOUNTS = "iban kontonummer kontonr kto blz bankleitzahl rib clabe bsb cbu cvu"
_CARDS = "card visa mastercard amex karte kreditkarte kartennummer kreditkartennummer carte tarjeta"
_ENDS_IN = r"(?:ending|ends|endet|endziffern|endung|(?:se )?terminant|finissant|terminada|acabada)"
_EXPIRY = r"(?P<it>[01]\d ?/ ?(?:20)?[2-4]\d)(?![\d/])"

_MONTH = (
    r"(?i:jan|feb|m[aä]r|apr|ma[iy]|ju[nli]|aug|sep|o[ck]t|nov|d[eé][czs]|f[ée]v|avr|ao[uû]|ene|abr"
    r"|ago|dic)[^\W\d_]{0,7}\.?"
)
_DAY = r"\d\d?(?:st|nd|rd|th|er|\.)?"
_DATE = (
    r"(?P<it>\d{1,4}[./-] ?\d\d?[./-] ?\d{2,4}"
    rf"|{_DAY} (?:of |de )?{_MONTH}(?:,? (?:del? )?\d{{4}})?|{_MONTH} {_DAY}(?:,? \d{{4}})?)(?!\w)"
)
_BORN = """born dob birth birthdate birthday geboren geb geburtsdatum geburtstag né née naissance
    nací nacido nacida nació nacimiento"""

RULES = (
    Rule("[id]", _PAPERS, rf"{_LEAD}{_VALUE}"),
    Rule("[id]", _ISSUERS, rf"(?i:(?: card)?){_NUMBERED}{_VALUE}"),
    Rule("[id]", "driving driver drivers", rf"(?i:(?:['’]s)? licen[cs]e){_LEAD}{_VALUE}"),
    Rule("[id]", "sécurité seguridad", rf"(?i: sociale?){_LEAD}{_VALUE}"),
    Rule("[id]", "permis carnet licencia", rf"(?i: de condu\w+){_LEAD}{_VALUE}"),
    Rule(
        "[id]",
        "numéro número num no n",
        rf"(?i:[.°º]{{0,2}} (?:de |d['’])?(?:cliente?|fiscal|socio|póliza|adhérent|abonné|afiliado"
        rf"|allocataire|police)){_IS}{_VALUE}",
    ),
    Rule("[account]", _ACCOUNTS, rf"{_LEAD}{_VALUE}"),
    Rule(
        "[account]",
        "account acct acc routing konto compte cuenta",
        rf"\.?{_LEAD}(?=[\d -]{{7}}){_VALUE}",
    ),
    Rule("[account]", "sort", rf"(?i: ?code){_IS}(?P<it>\d\d[ -]?\d\d[ -]?\d\d)\b"),
    Rule("[card]", _CARDS, rf"{_LEAD}(?P<it>[\dxX*]{{4}}(?:[ -]?[\dxX*]){{8,14}}\d)\b"),
    Rule("[card]", _CARDS, rf"(?i: {_ENDS_IN}(?: (?:in|with|auf|par|en))?):? (?P<it>\d{{4}})\b"),
    Rule("[card]", _CARDS, r":? [xX*•.]{1,12} ?(?P<it>\d{4})\b"),
    Rule("[card]", "cvv cvv2 cvc cryptogramme prüfziffer", rf"{_IS}(?P<it>\d{{3,4}})\b"),
    Rule("[card]", "exp expiry expires expiration caducidad", rf"(?i:\.?(?: date)?){_IS}{_EXPIRY}"),
    Rule("[card]", "gültig", rf" bis {_EXPIRY}"),
    Rule("[birthdate]", _BORN, rf"(?i:\.?{_IS}(?:(?:on|am|le|el|der) )?(?:the )?){_DATE}"),
    Rule("[birthdate]", "b", rf"(?i:(?<=d\.o\.b)\.?{_IS}){_DATE}"),
    Rule("[birthdate]", "am", rf" {_DATE}(?: in \w+)? geboren"),
)

_CARD = re.compile(
    r"(?<![0-9A-Za-z/=#.-])(?:[3-6]\d|2[2-7])\d\d"
    r"(?:\d{9,12}|([ .-])\d{4}\1\d{4}\1\d{4}|([ -])\d{6}\2\d{4,5})(?![0-9A-Za-z]|[.-]\d)"
)
# What follows a card's number is its expiry date and security code, whatever they are called.
_CARD_DETAIL = re.compile(
    r"(?<![\w/.,$£€])(?:[01]\d ?/ ?(?:20)?[2-4]\d(?![\d/])|(?:(?<=code )|(?<=crypto )|(?<=digo )"
    r"|(?<=seguridad ))\d{3,4}\b)"
)
_DETAIL_REACH = 50
_IBAN = re.compile(r"(?<![0-9A-Za-z])[A-Za-z]{2}\d\d(?:[ -]?[0-9A-Za-z]){11,30}")
_IBAN_IN_FOURS = re.compile(r"[A-Z]{2}\d\d [A-Z\d]{4}(?: \d{4}){3,6}(?: \d{1,3})?\b")
_SOCIAL_SECURITY = re.compile(r"(?<![\w/=#.-])\d{3}-\d\d-\d{4}(?![\w-])")
_SPANISH_ID = re.compile(r"(?<![\w/=#.-])([XYZ\d]\d{7})-?([A-Z])\b")


def find_identifiers(text: str) -> Iterator[Span]:
    """Find the numbers that need no cue word."""
    for found in _CARD.finditer(text):
        digits = re.sub(r"\D", "", found[0])
        # One in ten tracking numbers passes the check too.
        if len(digits) > 13 and _passes_luhn(digits) and not is_labelled_harmless(found):
            details = _CARD_DETAIL.finditer(text, found.end(), found.end() + _DETAIL_REACH)
            yield from (Span(*each.span(), "[card]") for each in (found, *details))
    for found in _IBAN.finditer(text):
        if length := _iban_length(found[0]):
            yield Span(found.start(), found.start() + length, "[account]")
    for found in _SOCIAL_SECURITY.finditer(text):
        if not is_labelled_harmless(found):
            yield Span(*found.span(), "[id]")
    for found in _SPANISH_ID.finditer(text):
        number = int(found[1].translate(str.maketrans("XYZ", "012")))
        if found[2] == "TRWAGMYFPDXBNJZSQVHLCKE"[number % 23]:
            yield Span(*found.span(), "[id]")


def _passes_luhn(digits: str) -> bool:
    doubled = (int(digit) * (1 + at % 2) for at, digit in enumerate(reversed(digits)))
    return sum(each // 10 + each % 10 for each in doubled) % 10 == 0


def _iban_length(written: str) -> int:
    """How much of the text is an IBAN, which the next words may have run into. 0 if none."""
    # One in 97 runs of words passes the check, so the end must look like a part of the number.
    ends = [part.end() for part in re.finditer(r"\w*\d\w*|\b[A-Z]{1,3}\b", written)]
    for end in reversed(ends):
        iban = re.sub("[ -]", "", written[:end])
        if len(iban) >= 15 and sum(map(str.isdigit, iban)) >= 12:
            number = "".join(str(int(each, 36)) for each in iban[4:] + iban[:4])
            if int(number) % 97 == 1:
                return end
    mistyped = _IBAN_IN_FOURS.match(written)
    return mistyped.end() if mistyped else 0
