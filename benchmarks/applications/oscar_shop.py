"""A shop: django-oscar with its own templates, facets from Whoosh, reviews and no sitemap."""

import random

import django
import oscar
from django.conf import settings
from oscar import defaults

from benchmarks.applications.hosting import ADDRESS, announce, arguments, serve

urlpatterns = []


def configure(folder):
    processors = [
        "django.template.context_processors.request",
        "django.template.context_processors.i18n",
        "django.contrib.auth.context_processors.auth",
        "django.contrib.messages.context_processors.messages",
        "oscar.apps.search.context_processors.search_form",
        "oscar.apps.checkout.context_processors.checkout",
        "oscar.core.context_processors.metadata",
    ]
    settings.configure(
        **{name: value for name, value in vars(defaults).items() if name.startswith("OSCAR_")},
        SECRET_KEY="for a benchmark",
        SITE_ID=1,
        ALLOWED_HOSTS=[ADDRESS],
        ROOT_URLCONF=__name__,
        STATIC_URL="/static/",
        MEDIA_URL="/media/",
        MEDIA_ROOT=folder / "media",
        EMAIL_BACKEND="django.core.mail.backends.dummy.EmailBackend",
        DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}},
        HAYSTACK_CONNECTIONS={
            "default": {
                "ENGINE": "haystack.backends.whoosh_backend.WhooshEngine",
                "PATH": str(folder / "index"),
            }
        },
        INSTALLED_APPS=[*oscar.INSTALLED_APPS, "sorl.thumbnail"],
        AUTHENTICATION_BACKENDS=["oscar.apps.customer.auth_backends.EmailBackend"],
        MIDDLEWARE=[
            "django.contrib.sessions.middleware.SessionMiddleware",
            "django.middleware.common.CommonMiddleware",
            "django.middleware.csrf.CsrfViewMiddleware",
            "django.contrib.auth.middleware.AuthenticationMiddleware",
            "django.contrib.messages.middleware.MessageMiddleware",
            "oscar.apps.basket.middleware.BasketMiddleware",
        ],
        TEMPLATES=[
            {
                "BACKEND": "django.template.backends.django.DjangoTemplates",
                "APP_DIRS": True,
                "OPTIONS": {"context_processors": processors},
            }
        ],
    )
    django.setup()


def fill(articles):
    from django.utils.html import escape
    from oscar.apps.catalogue.categories import create_from_breadcrumbs
    from oscar.apps.catalogue.models import ProductClass
    from oscar.apps.partner.models import Partner

    rng, products = random.Random(1), []
    kinds = [ProductClass.objects.create(name=name) for name in ("Book", "Poster", "Map", "Film")]
    partner = Partner.objects.create(name="Warehouse")
    for number, article in enumerate(articles):
        # Shops say little about most products. The rest of the text goes into reviews.
        sentences = article["text"].split(". ")
        said = rng.choice([1, 2, 3, 5, 8, 12])
        article["text"], rest = ". ".join(sentences[:said]), sentences[said:]
        product = rng.choice(kinds).products.create(
            title=article["title"],
            upc=f"{978_000_000 + number}",
            description=f"<p>{escape(article['text'])}</p>",
        )
        product.categories.add(create_from_breadcrumbs(" > ".join(article["subject"][:2])))
        product.stockrecords.create(
            partner=partner, partner_sku=number, price=rng.randint(3, 90), num_in_stock=number % 9
        )
        for body in rest[: rng.choice([0, 0, 1, 2, 3])]:
            product.reviews.create(
                title=body[:30], body=body, score=rng.randint(1, 5), name="A buyer", status=1
            )
        products.append(product)
    for product, article in zip(products, articles, strict=True):
        for other in article["links"][:3]:
            product.primary_recommendations.create(recommendation=products[other])
    return [product.get_absolute_url() for product in products]


def main():
    folder, port, articles = arguments()
    configure(folder)
    from django.apps import apps
    from django.core.management import call_command
    from django.core.wsgi import get_wsgi_application
    from django.urls import include, path

    urlpatterns.append(path("i18n/", include("django.conf.urls.i18n")))
    urlpatterns.append(path("", include(apps.get_app_config("oscar").urls[0])))
    call_command("migrate", verbosity=0)
    paths = fill(articles)
    call_command("rebuild_index", interactive=False)
    announce(folder, paths, articles)
    serve(port, get_wsgi_application())


if __name__ == "__main__":
    main()
