"""Platforms' APIs, with the paging, limits and errors that their makers document.

Each serves a list of `forum.post`s as it is when asked. A post may have a `parent`, by id.
"""

import json
from html import escape
from urllib.parse import parse_qs, parse_qsl, urlsplit

from tests.servers import forum
from tests.servers.web import Reply


def fields(asked):
    return json.loads(asked.body) if asked.body else dict(parse_qsl(urlsplit(asked.url).query))


def _html(post):
    return f"<p>{escape(post['text'])}</p>"


def _time(post):
    return f"{post['date']:%Y-%m-%dT%H:%M:%S}.000Z"


def _serve(web, url, answer):
    web.pages[url] = web.pages[f"{url}?*"] = answer


def _next_link(url, number, count):
    return f'<link rel="next" href="{url}?page={number + 1}">' if number * 20 < count else ""


def discourse(web, base, posts, mega=False):
    def given(chosen):
        return [
            {
                "id": 900 + post["id"],
                "post_number": post["id"],
                "username": post["author"],
                "created_at": _time(post),
                "cooked": _html(post),
                "reply_to_post_number": post.get("parent"),
            }
            for post in chosen[:20]
        ]

    def topic(_):
        ids = [900 + post["id"] for post in posts]
        rest = {"isMegaTopic": True, "lastId": ids[-1]} if mega else {"stream": ids}
        stream = {"posts": given(posts)} | rest
        return {"title": "Help", "posts_count": len(posts), "post_stream": stream}

    def more(asked):
        query = parse_qs(urlsplit(asked.url).query)
        if ids := query.get("post_ids[]"):
            return {
                "post_stream": {"posts": given([p for p in posts if str(900 + p["id"]) in ids])}
            }
        after = int(query["post_number"][0])
        later = [post for post in posts if post["id"] > after and query["asc"] == ["true"]]
        return {"post_stream": {"posts": given(later)}}

    web.pages[f"{base}/t/help/7"] = '<meta name="generator" content="Discourse 3.4"><h1>Help</h1>'
    web.pages[f"{base}/t/7.json"] = topic
    _serve(web, f"{base}/t/7/posts.json", more)
    return f"{base}/t/help/7"


def flarum(web, base, posts, api=True):
    def resources(chosen):
        def resource(post):
            mention = f'<a href="/d/55/1" class="PostMention" data-id="{post.get("parent")}"></a>'
            about = {"number": post["id"], "createdAt": _time(post), "contentType": "comment"}
            about["contentHtml"] = mention * ("parent" in post) + _html(post)
            if post.get("event"):
                about = about | {"contentType": "discussionRenamed", "contentHtml": None}
            related = {"discussion": {"data": {"type": "discussions", "id": "55"}}}
            if post["author"]:
                related["user"] = {"data": {"type": "users", "id": post["author"]}}
            return {
                "type": "posts",
                "id": str(post["id"]),
                "attributes": about,
                "relationships": related,
            }

        names = {post["author"] for post in chosen}
        users = [
            {"type": "users", "id": name, "attributes": {"displayName": name}} for name in names
        ]
        return list(map(resource, chosen)), users

    def page(asked):
        number = int(fields(asked).get("page", 1))
        shown, users = resources(posts[number * 20 - 20 : number * 20])
        about = {"title": "Help", "commentCount": sum(not post.get("event") for post in posts)}
        discussion = {"type": "discussions", "id": "55", "attributes": about}
        payload = json.dumps({"apiDocument": {"data": discussion, "included": shown + users}})
        return (
            f'<html lang="en"><head>{_next_link(url, number, len(posts))}</head><body>'
            '<div id="flarum-loading">Loading</div>'
            f'<script id="flarum-json-payload" type="application/json">{payload}</script>'
        )

    def listed(asked):
        query = fields(asked)
        if not api or query["filter[discussion]"] != "55":
            return Reply({"errors": [{"status": "404", "code": "not_found"}]}, 404)
        start = int(query.get("page[offset]", 0))
        end = start + min(int(query.get("page[limit]", 20)), 50)
        data, users = resources(posts[start:end])
        links = {"next": f"{base}/api/posts?page%5Boffset%5D={end}"} if end < len(posts) else {}
        return {"links": links, "data": data, "included": users}

    _serve(web, url := f"{base}/d/55-help", page)
    _serve(web, f"{base}/api/posts", listed)
    return url


