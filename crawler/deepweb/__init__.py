"""Pages that no plain link reaches: behind a search form, a login or a script."""

from pkgutil import resolve_name

from crawler.deepweb.facet import Facet
from crawler.scheduling.link_spider import JobContext

# By the argument that turns each on. Import paths, so that a crawl loads only what it uses.
_FACETS = {
    "login": "crawler.deepweb.login.facet:Login",
    "render": "crawler.deepweb.rendering.facet:Rendering",
    "forms": "crawler.deepweb.forms.facet:Forms",
}


def facets_for(context: JobContext) -> list[Facet]:
    identity = context.frontier.job.identity
    facets: list[Facet] = [
        resolve_name(path)(context) for name, path in _FACETS.items() if getattr(identity, name)
    ]
    for facet in facets:
        facet.peers = facets
    return facets
