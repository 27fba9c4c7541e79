"""A thread in the markup of each kind of forum software, as its rule reads it."""

from datetime import UTC, datetime

import pytest

from ugcmill.core.records import Page
from ugcmill.crawler.extract.content import read_content
from ugcmill.crawler.extract.document import parse
from ugcmill.crawler.extract.posts import platforms

POSTS = [
    (48101, "rosa", 2, "My rear pads wear out within a month. Which kind lasts longer?"),
    (48167, "Piet K", 3, "Sintered ones last me about a year, but they squeal in the rain."),
    (48230, "rosa", 5, "Thanks!"),
]
TEMPLATES = {
    "xenforo": """<article class="message message--post js-post" id="js-post-{id}">
      <div class="message-user"><a class="username" href="/members/{name}.7/">{name}</a>
      <h5 class="userTitle">Well-known member</h5></div>
      <ul><li><a href="/threads/pads.5/post-{id}"><time class="u-dt" datetime="{iso}">{day}</time></a></li></ul>
      <article class="message-body"><div class="bbWrapper">{text}</div></article>
      <aside class="message-signature"><div class="bbWrapper">Ride on.</div></aside></article>""",
    "xenforo-1": """<li class="message" id="post-{id}"><a class="username" href="/members/7/">{name}</a>
      <article><blockquote class="messageText">{text}</blockquote></article>
      <a class="datePermalink" href="#post-{id}"><span class="DateTime" title="{day} at 9:05 AM">{day}</span></a></li>""",
    "phpbb": """<div class="post" id="p{id}"><dl class="postprofile"><dt>{name}</dt><dd>Joined: Jun 8, 2009 8:00 am</dd></dl>
      <div class="postbody"><h3><a href="#p{id}">Re: Pads</a></h3>
      <p class="author">by <strong><a href="./memberlist.php?mode=viewprofile&amp;u=7">{name}</a></strong> » {day} 9:05 am</p>
      <div class="content">{text}</div><div class="signature">Ride on.</div></div></div>""",
    "vbulletin-4": """<li class="postcontainer" id="post_{id}"><span class="date">{day}, <span class="time">09:05 AM</span></span>
      <a class="username" href="member.php?7"><strong>{name}</strong></a><dl><dt>Join Date</dt><dd>Jun 2009</dd></dl>
      <blockquote class="postcontent restore">{text}</blockquote></li>""",
    "invision": """<article class="ipsComment ipsLayout" id="elComment_{id}"><aside><h3><a href="/profile/7/">{name}</a></h3></aside>
      <a href="?do=findComment&amp;comment={id}">Posted <time datetime="{iso}">{day}</time></a>
      <div data-role="commentContent"><p>{text}</p><span data-excludequote>Edited by a moderator</span></div></article>""",
    "flarum": """<article><div class="PostUser"><h3 class="PostUser-name">{name}</h3></div>
      <div class="Post-body"><p>{text}</p></div></article>""",
    "nodebb": """<li component="post" data-pid="{id}" data-username="{name}"><meta itemprop="datePublished" content="{iso}">
      <meta itemprop="dateModified" content="2024-06-01T10:00:00Z">
      <div component="post/parent"><a href="/user/ada">ada</a><a class="timeago" href="/post/9" title="2024-01-01T10:00:00Z"></a></div>
      <a href="/user/7" data-username="{name}">{name}</a>
      <span component="post/editor">last edited by ada <span class="timeago" title="2024-06-01T10:00:00Z"></span></span>
      <div class="content" component="post/content"><p>{text}</p></div></li>""",
    "woltlab": """<article class="wbbPost message" data-post-id="{id}"><div class="messageAuthor">
      <a class="username" href="/user/7/"><span>{name}</span></a></div><time datetime="{iso}">{day}</time>
      <div class="messageText"><p>{text}</p></div></article>""",
    "vanilla": """<li class="Item ItemComment" id="Comment_{id}"><a class="Username" href="/profile/7">{name}</a>
      <span class="DateCreated"><a href="#Comment_{id}"><time datetime="{iso}">March 2024</time></a></span>
      <div class="Message userContent">{text}</div></li>""",
    "stack-exchange": """<div class="answer" id="answer-{id}" data-answerid="{id}"><div class="s-prose js-post-body"><p>{text}</p></div>
      <div class="post-signature">edited <span title="2024-06-01 10:00:00Z">Jun 1</span> <a href="/users/9/ada">ada</a></div>
      <div class="post-signature"><time itemprop="dateCreated" datetime="{iso}">{day}</time>
      <div itemprop="author"><a href="/users/7">{name}</a></div></div></div>""",
    "wpforo": """<div class="post-wrap" id="post-{id}"><div class="author-name"><a href="/participant/7/">{name}</a></div>
      <div class="wpforo-post-content"><p>{text}</p></div><div class="wpf-post-date">Posted : {day} 9:05 am</div></div>""",
    "vbulletin-3": """<table id="post{id}"><tr><td class="thead"><a name="post{id}"></a>{day}, 09:05 AM</td></tr>
      <tr><td class="alt2"><a class="bigusername" href="member.php?u=7">{name}</a><div class="smallfont">Join Date: Jun 2009</div></td>
      <td class="alt1"><div id="post_message_{id}">{text}</div></td></tr></table>""",
    "vbulletin-5": """<li class="b-post" data-node-id="{id}"><div class="author"><strong><a href="/member/7">{name}</a></strong></div>
      <div class="b-post__timestamp"><time datetime="{iso}">{day}</time></div><div class="js-post__content-text">{text}</div></li>""",
    "mybb": """<div class="post" id="post_{id}"><div class="author_information"><strong><span class="largetext">
      <a href="member.php?action=profile&amp;uid=7">{name}</a></span></strong><br><span class="smalltext">Junior Member</span></div>
      <span class="post_date">{day}, 09:05 AM</span><div class="post_body" id="pid_{id}">{text}</div></div>""",
    "smf": """<div class="windowbg" id="msg{id}"><div class="post_wrapper"><div class="poster"><h4>
      <a href="index.php?action=profile;u=7">{name}</a></h4><ul><li class="postgroup">Newbie</li></ul></div>
      <div class="postarea"><div class="keyinfo"><a class="smalltext" href="index.php?msg={id}">{day}, 09:05:00 AM</a></div>
      <div class="post"><div class="inner" id="msg_{id}">{text}</div></div></div></div></div>""",
    "khoros": """<div class="lia-quilt lia-quilt-forum-message"><span class="UserName lia-user-name">
      <a class="lia-link-navigation lia-user-name-link" href="/t5/user/viewprofilepage/user-id/7"><span>{name}</span></a></span>
      <div class="lia-message-author-rank">Contributor</div>
      <span class="DateTime"><span class="local-date">\u200e{day}</span> <span class="local-time">09:05 AM</span></span>
      <div class="lia-message-body"><div class="lia-message-body-content"><p>{text}</p></div></div></div>""",
    "fluxbb": """<div class="blockpost" id="p{id}"><h2><span><a href="viewtopic.php?pid={id}#p{id}">{day} 09:05:00</a></span></h2>
      <div class="postbody"><div class="postleft"><dl><dt><strong><a href="profile.php?id=7">{name}</a></strong></dt>
      <dd class="usertitle">Member</dd><dd>Registered: 2009-06-08</dd></dl></div>
      <div class="postright"><h3>Re: Pads</h3><div class="postmsg"><p>{text}</p></div></div></div></div>""",
}  # fmt: skip


def read(platform, template):
    posts = "".join(
        template.format(
            id=id_, name=name, text=text, day=f"Mar {day}, 2024", iso=f"2024-03-0{day}T09:05:00Z"
        )
        for id_, name, day, text in POSTS
    )
    if platform == "flarum":
        posts = f'<noscript id="flarum-content">{posts}</noscript>'
    html = f"<title>Pads</title><h1>Pads</h1><div>{posts}</div>"
    page = Page("https://bikes.example/forum/5", html.encode(), fetched_at=datetime.now(UTC))
    return read_content(parse(page)).posts


@pytest.mark.parametrize("platform", TEMPLATES)
def test_a_platforms_posts_are_found(platform):
    posts = read(platform, TEMPLATES[platform])
    assert [(post.author, post.text) for post in posts] == [(p[1], p[3]) for p in POSTS]
    assert {post.found_by for post in posts} == {platform}
    if platform != "flarum":  # whose page without scripts has no dates
        assert [post.date[:10] for post in posts] == [f"2024-03-0{p[2]}" for p in POSTS]


def test_every_rule_has_a_fixture():
    in_files = {"discourse", "hacker-news"}
    assert {platform.name for platform in platforms.platforms()} == TEMPLATES.keys() | in_files
