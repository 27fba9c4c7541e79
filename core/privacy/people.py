"""Finds private people whom a text names: by a title, a role, an introduction or a signature.

A capitalised word alone may be a brand or a star, so there must be a cue. After a strong cue any
name counts. After a weak one, or near contact data or talk of staff, it must start with a known
first name.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from enum import Enum, auto

from ugcmill.core.privacy.spans import CAPITALISED, UPPER, Rule, Span, around, bare_words, before
from ugcmill.core.privacy.wordlists import (
    LISTS,
    NOBODY,
    ORDINARY,
    SURE_NAMES,
    is_famous,
    is_first_name,
)
from ugcmill.core.text.tokens import fold, stop_words

NAME = "[name]"


class Cue(Enum):
    """What stands beside a name."""

    SELF = auto()  # "My name is"
    TITLE = auto()  # "Mr"
    GERMAN_TITLE = auto()  # "Frau", which is also a noun and may stand before another
    FRENCH_TITLE = auto()  # "M.", which is also an initial
    ROLE = auto()  # "the waiter", in a language that capitalises only names
    OWN_ROLE = auto()  # "our guide", but not "the guide"
    WEAK = auto()  # "spoke to", "I am", "der Fahrer"
    GREETING = auto()  # "Hi"
    AFTER = auto()  # "Ann from billing", "Ann was rude"
    NEAR = auto()  # "the receptionist", a few words away
    CLOSING = auto()  # "Kind regards"


_PART = rf"{CAPITALISED}(?:-{CAPITALISED}|['’]{CAPITALISED}){{0,2}}+(?![\w@]|\.[a-z])"
_INITIAL = rf"{UPPER}\."
_PARTICLES = ("van", "von", "de", "del", "da", "di", "la", "le", "der", "den", "du", "bin", "al")
_PARTICLE = rf"(?:(?:{'|'.join(_PARTICLES)}) ){{0,2}}"
_NAME = rf"(?P<it>(?:{_INITIAL} ?){{0,2}}{_PART}(?: {_PARTICLE}(?:{_INITIAL}|{_PART})){{0,3}})"
_TITLES = r"(?:(?:Dr|Doktor|Professor|Prof|med|Mrs?|Ms|Herrn?|Frau|Mme|Sra?)\.? ){0,3}+"
_NAMED = r"(?:named|namens|nommée?|llamad[oa]|hieß|(?:qui )?s['’]appelait|(?:que )?se llamaba)"
_APPOSED = rf"(?:,? | \(|: | [-–] )(?:(?:was|is) )?(?:(?:called|{_NAMED}) )?{_TITLES}"
_ENDS = r"(?=[.!]?[ \t]*(?:\n|$)|, [^\n.]{1,30}\.?(?:\n|$)| x+\b| \()"


RULES = (
    Rule(
        Cue.SELF,
        "name",
        rf"(?i:(?<=my name)(?: is|['’]s|:)|(?<=mein name) ist) {_TITLES}{_NAME}",
    ),
    Rule(Cue.SELF, "appelle", rf"(?<=[mM]['’]appelle) {_NAME}"),
    Rule(Cue.SELF, "llamo chiamo", rf"(?i:(?<=me llamo)|(?<=mi chiamo)) {_NAME}"),
    Rule(
        Cue.SELF,
        "nom nombre nome",
        rf"(?i:(?<=mon nom) est|(?<=mi nombre) es|(?<=nome) [éè]) {_NAME}",
    ),
    Rule(Cue.SELF, "heiße heisse", rf"(?i:(?<=ich hei.e)|(?<=ich heisse)) {_NAME}"),
    Rule(
        Cue.TITLE,
        "mr mrs ms mx dr prof mme mlle sr sra srta dra hr",
        rf"(?<![A-Z]{{2}})(?<!&Ms)(?<!\d ms)\.? {_TITLES}"
        rf"(?:de la |del? |v[ao]n )?{_NAME}",
    ),
    Rule(Cue.FRENCH_TITLE, "m", rf"(?<=(?<![\w.'’])M)(?<![A-Z]\. M)\. {_NAME}"),
    Rule(
        Cue.TITLE,
        "monsieur madame mademoiselle maître docteur señor señora señorita doña doctora",
        rf" {_PARTICLE}{_NAME}",
    ),
    Rule(Cue.TITLE, "nurse", rf"(?<=Nurse) (?!Practitioner|Manager){_NAME}(?= [a-z]|[,.])"),
    Rule(Cue.GERMAN_TITLE, "herr herrn frau familie", rf" {_TITLES}(?:v[ao]n )?{_NAME}"),
    Rule(Cue.ROLE, LISTS["roles"], rf"{_APPOSED}{_NAME}"),
    Rule(Cue.ROLE, "agent", rf"(?<!user agent)(?<!free agent)(?<!secret agent) {_NAME}"),
    Rule(Cue.OWN_ROLE, LISTS["own_roles"], rf"{_APPOSED}{_NAME}"),
    Rule(
        Cue.TITLE,
        LISTS["loose_roles"],
        rf"(?<!server)(?<!host) {_NAMED} {_NAME}",
    ),
    Rule(Cue.WEAK, LISTS["loose_roles"], rf"{_APPOSED}{_NAME}"),
    Rule(Cue.WEAK, "miss don fr", rf"(?<!miss)\.? {_NAME}"),
    Rule(Cue.WEAK, "named namens nommé nommée llamado llamada prénommé prénommée", rf" {_NAME}"),
    Rule(Cue.WEAK, "name profile profil perfil", rf"(?: is| was| ist| war| est| es|:) {_NAME}"),
    Rule(Cue.WEAK, "spoke spoken speak talked chatted dealt", rf" (?:to|with) {_NAME}"),
    Rule(
        Cue.WEAK,
        """served helped assisted greeted signed handled told called contacted seen treated
        delivered fitted installed""",
        rf"(?: for)? by {_NAME}",
    ),
    Rule(
        Cue.WEAK,
        """suivi suivie reçu reçue reçus servi servie servis conseillé conseillée accueilli
        accueillie accueillis traité atendido atendida atendidos atendidas pregunta pregunten
        preguntar pregunté preguntad""",
        rf" p[ao]r {_NAME}",
    ),
    Rule(Cue.WEAK, "demander demandez attn llama llamaba appelait hieß heißt", rf":? {_NAME}"),
    Rule(Cue.TITLE, "nombre nom", rf"(?i:(?<=\ba nombre)|(?<=\bau nom)) de {_NAME}"),
    Rule(Cue.TITLE, "lautend", rf" auf {_NAME}"),
    Rule(Cue.WEAK, "transferred passed connected", rf"(?: me| us)?(?: on| over)? to {_NAME}"),
    Rule(Cue.WEAK, "eu", rf" {_NAME}(?= (?:au tél|en ligne))"),
    Rule(
        Cue.WEAK,
        "mit von bei",
        rf" {_NAME}(?= (?:\w+ ){{0,3}}(?:telefoniert|gesprochen|geredet|gechattet|beraten|bedient"
        r"|betreut)\b)",
    ),
    Rule(Cue.WEAK, "ask asked shout shoutout kudos", rf"(?:[ -]out)? (?:for|to) {_NAME}"),
    Rule(Cue.WEAK, "parlé parler hablé hablar hablamos", rf" (?:à|avec|con) {_NAME}"),
    Rule(
        Cue.WEAK,
        "atendió ayudó soy suis bin",
        rf"(?:(?<=[Ii]ch bin)(?: d(?:er|ie))?|(?<!bin)) {_NAME}",
    ),
    Rule(Cue.WEAK, "am m im", rf"(?i:(?<=\bI am)|(?<=\bI['’]m)|(?<=^im)|(?<=[,.!] im)) {_NAME}"),
    Rule(Cue.WEAK, "i", rf", {_NAME},", needs="I, "),
    Rule(Cue.WEAK, "ich yo", rf", {_NAME},"),
    Rule(Cue.WEAK, "this", rf" is {_NAME}(?=,| (?:again|from|writing)\b)", needs="his is "),
    Rule(Cue.WEAK, "moi hier", rf",? (?:c['’]est|ist|schreibt|spricht) {_NAME}"),
    Rule(Cue.WEAK, "thanks thank danke dank merci gracias", rf"(?: you)? (?:to|an|à|a) {_NAME}"),
    Rule(
        Cue.GREETING,
        """hi hey hello dear thanks thank hallo liebe lieber danke bonjour salut merci hola gracias
        olá""",
        rf"(?: you)?,? {_NAME}(?= ?[,.!:\n]|$| (?:for|für|pour|por|and|und|et|y)\b)",
    ),
    Rule(Cue.AFTER, LISTS["workplaces"] + LISTS["manners"] + LISTS["roles"], ""),
    Rule(Cue.NEAR, LISTS["service"], ""),
    Rule(Cue.AFTER, "agent manager driver guide server host", ""),
    Rule(Cue.AFTER, "here", "[,.!]|$"),
    Rule(Cue.AFTER, "review comment", r"(?<=h(?:is|er) review)|(?<=h(?:is|er) comment)"),
    Rule(
        Cue.CLOSING,
        """regards wishes cheers sincerely faithfully truly yours respectfully signed gruß gruss
        grüße grüsse gruesse grüßen grüssen mfg cordialement cdlt amicalement salutations
        bises saludos saludo atentamente atte cordialmente abrazo besos fdo firmado gez
        signé""",
        rf" ?[,.!:]?\s{{1,4}}[-~]? ?{_TITLES}{_NAME}{_ENDS}",
    ),
    # But not "the LG Gram".
    Rule(Cue.CLOSING, "lg vg glg", rf"(?<![a-z] ..)[,.!:]?\s{{1,4}}{_NAME}{_ENDS}"),
    Rule(
        Cue.CLOSING,
        "thanks you best vous gracias merci danke",
        rf",\n{{1,3}}[-~]? ?{_TITLES}{_NAME}{_ENDS}",
        needs=",\n",
    ),
)

_BEFORE_CUE = re.compile(
    rf"(?={UPPER})(?<![\w-]){_NAME}(?:"
    r",? (?:from|at|in|on|vom|von der|aus de[mr]|an der|am|du|de|del|à|au|en) (?:the |la |l['’])?"
    r"| (?:said|says|wrote|writes|mentioned) in h(?:is|er) "
    r"|(?:, | \()(?:our|my|the|notre|nuestr[oa]) (?:[a-z]+ )?"
    r"| (?:was|is|war|ist|était|a été|fue|es) (?:(?:very|so|sehr|très|muy|super|[a-z]+ly) )?)\Z"
)
_BEFORE_HERE = re.compile(rf"(?:^|(?<=[.!,] )|(?<=['’t]s )|(?<=\bis )){_NAME} \Z", re.MULTILINE)
_POSSESSIVE = re.compile(
    r"(?i)\b(?:[kmds]?eine[mnr]?|ihrer?|unserer?|jeder?|als|mann (?:und|oder)) \Z"
)
_OWNED = re.compile(
    r"(?i)\b(?:my|our|your|the|an?|mon|ma|notre|votre|le|la|une?|mi|el|nuestr[oa]) "
)
_FIRST_PART = re.compile(rf"(?:[\w,:] {CAPITALISED}|\b(?:the|as|and|or|with|of|is|size)) \Z")
_OURS = re.compile(r"(?i)\b(?:(?:my|our|your) (?:\w+ )?|(?:mon|ma|notre|mi|nuestr[oa]) )\Z")
_SIGNATURE = re.compile(
    rf"(?:(?P<dash>(?:[.!?)] |\n)\s?(?:--?|[–—~]) ?| (?:--|~) ?)|\n ?|(?P<inline>[.!] ))"
    rf"{_TITLES}{_NAME}"
    rf"(?P<place>(?:, |\n){UPPER}[^\n.!?]{{1,30}})?\.?(?: x+)?\s*\Z"
)
_SIGNATURE_LENGTH = 80
_QUOTED = re.compile(r"[\"”“»’][.!?]?\s*\Z")  # what follows is whom a quotation is from
_JAPANESE = re.compile(
    f"(?:{'|'.join(LISTS['japanese_surnames'].split())})"
    r"[一-鿿]{0,3}(?=さん|様|さま|くん|君|と申します|という[方人])"
)
_ANY_NAME = re.compile(rf"(?<![\w@/.-]){_NAME}")
_LONE_NAME = re.compile(
    rf"(?={UPPER})(?<![\w@#/.-]){_PART}(?! (?:(?!I\b){UPPER}|\d)|(?: & \w+)?['’]s)"
)
_CAPITAL_BEFORE = re.compile(rf"\b({CAPITALISED})(?<!ly) \Z")
_NO_PERSON_LEAD = re.compile(rf"(?:\b(?:in|at|to|the|St\.|à|en|im|nach)|[\w,] {CAPITALISED}) \Z")
_NEXT_IN_LIST = re.compile(rf"(?:,? (?:and|und|et|y|&) |, ){_NAME}")
_MAX_LISTED = 8
_REACH = 40

_INNER_CAPITAL = re.compile(rf" (?<=[\w,] ){UPPER}[a-zà-ÿ]")
_WORD = re.compile(r"(?<![\w@/-])[^\W\d_]++(?![\w@/]|\.\w)")
_BEFORE_NAMES = frozenset({"mr", "mrs", "mme", "mlle", "sr", "sra", "appelle", "llamo"})
_NOUN_TITLES = frozenset({"dr", "herr", "herrn", "frau", "monsieur", "madame", "senor", "senora"})
_DETERMINER = re.compile(
    r"(?i)\b(?:an?|the|my|our|your|d(?:er|ie|e[mn])|(?:[kmds]?ein|dies|jed|unser|ihr)(?:e[mnrs]?)?"
    r"|als|l[ae]|une?|ce|au|el|una|es[ae]|est[ae]) (?:\w+e[nr]? )?\Z"
)
_SURE_NAMES = frozenset(word.encode() for word in SURE_NAMES)
_NEEDS_CAPITALS = _SURE_NAMES | {word.encode() for word in _BEFORE_NAMES | _NOUN_TITLES}
_ROLES = frozenset(fold(LISTS["roles"] + LISTS["loose_roles"]).split())
_NO_SURNAME = re.compile(r"\w{3,}(?:ed|ing)|\w|x+")

IsPublic = Callable[[str], bool]


def person_at(
    cue: Cue, at: int, found: re.Match[str], is_public: IsPublic
) -> tuple[int, int] | None:
    """Give the place of the name in a match of one of the `RULES`, if it is a private person's."""
    text = found.string
    if cue is Cue.AFTER:
        if not (earlier := _name_before(text, at)):
            return None
        found = earlier
    parts = _name_parts(found["it"], cue)
    if not parts:
        return None
    name, known = " ".join(parts), is_first_name(parts[0])
    if not known and not _is_strong(cue, text, at, name):
        return None
    if parts[0] == "Will" and text[at].isupper() and " " in found["it"]:  # "Son Will Love It"
        return None
    ends_line = text[found.end() : found.end() + 1] in "\n"
    if cue is Cue.TITLE and ends_line and _QUOTED.search(before(text, at)):
        return None
    if cue is Cue.CLOSING and not known and is_famous(name):
        return None
    if cue not in (Cue.SELF, Cue.CLOSING):
        # "Dr Phil" and "Hey Alexa" are famous, and "my son Phil" is not.
        may_be_famous = len(parts) > 1 or not known or cue in (Cue.TITLE, Cue.GREETING)
        famous = may_be_famous and (is_famous(name) or (not known and is_famous(parts[0])))
        if famous or is_public(name):
            return None
    return found.start("it"), found.start("it") + len(name)


