"""Mastodon, on a server that the user names: by hashtag, and with a token also by keyword."""

import re
from collections.abc import Mapping
from html import escape
from typing import Any
from urllib.parse import quote, urlencode

from w3lib.url import url_query_parameter

from ugcmill.core.identity.ids import digest
from ugcmill.core.records import Kind, Page
from ugcmill.crawler.extract.records import Post
from ugcmill.crawler.sources.base import (
    ApiThread,
    Client,
    Results,
    SearchError,
    Source,
    api_post,
    web_link,
)

BATCH = 40  # the most that the API gives
_STATUS = re.compile(r"(?P<base>.+)/api/v1/statuses/(?P<id>\w+)(?P<context>/context)?(?:\?|$)")
_IN_PROFILE = re.compile(r"#(?:<span>)?no(?:bots?|index|search|archive)\b", re.IGNORECASE)


class _NotFoundError(SearchError):
    """The server knows no such hashtag, or the post has gone."""


class Mastodon(Source):
    name = "mastodon"
    key_variable = "MASTODON_TOKEN"

    def headers(self, url: str) -> Mapping[str, str]:
        is_api = url.startswith(f"{self.base_url}/api/")
        return {"Authorization": f"Bearer {self.key}"} if self.key and is_api else {}

    async def search(
        self, client: Client, query: str, lang: str | None, cursor: str | None
    ) -> Results:
        """Fetch a page for the hashtag and one for the keywords. The cursor holds both."""
        max_id, _, offset = (cursor or "first 0").partition(" ")
        tagged = await self._by_tag(client, query, max_id) if max_id else []
        worded = await self._by_words(client, query, offset) if offset and self.key else []
        bodies, withheld = {}, 0
        for status in tagged + worded:
            if not _may_collect(status):
                withheld += not status.get("reblog")
            elif not lang or (status.get("language") or lang).startswith(lang):
                bodies[await self._hit_url(client, status)] = status
        max_id = tagged[-1]["id"] if tagged else ""
        offset = str(int(offset) + len(worded)) if worded else ""
        return Results(
            list(bodies),
            f"{max_id} {offset}" if tagged or worded else None,
            "some were left out, since their authors opt out of search" if withheld else None,
            bodies,
        )

    async def _get(self, client: Client, path: str, params: Mapping[str, Any]) -> Any:
        url = f"{self.base_url}{path}"
        return await client.get(url, params, self.headers(url))

    async def _by_tag(self, client: Client, query: str, max_id: str) -> list[Any]:
        tag = quote(re.sub(r"\W", "", query))
        params = {"limit": BATCH} | ({} if max_id == "first" else {"max_id": max_id})
        try:
            return [*await self._get(client, f"/api/v1/timelines/tag/{tag}", params)]
        except _NotFoundError:
            return []

    async def _by_words(self, client: Client, query: str, offset: str) -> list[Any]:
        params = {"q": query, "type": "statuses", "limit": BATCH, "offset": offset}
        return [*(await self._get(client, "/api/v2/search", params))["statuses"]]

    async def _hit_url(self, client: Client, status: Any) -> str:
        """Give a status's API URL. That of a reply names its thread, which its JSON does not."""
        path, ancestors = f"/api/v1/statuses/{status['id']}", []
        if status.get("in_reply_to_id"):
            try:
                ancestors = (await self._get(client, f"{path}/context", {}))["ancestors"]
            except _NotFoundError:
                ancestors = []
        root = {"thread": _key(ancestors[0]), "root": ancestors[0]["id"]} if ancestors else {}
        return f"{self.base_url}{path}?{urlencode(root)}".removesuffix("?")

    def search_error(self, page: Page, wait: float | None) -> SearchError:
        error = super().search_error(page, wait)
        if page.status == 404 and "json" in page.headers.get("content-type", ""):
            return _NotFoundError(str(error))
        if page.status in (401, 422) and not self.key:
            fix = f"put a token of your account there in {self.key_variable}"
            return SearchError(f"{error} (this server shows guests no posts; {fix})", lasting=True)
        return error

    def parse(self, page: Page, data: Any) -> ApiThread | None:
        if not (found := _STATUS.match(page.url)):
            return None
        statuses = [*data["ancestors"], *data["descendants"]] if found["context"] else [data]
        key = url_query_parameter(page.url, "thread") or _key(statuses[0])
        root = url_query_parameter(page.url, "root") or found["id"]
        keys = {root: key} | {status["id"]: _key(status) for status in statuses}
        kept = [_stored(status) for status in statuses]
        root_url = f"{found['base']}/api/v1/statuses/{root}"
        replies_url = f"{root_url}/context?{urlencode({'thread': key})}"
        if found["context"]:
            more = []
        elif root != found["id"]:
            more = [root_url, replies_url]
        else:
            more = [replies_url] if data.get("replies_count") != 0 else []
        return ApiThread(
            f"{found['base']}/web/statuses/{root}",
            [_post(status, keys) for status in statuses if _may_collect(status)],
            key=key,
            lang=next((status.get("language") for status in statuses), None),
            more_urls=more,
            resume_url=replies_url,
            stored_json={"ancestors": [], "descendants": kept} if found["context"] else kept[0],
        )


def _key(status: Any) -> str:
    """Hash a status's `uri`, which is the same on all servers but holds its author's name."""
    return digest(status["uri"])


def _may_collect(status: Any) -> bool:
    """Whether it is its author's own public post, and they do not opt out of being found."""
    account = status.get("account")
    if not account or status.get("reblog") or status.get("visibility", "public") != "public":
        return False
    opts_out = account.get("indexable") is False or account.get("noindex")
    return not opts_out and not _IN_PROFILE.search(account.get("note") or "")


def _stored(status: Any) -> dict[str, Any]:
    """What we keep of a status: only its ids if it may not be collected, and no quoted post."""
    if _may_collect(status):
        return {name: value for name, value in status.items() if name != "quote"}
    return {"id": status["id"], "uri": status["uri"]}


def _post(status: Any, keys: Mapping[str, str]) -> Post:
    warning = status.get("spoiler_text")
    return api_post(
        Kind.COMMENT if status.get("in_reply_to_id") else Kind.POST,
        _key(status),
        (f"<p>{escape(warning)}</p>" if warning else "") + (status.get("content") or ""),
        author=status["account"].get("acct") or status["account"].get("username"),
        date=status.get("created_at"),
        parent=keys.get(status.get("in_reply_to_id")),
        permalink=web_link(status.get("url")),
    )
