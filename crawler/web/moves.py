"""How much of the place that a seed has moved to is what the seed stood for.

A URL does not say whether it is a site's front page or one profile among millions. So the answer
is the smallest folder for which there is a sign.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from urllib.parse import unquote

from crawler.web.hosts import is_address, site_of, without_www
from crawler.web.urls import Url

ROOT = "/"

_FRONT_PAGE = (
    r"(?:index|default|home|homepage|main|main_page|start|startseite|welcome|accueil|inicio)"
    r"(?:\.\w+)*"
)
_IS_FRONT_PAGE = re.compile(_FRONT_PAGE, re.IGNORECASE).fullmatch
_LANGUAGE = r"[a-z]{2}(?:[-_][a-z]{2,4})?"
_IS_HOME = re.compile(
    rf"(?:/{_LANGUAGE}){{0,2}}(?:/latest|/stable|(?:/wiki)?/{_FRONT_PAGE})?/?", re.IGNORECASE
).fullmatch
# Unlike `?user=`, these do not choose among a platform's pages.
_IS_INCIDENTAL = re.compile(
    r"utm_\w+|\w*(?:lang|locale|country|region|cookie|sess|redirect|clid)\w*"
    r"|hl|lg|ref|referr?er|from|source|src|sid|v|gi|_g[al]",
    re.IGNORECASE,
).fullmatch
_HOLDS_PROFILES = re.compile(
    r"/(?:[cru]|in|users?|people|members?|profiles?|channels?|groups?|company|shops?|stores?)/$"
).search


@dataclass(frozen=True)
class Move:
    seed: Url
    target: Url
    """Where its redirects have ended."""
    links: Sequence[Url] = ()
    """The target's."""
    has_passed: Callable[[str], bool] = lambda path: False
    """Whether the redirects have led through this path of the target's host."""

    @property
    def keeps_owner(self) -> bool:
        """As from example.org to shop.example.org, or to example.com."""
        is_same_site = site_of(self.seed.host) == site_of(self.target.host)
        return is_same_site or _name_of(self.seed.host) == _name_of(self.target.host)

    def folder_for(self, seeds_folder: str) -> str | None:
        """On the target's host: ROOT for all of it, and None for no more than the target."""
        if seeds_folder == ROOT:
            return self._for_host()
        folder = self._for_folder(seeds_folder)
        return None if folder and self._is_above(folder, seeds_folder) else folder

    def _for_host(self) -> str | None:
        host = without_www(self.seed.host)
        was_whole_site = host in (site_of(host), without_www(self.target.host))
        if self.keeps_owner and was_whole_site:
            return ROOT
        is_home = _IS_HOME(self._path) and not self._is_chosen_by_query
        is_same_path = self.seed.path == self.target.path
        if is_home or is_same_path or (self._path != ROOT and self.has_passed(ROOT)):
            return ROOT
        return self._profile() or self._own_folder()

    def _for_folder(self, seeds_folder: str) -> str | None:
        name = _segments_of(seeds_folder)[-1]
        if folder := self._profile() or self._up_to(lambda segment: segment == name):
            return folder
        if self._is_chosen_by_query or self._path.endswith("/"):
            return self._own_folder()
        # It is a page in the folder, or the folder itself without its closing slash.
        below, parent = self._path + "/", self._path[: self._path.rindex("/") + 1]
        is_folder = self.has_passed(below) or any(
            link.origin == self.target.origin and link.path.startswith(below) for link in self.links
        )
        is_too_wide = (
            self._is_above(parent, seeds_folder)
            or _HOLDS_PROFILES(parent)
            or (parent == ROOT and not (self.keeps_owner or _IS_HOME(self._path)))
        )
        if is_folder:
            return below
        return self._own_folder() if is_too_wide else parent

    def _profile(self) -> str | None:
        """The folder that is a user's, or has the name of the seed's host."""
        is_same_site = site_of(self.seed.host) == site_of(self.target.host)
        name = without_www(self.seed.host).partition(".")[0] if is_same_site else None
        name = _plain(name or _name_of(self.seed.host))
        if is_address(self.seed.host) or self._is_on_same_host:
            return self._up_to(lambda segment: segment.startswith(("~", "@")))
        return self._up_to(
            lambda segment: segment.startswith(("~", "@")) or _plain(segment) == name
        )

    def _up_to(self, is_it: Callable[[str], bool]) -> str | None:
        folder = ROOT
        for segment in _segments_of(self._path):
            folder += segment + "/"
            if is_it(segment):
                return folder
        return None

    def _own_folder(self) -> str | None:
        """The one that the target is, or is the front page of."""
        if self._is_chosen_by_query:
            return None
        parent, _, name = self._path.rpartition("/")
        if not name or _IS_FRONT_PAGE(name):
            return parent + "/"
        is_file = re.search(r"\.(?:[sx]?html?|php|aspx?|jsp|pdf)$", name, re.IGNORECASE)
        return None if is_file else self._path + "/"

    def _is_above(self, folder: str, seeds_folder: str) -> bool:
        """Another host's root is not: /docs/ may well have got a host of its own."""
        is_parent = seeds_folder.startswith(folder) and folder != seeds_folder
        return is_parent and (self._is_on_same_host or folder != ROOT)

    @property
    def _path(self) -> str:
        return self.target.path.partition("#")[0].partition("?")[0]

    @property
    def _is_on_same_host(self) -> bool:
        return without_www(self.seed.host) == without_www(self.target.host)

    @property
    def _is_chosen_by_query(self) -> bool:
        pairs = self.target.path.partition("?")[2].split("&")
        is_telling = any(pair and not _IS_INCIDENTAL(pair.partition("=")[0]) for pair in pairs)
        return is_telling and not self._is_on_same_host


def _segments_of(path: str) -> list[str]:
    return path.removeprefix("/").removesuffix("/").split("/")


def _name_of(host: str) -> str:
    """`example` for www.example.co.uk."""
    return host if is_address(host) else site_of(host).partition(".")[0]


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", unquote(name).lower())