def find_names_near(text: str, places: Iterable[int], is_public: IsPublic) -> Iterator[Span]:
    """Find the names near places that show a text to be about private people."""
    for start, end in around(places, _REACH):
        while found := _ANY_NAME.search(text, start, end + _REACH):
            if found.start() > end:
                break
            place = is_first_name(found["it"].partition(" ")[0]) and person_at(
                Cue.WEAK, found.start(), found, is_public
            )
            if place and _is_person(text, *place):
                yield Span(*place, NAME)
            # A name may follow the word that opens its sentence.
            start = place[1] if place else found.start() + 1


def find_first_names(text: str, stays: Callable[[str], bool]) -> Iterator[Span]:
    """Find first names that stand alone. Public figures have surnames, and "Harry's" is a bar."""
    if _SURE_NAMES.isdisjoint(bare_words(text)):
        return
    for found in _LONE_NAME.finditer(text):
        name = found[0]
        is_name = fold(name).partition("-")[0] in SURE_NAMES and not name.isupper()
        if not is_name or not _is_person(text, *found.span()):
            continue
        opener = _CAPITAL_BEFORE.search(before(text, found.start()))
        is_second_part = opener and _may_be_surname(fold(opener[1]))  # "Seat León", not "Then Ann"
        if not is_second_part and not stays(name):
            yield Span(*found.span(), NAME)


