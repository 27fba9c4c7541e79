"""Scrapy settings. Its own defaults are neither polite nor safe enough for the open web."""

from importlib.metadata import version
from typing import Any

from ugcmill.core.settings import Settings
from ugcmill.crawler.extract.limits import MAX_PAGE_BYTES
from ugcmill.crawler.extract.optouts import BOT_NAME

SPIDER_MODULES = ["ugcmill.crawler.spiders"]
USER_AGENT = f"{BOT_NAME}/{version('ugcmill')} (collects public posts; obeys robots.txt)"
DEFAULT_REQUEST_HEADERS = {
    "Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"
}
LOG_LEVEL = "INFO"

# Each of these opens a port that runs Python.
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False

DOWNLOAD_VERIFY_CERTIFICATES = True
DOWNLOAD_HANDLERS: dict[str, str | None] = dict.fromkeys(("data", "file", "ftp", "s3"))
DOWNLOAD_MAXSIZE = MAX_PAGE_BYTES
DOWNLOAD_WARNSIZE = 0
DOWNLOAD_TIMEOUT = 45  # for the whole response, so an endless one ends too
DNS_TIMEOUT = 15
TWISTED_DNS_RESOLVER = "ugcmill.crawler.middlewares.resolver.OneAddressResolver"
REDIRECT_MAX_TIMES = 10
METAREFRESH_MAXDELAY = 6  # slower refreshes reload a page; they do not move it
RETRY_TIMES = 1  # the next run tries again
COOKIES_ENABLED = False  # also keeps tldextract from downloading its list
REFERER_ENABLED = False
HTTPERROR_ALLOW_ALL = True  # every status becomes an outcome

# After the proxy middleware (750), since with a proxy we resolve no names. ROBOTSTXT_OBEY stays
# off because RobotsGuard replaces Scrapy's middleware, which crawls on after a 503.
DOWNLOADER_MIDDLEWARES = {
    "scrapy.downloadermiddlewares.offsite.OffsiteMiddleware": None,
    "scrapy.downloadermiddlewares.uriuserinfo.UriUserInfoMiddleware": None,
    "scrapy.downloadermiddlewares.httpauth.HttpAuthMiddleware": None,
    "scrapy.downloadermiddlewares.httpcompression.HttpCompressionMiddleware": None,
    "ugcmill.crawler.middlewares.truncation.CheckedDecompression": 590,
    "ugcmill.crawler.middlewares.addresses.AddressGuard": 760,
    "ugcmill.crawler.middlewares.robots.RobotsGuard": 770,
    "ugcmill.crawler.middlewares.sources.SourceRequests": 775,
    "ugcmill.crawler.middlewares.rate_limit.RateLimiter": 780,
}

# The frontier is in the database, and the scheduler limits what is under way.
DUPEFILTER_CLASS = "scrapy.dupefilters.BaseDupeFilter"
SCHEDULER_PRIORITY_QUEUE = "scrapy.pqueues.ScrapyPriorityQueue"
CONCURRENT_REQUESTS = 0
RESPONSE_MAX_ACTIVE_SIZE = 0
REACTOR_THREADPOOL_MAXSIZE = 32  # name look-ups
WARN_ON_GENERATOR_RETURN_VALUE = False


def user_agent(settings: Settings) -> str:
    """Give our User-Agent, with the user's contact if there is one."""
    return f"{USER_AGENT[:-1]}; {settings.contact})" if settings.contact else USER_AGENT


def scrapy_settings(settings: Settings) -> dict[str, Any]:
    """Give the Scrapy settings that depend on the corpus's."""
    return {
        "USER_AGENT": user_agent(settings),
        "BARRED_SITES": settings.barred_sites,
        "OBEY_TDM_RESERVATION": not settings.ignore_tdm_reservation,
    }