def nodebb(web, base, posts):
    def topic(asked):
        number, count = int(fields(asked).get("page", 1)), -(-len(posts) // 20)
        shown = [
            {
                "pid": post["id"],
                "index": index,
                "toPid": post.get("parent"),
                "content": "[[topic:post-is-deleted]]" if post.get("deleted") else _html(post),
                "deleted": int(post.get("deleted", 0)),
                "timestampISO": _time(post),
                "user": {"username": post["author"] or "[[global:guest]]"},
            }
            for index, post in enumerate(posts)
        ][number * 20 - 20 : number * 20]
        about = {"tid": 9, "titleRaw": "Help", "postcount": len(posts)}
        return about | {"posts": shown, "pagination": {"currentPage": number, "pageCount": count}}

    def page(asked):
        following = _next_link(url, int(fields(asked).get("page", 1)), len(posts))
        data = (
            f'<script id="ajaxify-data" type="application/json">{json.dumps(topic(asked))}</script>'
        )
        return Reply(f"<head>{following}</head><body>{data}", headers={"X-Powered-By": "NodeBB"})

    _serve(web, url := f"{base}/topic/9/help", page)
    _serve(web, f"{base}/api/topic/9/help", topic)
    return url


YOTPO_KEY = "Ab1" * 13 + "x"


def yotpo(web, api, shop, posts):
    """For search engines, the page itself repeats the newest review, without its id."""

    def review(post):
        answer = {"id": 1, "content": post.get("answer"), "created_at": _time(post)}
        return {
            "id": post["id"],
            "score": post["id"] % 5 + 1,
            "title": post.get("title", ""),
            "content": escape(post["text"]),
            "created_at": _time(post),
            "user": {"display_name": post["author"]},
        } | ({"comment": answer} if "answer" in post else {})

    def reviews(asked):
        query = fields(asked)
        number, size = int(query.get("page", 1)), min(int(query.get("per_page", 5)), 150)
        shown = posts[::-1][number * size - size : number * size]
        paging = {"page": number, "per_page": size, "total": len(posts)}
        return {
            "status": {"code": 200},
            "response": {"pagination": paging, "reviews": list(map(review, shown))},
        }

    web.pages[f"{api}/robots.txt"] = "User-agent: *\nAllow: /v1/widget/*\nDisallow: /"
    _serve(web, f"{api}/v1/widget/{YOTPO_KEY}/products/4471/reviews.json", reviews)
    shown = [
        {
            "@type": "Review",
            "author": {"name": p["author"]},
            "datePublished": f"{p['date']:%Y-%m-%d}",
            "reviewBody": p["text"],
        }
        for p in posts[-1:]
    ]
    product = json.dumps(
        {"@context": "https://schema.org", "@type": "Product", "name": "Bread box", "review": shown}
    )
    web.pages[f"{shop}/products/bread-box"] = (
        f'<html lang="en"><head><title>Bread box</title><script src="//staticw2.yotpo.com/{YOTPO_KEY}/widget.js">'
        f'</script><script type="application/ld+json">{product}</script></head><body><h1>Bread box</h1>'
        '<div class="yotpo bottomLine" data-product-id="9000"></div>'
        '<div class="yotpo yotpo-main-widget" data-product-id="4471"></div></body></html>'
    )
    return f"{shop}/products/bread-box"


def woocommerce(web, base, posts):
    """Its comment API shows guests the shop's one reply, and no review."""

    def page(asked):
        number = int(asked.url.partition("comment-page-")[2].strip("/") or 1)
        reviews = "".join(
            f'<li class="review even depth-1" id="li-comment-{p["id"]}"><div id="comment-{p["id"]}" class="comment_container">'
            '<div class="comment-text"><div class="star-rating" role="img" aria-label="Rated 4 out of 5"></div>'
            f'<p class="meta"><strong class="woocommerce-review__author">{p["author"]}</strong>'
            f'<time datetime="{p["date"].isoformat()}">then</time></p><div class="description">{_html(p)}</div></div></div></li>'
            for p in posts[number * 5 - 5 : number * 5]
        )
        links = "".join(
            f'<a class="page-numbers" href="{url}comment-page-{n}/#comments">{n}</a> '
            for n in (1, 2, 3)
            if n != number
        )
        return (
            f'<html lang="en"><head><link rel="https://api.w.org/" href="{base}/wp-json/"><link rel="shortlink" href="{base}/?p=8">'
            '</head><body class="single-product"><h1>Bread box</h1><div id="reviews" class="woocommerce-Reviews">'
            f'<ol class="commentlist">{reviews}</ol><nav class="woocommerce-pagination">{links}</nav></div>'
        )

    url = f"{base}/product/bread-box/"
    web.pages |= dict.fromkeys([url, *(f"{url}comment-page-{n}/" for n in (1, 2, 3))], page)
    reply = {"id": 99, "content": {"rendered": "<p>Thank you for telling us.</p>"}, "link": url}
    _serve(web, f"{base}/wp-json/wp/v2/comments", Reply([reply], headers={"X-WP-Total": 1}))
    return url


def wordpress(web, base, posts, most=100):
    def comments(asked):
        start = int(fields(asked)["offset"])
        shown = [
            {
                "id": 70_000 + post["id"] * 3,
                "author_name": post["author"],
                "date_gmt": f"{post['date']:%Y-%m-%dT%H:%M:%S}",
                "content": {"rendered": _html(post)},
            }
            for post in posts[start : start + most]
        ]
        return Reply(
            shown or "[]", headers={"X-WP-Total": len(posts), "Content-Type": "application/json"}
        )

    url = f"{base}/2026/a-long-debate/"
    head = f'<link rel="https://api.w.org/" href="{base}/wp-json/"><link rel="shortlink" href="{base}/?p=8">'
    web.pages[url] = forum.page(posts[:5], links=[(2, f"{url}comment-page-2/")], head=head)
    _serve(web, f"{base}/wp-json/wp/v2/comments", comments)
    return url


def _descendants(posts, id_):
    for post in posts:
        if post.get("parent") == id_:
            yield post
            yield from _descendants(posts, post["id"])


def _ancestors(posts, post):
    parent = next((other for other in posts if other["id"] == post.get("parent")), None)
    return [*_ancestors(posts, parent), parent] if parent else []


def mastodon(web, base, posts, token=None, shift=0):
    """Posts with `tagged` are in #breadbox. `shift` makes this server's ids its own."""

    def status(post):
        name = post["author"]
        return {
            "id": str(post["id"] + shift),
            "uri": f"https://home.example/users/{name}/statuses/{post['id']}",
            "url": f"https://home.example/@{name}/{post['id']}",
            "created_at": _time(post),
            "content": _html(post),
            "spoiler_text": "",
            "language": "en",
            "visibility": post.get("visibility", "public"),
            "in_reply_to_id": post.get("parent") and str(post["parent"] + shift),
            "replies_count": sum(other.get("parent") == post["id"] for other in posts),
            "reblog": post.get("reblog"),
            "account": {"acct": f"{name}@home.example", "indexable": True}
            | post.get("account", {}),
        }

    def guarded(answer):
        def checked(asked):
            if token and asked.headers.get("authorization") != f"Bearer {token}":
                return Reply({"error": "This method requires an authenticated user"}, 401)
            found = answer(fields(asked))
            return Reply(json.dumps(found), headers={"Content-Type": "application/json"})

        return checked

    def tagged(query):
        before = int(query.get("max_id", 10**9)) - shift
        found = [post for post in reversed(posts) if post.get("tagged") and post["id"] < before]
        return list(map(status, found[: min(int(query.get("limit", 20)), 40)]))

    def worded(query):
        found = [post for post in posts if query["q"] in post["text"]]
        return {"statuses": list(map(status, found[int(query["offset"]) :][:40]))}

    def context(post):
        above, below = _ancestors(posts, post), _descendants(posts, post["id"])
        return {"ancestors": list(map(status, above)), "descendants": list(map(status, below))}

    _serve(web, f"{base}/api/v1/timelines/tag/breadbox", guarded(tagged))
    _serve(web, f"{base}/api/v2/search", guarded(worded))
    for post in posts:
        url = f"{base}/api/v1/statuses/{post['id'] + shift}"
        _serve(web, url, guarded(lambda _, post=post: status(post)))
        _serve(web, f"{url}/context", guarded(lambda _, post=post: context(post)))


def bluesky(web, base, posts, password=None, depth=3):
    """Posts with `tagged` are hits. Guests get one page of them, and threads only so deep."""

    def uri(post):
        return f"at://did:plc:{post['author']}/app.bsky.feed.post/k{post['id']}"

    def view(post):
        record = {"text": post["text"], "createdAt": post.get("claimed", _time(post))}
        if above := _ancestors(posts, post):
            record["reply"] = {"root": {"uri": uri(above[0])}, "parent": {"uri": uri(above[-1])}}
        labels = [{"val": "!no-unauthenticated"}] * post.get("hidden", 0)
        return {
            "uri": uri(post),
            "author": {
                "did": f"did:plc:{post['author']}",
                "handle": f"{post['author']}.test",
                "labels": labels,
            },
            "record": record,
            "indexedAt": _time(post),
            "replyCount": sum(other.get("parent") == post["id"] for other in posts),
        }

    def node(post, left):
        replies = [
            node(other, left - 1) for other in posts if left and other.get("parent") == post["id"]
        ]
        return {"post": view(post)} | ({"replies": replies} if left else {})

    def thread(asked):
        query = fields(asked)
        if not (post := next((post for post in posts if uri(post) == query["uri"]), None)):
            return Reply({"error": "NotFound", "message": "Post not found"}, 400)
        return {"thread": node(post, min(int(query.get("depth", 6)), depth))}

    def search(asked):
        query = fields(asked)
        if "cursor" in query and asked.headers.get("authorization") != "Bearer jwt-secret":
            return Reply("<html>Forbidden</html>", 403)
        found, start = [post for post in posts if post.get("tagged")], int(query.get("cursor", 0))
        cursor = {"cursor": str(start + 2)} if start + 2 < len(found) else {}
        return {"posts": list(map(view, found[start : start + 2]))} | cursor

    def session(asked):
        if fields(asked) == {"identifier": "me.test", "password": password}:
            return {"accessJwt": "jwt-secret"}
        wrong = f"Invalid identifier or password {fields(asked)['password']}"
        return Reply({"error": "AuthenticationRequired", "message": wrong}, 401)

    _serve(web, f"{base}/xrpc/app.bsky.feed.getPostThread", thread)
    _serve(web, f"{base}/xrpc/app.bsky.feed.searchPosts", search)
    web.pages[f"{base}/xrpc/com.atproto.server.createSession"] = session