def find_listed_after(text: str, end: int, is_public: IsPublic) -> Iterator[Span]:
    """Find the names that share a cue with the one before them: "Thanks, Ann, Bo and Kai"."""
    for _ in range(_MAX_LISTED):
        found = _NEXT_IN_LIST.match(text, end)
        if not (place := found and person_at(Cue.WEAK, end, found, is_public)):
            return
        yield Span(*place, NAME)
        end = place[1]


def _is_person(text: str, start: int, end: int) -> bool:
    """Whether a name with no cue is no word, place or part of a longer name."""
    name = text[start:end]
    if fold(name.partition(" ")[0]) in ORDINARY and " " not in name:
        return False
    return not is_famous(name) and not _NO_PERSON_LEAD.search(before(text, start))


def recased(text: str) -> str:
    """Give capitals to what may be names, in a text whose writer uses none. Its length stays."""
    if _NEEDS_CAPITALS.isdisjoint(bare_words(text)):
        return text
    if not text[0].islower() and _INNER_CAPITAL.search(text):
        return text
    letters, last, surname_at = list(text), "", range(0)
    for found in _WORD.finditer(text):
        word, (start, end) = fold(found[0]), found.span()
        is_name = word in SURE_NAMES
        is_surname = start in surname_at and _may_be_surname(word)
        if is_name or is_surname:
            letters[start] = text[start].upper()[0]
        if word in _BEFORE_NAMES or (
            word in _NOUN_TITLES and not _DETERMINER.search(before(text, start))
        ):
            surname_at = range(end + 1, end + 2 + (len(word) < 4))  # after "mr" or "mr."
        elif is_name and last not in _ROLES:  # "my son Tom cut his hand"
            surname_at = range(end + 1, end + 1 + text.startswith(" ", end))
        last = word
    return "".join(letters)


