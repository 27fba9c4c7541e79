"""Bluesky: threads need no account, and searching past the first page does."""

import os
from collections.abc import Sequence
from datetime import datetime
from typing import Any
from urllib.parse import urlencode

from ugcmill.core.records import Kind, Page
from ugcmill.crawler.extract.records import Post
from ugcmill.crawler.sources.base import (
    ApiThread,
    Client,
    Results,
    SearchError,
    Source,
    api_post,
    as_html,
    iso_moment,
)

BATCH = 100  # the most that the API gives
DEPTH = 100  # of replies in one response; a server may give fewer
_THREAD = "/xrpc/app.bsky.feed.getPostThread?"
_SEARCH = "/xrpc/app.bsky.feed.searchPosts"


class Bluesky(Source):
    name = "bluesky"
    default_url = "https://public.api.bsky.app"
    key_variable = "BLUESKY_LOGIN"  # handle:app-password
    searches_unattended = False  # its makers offer search to people, and not as a data feed

    _token = ""

    @property
    def _login_url(self) -> str:
        """A login meant for another server never goes to Bluesky's own."""
        default = "https://bsky.social" if self.base_url == self.default_url else self.base_url
        return (os.environ.get("BLUESKY_PDS_URL") or default).rstrip("/")

    @property
    def servers(self) -> Sequence[str]:
        return [self.base_url, self._login_url]

    @property
    def secrets(self) -> Sequence[str]:
        return [*super().secrets, self._token]

    async def search(
        self, client: Client, query: str, lang: str | None, cursor: str | None
    ) -> Results:
        given = {"q": query, "limit": BATCH, "sort": "latest", "lang": lang, "cursor": cursor}
        params = {name: value for name, value in given.items() if value}
        if self.key:
            self._token = self._token or await self._log_in(client)
            headers = {"Authorization": f"Bearer {self._token}"}
            data = await client.get(f"{self._login_url}{_SEARCH}", params, headers)
        else:
            data = await client.get(f"{self.base_url}{_SEARCH}", params)
        urls = [_thread_url(self.base_url, p["uri"]) for p in data["posts"] if _may_collect(p)]
        following = data.get("cursor") if data["posts"] else None
        if following and not self.key:
            return Results(urls, note=f"more need a login in {self.key_variable}")
        return Results(urls, following)

    async def _log_in(self, client: Client) -> str:
        handle, _, password = self.key.rpartition(":")
        if not handle:
            raise SearchError(f"set {self.key_variable} to HANDLE:APP_PASSWORD", lasting=True)
        url = f"{self._login_url}/xrpc/com.atproto.server.createSession"
        try:
            login = {"identifier": handle.removeprefix("@"), "password": password}
            return str((await client.post(url, login))["accessJwt"])
        except SearchError as error:
            error.lasting = True  # repeated tries would lock the account
            raise

    def search_error(self, page: Page, wait: float | None) -> SearchError:
        if page.status in (401, 403) and not self.key:
            fix = f"set {self.key_variable} to HANDLE:APP_PASSWORD"
            return SearchError(f"HTTP {page.status}: search needs a login; {fix}", lasting=True)
        return super().search_error(page, wait)

    def parse(self, page: Page, data: Any) -> ApiThread | None:
        base, is_ours, _ = page.url.partition(_THREAD)
        if not is_ours:
            return None
        if "post" not in (top := data["thread"]):  # deleted, or blocked
            return ApiThread(None, [], stored_json={"thread": {}})
        root = (top["post"]["record"].get("reply") or {}).get("root", top["post"])["uri"]
        posts, kept = [], []
        more = [root] if root != top["post"]["uri"] else []
        waiting = [top]
        while waiting:
            node = waiting.pop()
            replies = node.get("replies") or []
            waiting += reversed(replies)
            if not (view := node.get("post")):
                continue
            if node is not top and view.get("replyCount", 0) > len(replies):  # cut off here
                more.append(view["uri"])
            if _may_collect(view):
                posts.append(_post(view))
                kept.append({"post": {name: view[name] for name in view.keys() - {"embed"}}})
        # What we keep leaves out hidden authors, and the quoted posts in embeds.
        stub = {"uri": root, "record": {"langs": top["post"]["record"].get("langs")}}
        return ApiThread(
            _permalink(root),
            posts,
            key=root,
            lang=next(iter(top["post"]["record"].get("langs") or ()), None),
            more_urls=[_thread_url(base, uri) for uri in more],
            resume_url=page.url if root == top["post"]["uri"] else None,
            stored_json={"thread": {"post": stub, "replies": kept}},
        )


def _thread_url(base: str, uri: str) -> str:
    return f"{base}{_THREAD}{urlencode({'uri': uri, 'depth': DEPTH, 'parentHeight': 0})}"


def _permalink(uri: str) -> str:
    account, _, record = uri.removeprefix("at://").split("/")
    return f"https://bsky.app/profile/{account}/post/{record}"


def _may_collect(view: Any) -> bool:
    """Whether its author is willing to be seen by readers who are not logged in."""
    if not (author := view.get("author")):
        return False
    labels = [*(author.get("labels") or ()), *(view.get("labels") or ())]
    return all(label["val"] != "!no-unauthenticated" or label.get("neg") for label in labels)


def _post(view: Any) -> Post:
    record = view["record"]
    parent = (record.get("reply") or {}).get("parent")
    # The author's app sets the first, which may lie in the future.
    dates = filter(None, map(iso_moment, (record.get("createdAt"), view.get("indexedAt"))))
    return api_post(
        Kind.COMMENT if parent else Kind.POST,
        view["uri"],
        as_html(record.get("text") or ""),
        author=view["author"].get("handle"),
        date=min(dates, key=datetime.fromisoformat, default=None),
        parent=parent and parent["uri"],
        permalink=_permalink(view["uri"]),
    )
