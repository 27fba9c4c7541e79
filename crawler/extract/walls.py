"""Pages that are not what was asked for: challenges, logins, consent, gone, or built by script."""

import re
from urllib.parse import urlsplit

from ugcmill.core.outcomes import Outcome, Verdict
from ugcmill.core.records import Page
from ugcmill.crawler.extract.document import Document
from ugcmill.crawler.extract.records import Content
from ugcmill.crawler.extract.text import squeeze

THIN = 700  # characters of main text; a page with more has something to say
CHALLENGE_SIZE = 100_000  # bytes

_ANUBIS = re.compile(rb"<script[^>]{0,200}id=.?anubis_challenge")
_CHALLENGES = {
    b"captcha-delivery.com": "DataDome",
    b"/cdn-cgi/challenge-platform/": "Cloudflare",
    b"px-captcha": "PerimeterX",
    b"_Incapsula_Resource": "Imperva",
}
_CHALLENGE_TITLE = re.compile(
    r"just a moment|attention required|access denied|are you (?:a )?(?:human|robot)|robot or human"
    r"|verify(?:ing)? (?:that )?you|checking your browser|security check|captcha|pardon our",
    re.IGNORECASE,
)
_GONE = re.compile(
    r"\b(?:(?:error|fehler) 404|404 (?:error|page)|not found|nothing found|nicht gefunden"
    r"|introuvable|no encontrada)\b|^\W*404\s*(?:$|[|:–-])"
    r"|(?:page|topic|thread|post|seite|thema)\b.{0,30}(?:(?:does ?n.t|not|no longer) exists?"
    r"|(?:could ?n.t|not|can.?t) be found|existiert nicht)|no thread specified|invalid thread",
    re.IGNORECASE,
)
_MAINTENANCE = re.compile(
    r"(?:down|offline|closed|unavailable) for (?:\w+ )?maintenance|(?:under|undergoing) (?:\w+ )?"
    r"maintenance|maintenance (?:mode|in progress)"
    r"|(?:temporarily|currently) (?:unavailable|offline)"
    r"|^\W*(?:(?:site|scheduled) )?maintenance\W*$|be (?:right )?back (?:soon|shortly)"
    r"|wartungsarbeiten|wartungsmodus|en maintenance|en mantenimiento",
    re.IGNORECASE,
)
_LOGIN = re.compile(r"\b(?:log ?-?in|sign ?-?in|anmeld\w+|einloggen|connexion)\b", re.IGNORECASE)
_MUST_LOGIN = re.compile(
    r"(?:must|need to|requires? you to) be (?:registered and )?(?:logged|signed).in"
    r" to (?:view|see|read|do)"
    r"|you are not logged in or|(?:log|sign) ?in to (?:view|see|read|continue)"
    r"|(?:musst|müssen) (?:registriert und )?angemeldet sein, um (?:dieses|diese|die)",
    re.IGNORECASE,
)
_CONSENT_URL = re.compile(
    r"^https?://(?:[\w-]*consent[\w-]*|guce)\.|/(?:consent|zustimmung)(?:[/?.]|$)"
)
_CONSENT = re.compile(
    r"before you continue|bevor (?:sie|du)|(?:cookie|privacy) (?:consent|choices)"
    r"|we value your privacy|(?:zustimmen|akzeptieren) und weiter|accept (?:all|and continue)",
    re.IGNORECASE,
)


def challenge(page: Page) -> Verdict | None:
    """Recognise a bot check, by the marks that its maker leaves. Some come with status 200."""
    if page.headers.get("cf-mitigated") == "challenge":
        return Verdict(Outcome.WALL, "Cloudflare challenge")
    if "x-amzn-waf-action" in page.headers:
        return Verdict(Outcome.WALL, "AWS WAF challenge")
    if len(page.body) > CHALLENGE_SIZE:
        return None
    if b"anubis_challenge" in page.body and _ANUBIS.search(page.body):
        return Verdict(Outcome.WALL, "Anubis challenge")
    # Good pages load these scripts too.
    refused = page.status in (403, 405, 429, 503)
    maker = refused and next(
        (name for mark, name in _CHALLENGES.items() if mark in page.body), None
    )
    return Verdict(Outcome.WALL, f"{maker} challenge") if maker else None


def refusal(page: Page) -> Verdict | None:
    """Give what the status and headers alone say against a response."""
    if wall := challenge(page):
        return wall
    if page.status == 401 or (page.status == 403 and b'type="password"' in page.body):
        return Verdict(Outcome.WALL, "login")
    if page.status == 429 or (page.status == 503 and "retry-after" in page.headers):
        return Verdict(Outcome.RATE_LIMITED, str(page.status))
    return None if 200 <= page.status < 300 else Verdict(Outcome.HTTP_STATUS, str(page.status))


def check_redirect(requested: str, page: Page) -> Verdict | None:
    """Judge a redirect: sites send readers of a deleted page home."""
    if requested == page.url:
        return None
    asked, got = urlsplit(requested), urlsplit(page.url)
    if _CONSENT_URL.search(page.url) and not _CONSENT_URL.search(requested):
        return Verdict(Outcome.WALL, "consent")
    login = re.compile(r"(?:[/=]|/wp-)(?:log-?in|sign-?in|sign_in|sso)(?:[/.&?]|$)")
    if login.search(f"{got.path}?{got.query}") and not login.search(requested):
        return Verdict(Outcome.WALL, "login")
    homes = ("", "/", "/index.php", "/index.html")
    deep = asked.path not in homes and (
        asked.netloc == got.netloc or asked.path.strip("/").count("/")
    )
    if got.path in homes and not got.query and (deep or re.search(r"=\d", asked.query)):
        return Verdict(Outcome.SOFT_404, "redirected to the home page")
    return None


def detect_soft_error(document: Document, content: Content) -> Verdict | None:
    """Recognise a wall or an error page by its wording. Good pages have login boxes too."""
    text = " ".join(content.passages)
    if content.posts or len(text) > THIN:
        return None
    h1 = next((each.text_content() for each in document.headings if each.tag == "h1"), "")
    headings = (document.title, squeeze(h1))
    if any(map(_CHALLENGE_TITLE.match, headings)):
        return Verdict(Outcome.WALL, "challenge")
    if any(map(_GONE.search, headings)) or (len(text) < THIN / 2 and _GONE.search(text)):
        return Verdict(Outcome.SOFT_404, document.title[:100] or None)
    if any(map(_MAINTENANCE.search, headings)) or (
        len(text) < THIN / 4 and _MAINTENANCE.search(text)
    ):
        return Verdict(Outcome.RATE_LIMITED, "maintenance notice")
    asks_password = any(field.get("type") == "password" for field in document.inputs)
    if (asks_password and any(map(_LOGIN.search, headings))) or _MUST_LOGIN.search(text):
        return Verdict(Outcome.WALL, "login")
    if any(map(_CONSENT.search, headings)):
        return Verdict(Outcome.WALL, "consent")
    return None


def left_to_script(document: Document, content: Content) -> Verdict | None:
    """Tell whether a page without posts would get them, or all its text, from a script."""
    if content.posts:
        return None
    if content.widget:
        return Verdict(Outcome.NEEDS_JAVASCRIPT, content.widget)
    text = " ".join(content.passages)
    if document.scripts and (len(text) < 40 or (len(text) < 300 and "javascript" in text.lower())):
        return Verdict(Outcome.NEEDS_JAVASCRIPT, "empty without scripts")
    return None