def _name_before(text: str, at: int) -> re.Match[str] | None:
    """The name that leads up to a cue, less the word that opens "Sadly Ann was rude"."""
    pattern = _BEFORE_HERE if text.startswith("here", at) else _BEFORE_CUE
    found = pattern.search(text, max(0, at - 50), at)
    if found and not is_first_name(found["it"].split()[0]):
        return pattern.search(text, found.start() + 1, at)
    return found


def _is_strong(cue: Cue, text: str, at: int, name: str) -> bool:
    """Whether the cue is enough for a name that starts with no known first name."""
    lead = before(text, at)
    if cue is Cue.GERMAN_TITLE:
        return not _POSSESSIVE.search(lead)  # "meine Frau"
    if cue is Cue.FRENCH_TITLE:
        return not _FIRST_PART.search(lead)
    if cue in (Cue.ROLE, Cue.OWN_ROLE):
        is_word = name.isupper() or not ORDINARY.isdisjoint(fold(name).split())
        is_owned = _OURS.search(lead) if cue is Cue.OWN_ROLE else " " in name or _OWNED.search(lead)
        return bool(is_owned) and not is_word and text[at].islower()  # not "My Wife Loves It"
    return cue in (Cue.SELF, Cue.TITLE, Cue.CLOSING)


def _name_parts(written: str, cue: Cue) -> list[str]:
    """The words of a name, less those that ran into it: "Mr Lee I think", "Herrn Roth Bescheid"."""
    parts: list[str] = []
    for part in written.split(" "):
        word = fold(part)
        if word in NOBODY and not (word in _PARTICLES and " " in written):
            break
        after_surname = parts and parts[-1][-1] != "." and not is_first_name(parts[-1])
        if cue is Cue.GERMAN_TITLE and after_surname:
            break
        parts.append(part)
    while parts and parts[-1].lower() in _PARTICLES and parts[-1] != "Al":
        parts.pop()
    return parts if len("".join(parts)) > 1 else []


