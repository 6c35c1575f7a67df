"""Tells a wall from a page. frontier/lua/lib/walls.lua draws the conclusions for the host.

A challenge or a notice that is recognised fails its URL. Any other answer that may be a wall is
*held*: its URL is tried again, after the frontier has had a *control page* fetched, one that the
host has served before. If that gets the same answer, the host is walled.
"""

from msgspec.structs import replace
from scrapy.exceptions import IgnoreRequest

from crawler.fetch.documents import document_of
from crawler.fetch.fetcher import Fetched
from crawler.fetch.redirects import PERMANENT, redirect_target
from crawler.frontier.job import Identity
from crawler.frontier.messages import HostAnswer, Lease
from crawler.frontier.not_done import Failed, Released, Retry
from crawler.pages import challenges
from crawler.pages.page import Page
from crawler.pages.quality import Junk
from crawler.pages.signature import MOST_CHARACTERS, redirect_signature, signature_of
from crawler.recrawl.page_state import PageState
from crawler.worker.products import PageVersion, Parsed
from crawler.worker.steps.streak import Streak

ALIKE_UNTIL_HELD = 3
MOST_FALSE_ALARMS = 3
MOST_ORIGINS = 10_000
_REFUSALS = {403: "forbidden", 502: "gateway", 504: "gateway"}
# Marks the signature of a page that was not read, which is not comparable with the others.
_STORED = "stored "


