"""What a worker remembers of an origin's answers, to see when they change in kind."""

from dataclasses import dataclass

from crawler.frontier.messages import Lease
from crawler.pages import challenges
from crawler.pages.page import Page
from crawler.web.urls import Url

# A bare page has less text than this, and no links. It stands out after so many with links.
BARE_CHARACTERS, LINKED_UNTIL_USUAL = 500, 10


@dataclass(slots=True)
class Streak:
    """An origin's last answers to this worker. The frontier hears of them only at their commit."""

    signature: str = ""
    alike: int = 0
    linked: int = 0
    characters: int = 0
    has_bare_pages: bool = False
    false_alarms: int = 0
    path: str = ""
    varied_path: str = ""
    """The last that gave different answers to different queries."""

    def add(self, signature: str, url: Url, may_be_form: bool) -> bool:
        """Returns whether it may only be what one script says to any query."""
        path, has_query, _ = url.path.partition("?")
        is_alike = signature == self.signature
        is_same_path = path == self.path
        self.signature, self.path = signature, path
        if is_same_path and not is_alike:
            self.varied_path = path
        is_variant = bool(has_query) and (may_be_form or path != self.varied_path)
        if not is_alike:
            self.alike = 1
        elif not (is_variant and is_same_path):
            self.alike += 1
            return False
        return is_variant

    def is_broken_by(self, page: Page, lease: Lease) -> bool:
        """Whether it is the first bare page, after many with links and each its own text."""
        size, linked, before = len(page.text), self.linked, self.characters
        is_full = bool(page.links) and size >= BARE_CHARACTERS
        self.linked = linked + (size != before) if is_full else 0
        self.characters = size
        if self.has_bare_pages or 2 * size >= max(before, BARE_CHARACTERS):
            return False
        if size >= BARE_CHARACTERS or challenges.leads_on(page, lease.url):
            return False
        is_break = linked >= LINKED_UNTIL_USUAL
        self.has_bare_pages = not is_break
        return is_break