def _may_be_surname(word: str) -> bool:
    is_function_word = any(word in stop_words(lang) for lang in ("en", "de", "fr", "es"))
    return not (is_function_word or word in NOBODY or _NO_SURNAME.fullmatch(word))


def find_signature(text: str, is_public: IsPublic) -> tuple[int, int] | None:
    """Find a name that ends a text, after a dash or on a line of its own."""
    if text[-_SIGNATURE_LENGTH:].rstrip(" \nx").rpartition(" ")[2].islower():  # as most texts end
        return None
    found = _SIGNATURE.search(text, max(0, len(text) - _SIGNATURE_LENGTH))
    if not found or (not found["place"] and _QUOTED.search(before(text, found.start() + 1))):
        return None
    name = found["it"]
    if found["inline"] and (text.rstrip().endswith(".") or fold(name) in ORDINARY):
        return None
    parts = _name_parts(name, Cue.CLOSING)
    if " ".join(parts) != name or is_famous(name) or (len(parts) > 1 and is_public(name)):
        return None
    is_signed = is_first_name(parts[0]) or (found["dash"] and found["place"] and len(parts) == 2)
    return found.span("it") if is_signed else None


def find_japanese_names(text: str) -> Iterator[Span]:
    """Find common Japanese surnames before a form of address."""
    return (Span(*found.span(), NAME) for found in _JAPANESE.finditer(text))
