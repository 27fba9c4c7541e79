"""Against a real WordPress, with paged and nested comments."""

import random

import pytest

from tests.servers import wordpress
from tests.servers.forum import post, posts


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with wordpress.running(tmp_path_factory.mktemp("wordpress")) as site:
        yield site


@pytest.fixture
def site(running):
    running.php(
        "foreach (get_posts(['numberposts' => -1]) as $old) wp_delete_post($old->ID, true);"
        "update_option('rest_closed', 0);"
    )
    running.take_log()
    return running


def nested(first, last):
    chance = random.Random(first)
    comments = posts(first, last)
    for index, comment in enumerate(comments[1:], 1):
        parent = chance.randrange(index)
        if (
            chance.random() < 0.4
            and "parent" not in comments[comments[parent].get("parent", parent)]
        ):
            comment["parent"] = parent
    return comments


def found(ugcmill, *args):
    """Each comment's text, with its author and its parent's text."""
    rows = [row for row in ugcmill.rows("export", "--identify", *args) if row["kind"] != "text"]
    text_of = {row["id"]: row["text"] for row in rows}
    assert len(text_of) == len(set(text_of.values()))
    return {row["text"]: (row["author"], text_of.get(row["parent_id"])) for row in rows}


def expected(comments):
    parents = [comments[c["parent"]]["text"] if "parent" in c else None for c in comments]
    return {c["text"]: (c["author"], p) for c, p in zip(comments, parents, strict=True)}


def test_every_comment_once_with_its_parent_and_the_same_id_by_either_route(site, ugcmill):
    long, short = nested(1, 130), nested(200, 202)
    site.add_comments(site.add_story("A long debate")[0], long)
    site.add_comments(site.add_story("A quiet day")[0], short)
    ids = {}
    for route, closed in (("interface", 0), ("html", 1)):
        site.php("update_option('rest_closed', $data);", closed)
        ugcmill("harvest", "--urls", site.url, "--delay", 0, "--corpus", route)
        assert found(ugcmill, "--corpus", route) == expected(long) | expected(short)
        assert any("comment-page" in path for _, path in site.take_log()) == (route == "html")
        rows = [row for row in ugcmill.rows("export", "--corpus", route) if row["kind"] != "text"]
        ids[route] = {row["text"]: row["id"] for row in rows}
        tops = [r["text"] for r in rows if r["title"] == "A long debate" and not r["parent_id"]]
        assert tops == [comment["text"] for comment in long if "parent" not in comment]
    assert ids["interface"] == ids["html"]


def test_a_rerun_finds_what_was_added_and_a_refresh_what_was_edited_and_deleted(site, ugcmill):
    story, url = site.add_story("A long debate")
    comments = nested(1, 330)
    ids = site.add_comments(story, comments)
    ugcmill("harvest", "--urls", url, "--delay", 0)
    first_bytes = sum(size for size, _ in site.take_log())
    before = {row["text"]: row["id"] for row in ugcmill.rows("export")}

    ugcmill("harvest", "--delay", 0)
    assert sum(size for size, _ in site.take_log()) <= first_bytes / 5
    assert ugcmill.rows("export", "--since", "last-run") == []

    added = [post(400), post(401, parent_id=ids[0])]
    site.add_comments(story, added)
    leaves = [n for n in range(330) if all(c.get("parent") != n for c in comments)]
    edited, deleted = [leaves[3], leaves[-1]], [leaves[5], leaves[-2]]
    for n in edited:
        change = {"comment_ID": ids[n], "comment_content": f"I take back number {n}."}
        site.php("wp_update_comment($data);", change)
    site.php("foreach ($data as $id) wp_delete_comment($id, true);", [ids[n] for n in deleted])
    ugcmill("harvest", "--delay", 0)
    assert set(found(ugcmill, "--since", "last-run")) == {comment["text"] for comment in added}

    ugcmill("harvest", "--refresh", "--delay", 0)
    rows = ugcmill.rows("export")
    assert len(rows) == len(before) + 2
    assert {row["id"]: row["text"] for row in rows if row["edited_at"]} == {
        before[comments[n]["text"]]: f"I take back number {n}." for n in edited
    }
    assert {row["text"] for row in rows if row["gone_at"]} == {comments[n]["text"] for n in deleted}


def test_its_own_export_imports_without_spam_and_pingbacks(site, ugcmill):
    story, _ = site.add_story("A long debate")
    comments = nested(1, 12)
    site.add_comments(story, comments)
    unwanted = [{"comment_approved": "spam"}, {"comment_approved": 0}, {"comment_type": "pingback"}]
    rows = [row | {"comment_post_ID": story, "comment_content": "Buy now"} for row in unwanted]
    site.php("foreach ($data as $row) wp_insert_comment($row);", rows)
    export = site.php(
        "require ABSPATH . 'wp-admin/includes/export.php';"
        "ob_start(); export_wp(); echo json_encode(ob_get_clean());"
    )
    (ugcmill.folder / "site.xml").write_text(export, encoding="utf-8")
    assert "Read as a WordPress export" in ugcmill("import", "site.xml").stderr
    assert found(ugcmill) == expected(comments)
