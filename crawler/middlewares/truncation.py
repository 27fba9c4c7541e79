"""Noticing bodies that were cut short, which Scrapy would hand on as if they were whole."""

from scrapy import Request
from scrapy.downloadermiddlewares.httpcompression import HttpCompressionMiddleware
from scrapy.http import Response

from ugcmill.core.compression import is_cut_short
from ugcmill.core.records import CUT_SHORT


class CheckedDecompression(HttpCompressionMiddleware):
    """Scrapy's decompression, which also marks a body that ends too soon."""

    async def process_response(self, request: Request, response: Response) -> Request | Response:  # type: ignore[override]
        encoding = (response.headers.get("Content-Encoding") or b"").decode("latin-1")
        decoded = await super().process_response(request, response)
        if not isinstance(decoded, Response) or "download_stopped" in response.flags:
            return decoded
        # "partial": nothing but the closing of the connection has ended it.
        if is_cut_short(response.body, encoding, decoded.body, "partial" in response.flags):
            decoded.headers[CUT_SHORT] = "1"
        return decoded