class Walls:
    """Each method returns the fetch with its `answer`, and with a `failure` if it is no page."""

    def __init__(self, identity: Identity | None = None) -> None:
        """With the `identity` of a job of `generic`, `screen_page` must follow for each 2xx."""
        self._reads_pages = identity is not None
        self._reads_text = bool(identity and identity.text)
        self._fills_forms = bool(identity and identity.forms)
        # A browser might pass a challenge, which is not ours to do.
        self._looks_first = not self._reads_text or bool(identity and identity.render)
        self._streaks: dict[str, Streak] = {}

    def screen(self, fetched: Fetched) -> Fetched:
        """By what shows before the page is read."""
        lease, response, status = fetched.lease, fetched.response, _status_of(fetched)
        if isinstance(fetched.failure, Released):
            return fetched
        if response and status not in (404, 410) and (wall := self._wall_in(fetched)):
            return self._refuse(fetched, wall)
        if status in _REFUSALS:
            return self._note(fetched, HostAnswer(_REFUSALS[status], refusal=f"HTTP {status}"))
        if not status or status >= 500 or status == 429:
            # These have their own rules. But they do not show that a wall has gone.
            is_silent = fetched.status and not fetched.status.status
            refusal = f"HTTP {status}" if status else "nothing" if is_silent else None
            return as_control(fetched, HostAnswer(refusal=refusal)) if lease.is_control else fetched
        if self._reads_pages and response and not fetched.failure:
            if target := redirect_target(response):
                signature = redirect_signature(target, lease.url, status in PERMANENT)
                return self._note(fetched, HostAnswer(signature))
            if status < 300 or status == 304:
                return fetched
        is_page = status < 300 and not fetched.failure
        return self._note(fetched, HostAnswer(control="" if is_page else None))

    def screen_page(self, fetched: Fetched, parsed: Parsed, version: PageVersion) -> Fetched:
        lease, page = fetched.lease, parsed.page
        if fetched.answer:
            return fetched
        if not (page and parsed.marks and parsed.document.is_html):
            # A file that an asset's URL should have given may be a challenge too.
            if wall := not version.is_unchanged and challenges.wall_in(parsed.document):
                return self._refuse(fetched, wall)
            return self._note(fetched, HostAnswer(control="" if page else None))
        if not self._reads_text:
            signature = signature_of(parsed.document.body)
            return self._note(fetched, HostAnswer(signature, control=signature))
        if wall := challenges.wall_in(parsed.document, page):
            return self._refuse(fetched, wall)
        if parsed.marks.flaw is Junk.SOFT_404 and not lease.is_revisit and not lease.is_control:
            return self._note(fetched, HostAnswer())
        signature, is_odd = parsed.signature, self._is_odd(fetched, page, version)
        return self._note(fetched, HostAnswer(signature, control=signature), is_odd)

    def _wall_in(self, fetched: Fetched) -> str | None:
        lease, response = fetched.lease, fetched.response
        assert response
        if wall := challenges.challenge_in_headers(response.headers):
            return wall
        if target := redirect_target(response):
            return challenges.wall_at(target, lease.url, response.status in PERMANENT)
        if response.status == 202 and self._reads_pages and not response.body.strip():
            return "HTTP 202"
        if self._looks_first or response.status == 403:
            return challenges.wall_in(document_of(lease.url, response.body, response.headers))
        return None

    def _is_odd(self, fetched: Fetched, page: Page, version: PageVersion) -> bool:
        """Whether it may be a wall at first sight."""
        lease, streak = fetched.lease, self._streak_of(fetched.lease)
        is_break = streak.is_broken_by(page, lease)
        if len(page.text) > MOST_CHARACTERS:
            return False
        is_renamed = version.is_changed and PageState.unpack(lease.page_state).has_lost(page.title)
        if not (
            is_break or is_renamed or _status_of(fetched) == 202 or challenges.wall_named_by(page)
        ):
            return False
        streak.false_alarms += lease.tries > 0  # It has been held, and is the same again.
        return streak.false_alarms < MOST_FALSE_ALARMS

    def _refuse(self, fetched: Fetched, wall: str) -> Fetched:
        assert fetched.response
        if fetched.response.status < 400:  # No callback is to take it for a page.
            fetched = replace(fetched, response=None, error=IgnoreRequest(wall))
        is_challenge = wall.startswith(challenges.CHALLENGE)
        answer = HostAnswer("notice", refusal=wall, is_challenge=is_challenge)
        return self._note(replace(fetched, failure=Failed(wall)), answer)

    def _note(self, fetched: Fetched, answer: HostAnswer, is_odd: bool = False) -> Fetched:
        lease = fetched.lease
        if lease.is_control:
            return as_control(fetched, answer)
        # Files are often served from in front of a wall. A form's results may well be all alike.
        is_request = self._reads_pages and lease.payload is not None
        if not answer.refusal and (lease.role or is_request):
            return replace(fetched, answer=HostAnswer(is_aside=True))
        answer.at, answer.is_aside = fetched.at, bool(lease.redirect_chain)
        answer.control = _control_signature(fetched, answer)
        if not answer.is_aside:
            is_variant = self._streak_of(lease).add(answer.signature, lease.url, self._fills_forms)
            answer.is_variant = is_variant and not (answer.refusal or lease.is_revisit)
        if lease.is_walled and (answer.refusal or answer.is_aside or _is_the_wall(lease, answer)):
            answer.is_held = True
            return replace(fetched, answer=answer, failure=Released())
        if self._is_to_be_held(lease, answer, is_odd) and not isinstance(fetched.failure, Retry):
            answer.is_held = True
            return replace(fetched, answer=answer, failure=Retry())
        return replace(fetched, answer=answer)

    def _is_to_be_held(self, lease: Lease, answer: HostAnswer, is_odd: bool) -> bool:
        streak, signature = self._streak_of(lease), answer.signature
        if not signature or signature in lease.cleared or not lease.controls:
            return False
        if answer.refusal:  # One is enough, since a URL that has failed can be put back.
            return streak.alike == ALIKE_UNTIL_HELD and not (lease.tries or answer.is_aside)
        if _is_the_wall(lease, answer):
            return True
        is_repeated = streak.alike >= ALIKE_UNTIL_HELD and not answer.is_aside
        can_tell = any(control != signature for control in lease.controls)
        return can_tell and not lease.tries and (is_odd or is_repeated)

    def _streak_of(self, lease: Lease) -> Streak:
        origin = lease.url.origin
        if origin not in self._streaks:
            if len(self._streaks) >= MOST_ORIGINS:
                del self._streaks[next(iter(self._streaks))]
            self._streaks[origin] = Streak()
        return self._streaks[origin]


def _status_of(fetched: Fetched) -> int | None:
    """After the middlewares, which may have mended it or have ended the lease themselves."""
    if fetched.response:
        return fetched.response.status
    return fetched.status.status if fetched.status and not fetched.error else None


def _is_the_wall(lease: Lease, answer: HostAnswer) -> bool:
    return answer.signature == lease.wall


def as_control(fetched: Fetched, answer: HostAnswer) -> Fetched:
    """Whatever has come of a control page, the lease's own URL goes back."""
    answer.is_control, answer.control = True, None
    return replace(fetched, answer=answer, failure=Released())


def _control_signature(fetched: Fetched, answer: HostAnswer) -> str | None:
    lease = fetched.lease
    if not fetched.request or fetched.request.method != "GET":
        return None
    if not lease.page_state:
        return answer.control
    # A job may have stored pages and no control pages. It then goes by what the pages were.
    if len(lease.controls) < 2 and all(each.startswith(_STORED) for each in lease.controls):
        before = PageState.unpack(lease.page_state)
        return _STORED + before.substance.hex() if before.is_item else None
    return answer.control or None
