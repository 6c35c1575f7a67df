"""Serves django-machina on loopback, filled with generated posts. `forums.py` starts it."""

import json
import random
import sys
from wsgiref.simple_server import make_server

import django
import machina
from django.conf import settings

APPS = (
    "forum forum_conversation forum_conversation.forum_attachments forum_conversation.forum_polls "
    "forum_feeds forum_moderation forum_search forum_tracking forum_member forum_permission"
).split()
MEMORY = {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"}
urlpatterns = []


def configure():
    loaders = [f"django.template.loaders.{n}.Loader" for n in ("filesystem", "app_directories")]
    settings.configure(
        SECRET_KEY="for a benchmark",
        ALLOWED_HOSTS=["127.0.0.1"],
        ROOT_URLCONF=__name__,
        STATIC_URL="/static/",
        DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}},
        CACHES={"default": MEMORY, "machina_attachments": MEMORY},
        HAYSTACK_CONNECTIONS={
            "default": {"ENGINE": "haystack.backends.simple_backend.SimpleEngine"}
        },
        INSTALLED_APPS=[
            *(f"django.contrib.{n}" for n in ("auth", "contenttypes", "sessions", "messages")),
            *("mptt", "haystack", "widget_tweaks", "machina"),
            *(f"machina.apps.{name}" for name in APPS),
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
                "DIRS": [machina.MACHINA_MAIN_TEMPLATE_DIR],
                "OPTIONS": {
                    "loaders": [("django.template.loaders.cached.Loader", loaders)],
                    "context_processors": [
                        "django.template.context_processors.request",
                        "django.contrib.auth.context_processors.auth",
                        "machina.core.context_processors.metadata",
                    ],
                },
            }
        ],
    )
    django.setup()


def fill(threads):
    """Returns each thread page, as its topic's id and its number."""
    from django.contrib.auth.models import AnonymousUser, User
    from machina.apps.forum.models import Forum
    from machina.apps.forum_conversation.models import Post, Topic
    from machina.apps.forum_permission.shortcuts import assign_perm
    from machina.conf.settings import TOPIC_POSTS_NUMBER_PER_PAGE

    rng, pages = random.Random(1), []
    words = ["".join(rng.choices("abcdefghiklmnoprstu", k=6)) for _ in range(900)]

    def say(least, most):
        return " ".join(rng.choices(words, k=rng.randint(least, most)))

    for name in ("can_see_forum", "can_read_forum", "can_reply_to_topics", "can_start_new_topics"):
        assign_perm(name, AnonymousUser())
    users = [User.objects.create(username=name) for name in words[:40]]
    category = Forum.objects.create(name=say(1, 2), type=Forum.FORUM_CAT)
    boards = [
        Forum.objects.create(
            name=say(1, 2), description=say(5, 12), type=Forum.FORUM_POST, parent=category
        )
        for _ in range(4)
    ]
    for number in range(threads):
        subject, count = say(2, 6), rng.choice([1, 1, 1, 2, 3, 4, 5, 6, 8, 12, 20, 50])
        kind = Topic.TOPIC_STICKY if number < 3 else Topic.TOPIC_POST
        topic = Topic.objects.create(
            forum=rng.choice(boards), poster=rng.choice(users), subject=subject, type=kind, status=0
        )
        posts = [
            Post(
                topic=topic,
                poster=rng.choice(users),
                subject=f"Re: {subject}" if n else subject,
                content=say(1, 60),
            )
            for n in range(count)
        ]
        Post.objects.bulk_create(posts[:-1])
        posts[-1].save()  # Brings the counters up to date.
        pages += [(topic.pk, n + 1) for n in range(-(-count // TOPIC_POSTS_NUMBER_PER_PAGE))]
    return pages


def main():
    configure()
    from django.core.management import call_command
    from django.core.wsgi import get_wsgi_application
    from django.urls import include, path

    call_command("migrate", verbosity=0)
    urlpatterns.append(path("", include("machina.urls")))
    pages = fill(int(sys.argv[2]))
    server = make_server("127.0.0.1", int(sys.argv[1]), get_wsgi_application())
    server.socket.listen(64)
    print("READY", json.dumps(pages), flush=True)
    server.serve_forever()


if __name__ == "__main__":
    main()
