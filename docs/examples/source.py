"""A worked source: Chatter, a made-up comment service with a search, a key and cursors.

Register it in your package's pyproject.toml, and it works like those that ugcmill ships:

    [project.entry-points."ugcmill.sources"]
    chatter = "source:Chatter"

    CHATTER_KEY=... ugcmill harvest "bread box" --search chatter
"""

from urllib.parse import urlencode

from ugcmill.core.records import Kind
from ugcmill.crawler.sources.base import ApiThread, Results, Source, api_post


class Chatter(Source):
    name = "chatter"
    default_url = "https://chatter.example"
    key_variable = "CHATTER_KEY"
    needs_key = True

    def headers(self, url):
        """Sent with the queued URLs under `base_url`. The key is never stored."""
        return {"X-Chatter-Key": self.key}

    async def search(self, client, query, lang, cursor):
        """Give one page of hits, and the cursor for the next."""
        url = f"{self.base_url}/v1/search"
        data = await client.get(url, {"q": query, "after": cursor or ""}, self.headers(url))
        hits = [f"{self.base_url}/v1/chats/{chat['id']}" for chat in data["chats"]]
        return Results(hits, cursor=data.get("after"))

    def parse(self, page, data):
        """Read one response. Every JSON response is offered, so first check that it is ours."""
        if "/v1/chats/" not in page.url:
            return None
        posts = [
            api_post(
                Kind.COMMENT,
                message["id"],
                message["html"],
                author=message["by"],
                date=message["at"],
                parent=message.get("answers"),
            )
            for message in data["messages"]
        ]
        start, after = page.url.partition("?")[0], data.get("after")
        return ApiThread(
            data["link"],
            posts,
            data["subject"],
            next_url=f"{start}?{urlencode({'after': after})}" if after else None,
            resume_url=None if after else page.url,  # new messages will appear on the last page
        )
