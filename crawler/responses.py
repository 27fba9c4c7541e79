"""From Scrapy's responses and errors to our records."""

from scrapy import exceptions
from scrapy.http import Response

from ugcmill.core.outcomes import Outcome, Verdict
from ugcmill.core.records import Page
from ugcmill.crawler.middlewares.errors import Refused

_CAUSES: dict[type[BaseException], str] = {
    exceptions.CannotResolveHostError: "no such host",
    exceptions.DownloadConnectionRefusedError: "connection refused",
    exceptions.DownloadTimeoutError: "timed out",
    exceptions.ResponseDataLossError: "the response broke off",
    exceptions.DecompressionError: "the response could not be unpacked",
}


def page_of(response: Response) -> Page:
    """Turn a Scrapy response into a page."""
    headers = {
        # A line break cannot occur in a value, so it keeps repeated headers apart.
        name.decode("latin-1").lower(): b"\n".join(values).decode("latin-1")
        for name, values in response.headers.items()
    }
    return Page(response.url, response.body, headers, response.status)


def verdict_of(error: BaseException) -> Verdict:
    """Turn a download's error into the URL's outcome."""
    if isinstance(error, Refused):
        return error.verdict
    message = str(error)
    # Scrapy has no exceptions of their own for these. It cancels a download for its size alone.
    if isinstance(error, exceptions.DownloadCancelledError) or "DOWNLOAD_MAXSIZE" in message:
        return Verdict(Outcome.TOO_LARGE, "over the size limit")
    if "max redirections" in message:
        return Verdict(Outcome.NETWORK_ERROR, "too many redirects")
    if "certificate" in message.lower() or "VerificationError" in message:
        return Verdict(Outcome.NETWORK_ERROR, "the certificate could not be verified")
    cause = _CAUSES.get(type(error)) or f"{type(error).__name__}: {message}"
    return Verdict(Outcome.NETWORK_ERROR, cause[:200])
