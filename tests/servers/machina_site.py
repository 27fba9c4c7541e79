"""A django-machina forum in one file: FOLDER PORT, with its topics in FOLDER/topics.json.

It runs in a virtual environment of its own, so Django is no dependency of the tests.
"""

import json
import sys
from pathlib import Path

import django
from django.conf import settings
from django.core.management import call_command
from machina import MACHINA_MAIN_TEMPLATE_DIR

folder, port = Path(sys.argv[1]), sys.argv[2]
DJANGO_APPS = ("auth", "contenttypes", "sessions", "messages", "staticfiles")
FORUM_APPS = ("", "_conversation", "_conversation.forum_attachments", "_conversation.forum_polls")
FORUM_APPS += ("_feeds", "_moderation", "_search", "_tracking", "_member", "_permission")
MEMORY = {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"}

settings.configure(
    SECRET_KEY="test",
    ALLOWED_HOSTS=["127.0.0.1"],
    ROOT_URLCONF=__name__,
    STATIC_URL="/static/",
    TIME_ZONE="UTC",
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": folder / "forum.db"}},
    CACHES={"default": MEMORY, "machina_attachments": MEMORY},
    HAYSTACK_CONNECTIONS={"default": {"ENGINE": "haystack.backends.simple_backend.SimpleEngine"}},
    INSTALLED_APPS=[
        *(f"django.contrib.{app}" for app in DJANGO_APPS),
        *("mptt", "haystack", "widget_tweaks", "machina"),
        *(f"machina.apps.forum{app}" for app in FORUM_APPS),
    ],
    MIDDLEWARE=[
        "django.contrib.sessions.middleware.SessionMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
        "django.contrib.messages.middleware.MessageMiddleware",
        "machina.apps.forum_permission.middleware.ForumPermissionMiddleware",
    ],
    TEMPLATES=[
        {
            "BACKEND": "django.template.backends.django.DjangoTemplates",
            "DIRS": [MACHINA_MAIN_TEMPLATE_DIR],
            "APP_DIRS": True,
            "OPTIONS": {
                "context_processors": [
                    "django.template.context_processors.request",
                    "django.contrib.auth.context_processors.auth",
                    "machina.core.context_processors.metadata",
                ]
            },
        }
    ],
)
django.setup()
call_command("migrate", verbosity=0)


def fill():
    from django.contrib.auth.models import User
    from machina.apps.forum.models import Forum
    from machina.apps.forum_conversation.models import Post, Topic
    from machina.apps.forum_permission.models import ForumPermission, UserForumPermission

    for permission in ForumPermission.objects.filter(
        codename__in=["can_see_forum", "can_read_forum"]
    ):
        UserForumPermission.objects.create(permission=permission, anonymous_user=True)
    for given in json.loads((folder / "topics.json").read_text()):
        forum, _ = Forum.objects.get_or_create(name=given["forum"], type=Forum.FORUM_POST)
        topic = None
        for author, text in given["posts"]:
            user, _ = User.objects.get_or_create(username=author)
            fields = {"poster": user, "subject": given["title"]}
            topic = topic or Topic.objects.create(forum=forum, type=0, status=0, **fields)
            Post.objects.create(topic=topic, content=text, **fields)


def routes():
    from django.urls import include, path
    from machina import urls

    return [path("forum/", include(urls))]


fill()
urlpatterns = routes()
call_command("runserver", f"127.0.0.1:{port}", "--noreload", "--skip-checks")
