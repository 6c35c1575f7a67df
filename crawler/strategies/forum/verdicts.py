"""What each of a host's patterns is good for, judged afresh from all the pages fetched.

Patterns are taken in order of trust. One is worth fetching if its pages have text, or lead to
wanted URLs, that the patterns before it do not supply.
"""

from collections.abc import Container, Iterable
from enum import StrEnum
from statistics import fmean

from crawler.strategies.forum.survey import FIRST_PAGE, Address, Group, Survey, label_of

# Less text of its own than this is a form's label or a status line.
LEAST_OWN_WORDS = 8
# A page about a post's author may have this much.
MOST_WORDS_OF_PROFILE = 100


class Kind(StrEnum):
    THREAD = "thread"
    THREAD_PAGE = "thread page"
    INDEX = "index"
    INDEX_PAGE = "index page"
    OTHER = "other"
    """It has something that no trusted pattern has supplied so far."""
    DUPLICATE = "duplicate"
    DEAD_END = "dead end"


THREADS = (Kind.THREAD, Kind.THREAD_PAGE)
USELESS = (Kind.DUPLICATE, Kind.DEAD_END)


def judge(survey: Survey) -> dict[str, Kind]:
    """A kind for each pattern that has a fetched page; nothing if the host shows no threads."""
    groups = [group for group in survey.groups.values() if group.pages]
    main = max(filter(_has_posts, groups), key=_promise, default=None)
    # A manual may have a few pages that read like posts, such as its release notes.
    if not main or _promise(main) < max(map(_promise, groups)) / 4:
        return {}
    _mark_asides(main, groups)
    kinds = _by_text(main, groups)
    _find_indexes(groups, kinds)
    _keep_ways_in(survey, groups, kinds)
    return kinds


def _words(page: Address) -> int:
    return sum(page.prose.words)


def _shows_posts(page: Address) -> bool:
    """Between a manual's paragraphs stand links to its other pages; between posts, bylines."""
    if page.posts < 2 or len(page.prose) < 2:
        return False
    return 2 * sum(url.pattern == page.pattern for url in page.among_posts) <= len(page.among_posts)


def _has_posts(group: Group) -> bool:
    """Threads are listed by their titles, and many have several posts."""
    with_posts = sum(map(_shows_posts, group.pages))
    is_listed = any(
        sum(url.pattern == group.pattern for url in parent.targets) > 2
        for page in group.pages[:20]
        for parent in page.parents[:5]
        if parent.pattern != group.pattern
    )
    return with_posts >= max(2, len(group.pages) / 4) and is_listed and group.is_named


def _promise(group: Group) -> float:
    """Threads have the most different titles, and the most text."""
    titles = {label_of(anchor) for url in group.urls for anchor in url.anchors}
    return sum(len(title.split()) for title in titles) * fmean(map(_words, group.pages))


def _mark_asides(main: Group, groups: list[Group]) -> None:
    posts = sum(page.posts for page in main.pages)
    among_posts = {url for page in main.pages for url in page.among_posts}
    for group in groups:
        among = sum(url in among_posts for url in group.urls)
        linked = sum(any(p.pattern == main.pattern for p in u.parents) for u in group.urls)
        # In a plain layout, page numbers stand between the last post and the footer.
        is_pager = group.turns_pages and 2 * linked < posts
        group.is_among_posts = group is not main and 3 * among > linked and not is_pager
    aside = {group.pattern for group in groups if group.is_among_posts}
    for group in sorted(groups, key=lambda group: min(page.depth for page in group.pages)):
        # What lies only behind an author's page is about the author too.
        first = min(group.pages, key=lambda page: page.depth)
        sources = {p.pattern for url in group.urls for p in url.parents if p.depth < first.depth}
        if group is not main and sources and sources <= aside and not _has_posts(group):
            group.is_among_posts = True
            aside.add(group.pattern)


def _by_text(main: Group, groups: list[Group]) -> dict[str, Kind]:
    def trust(group: Group) -> tuple[bool, bool, bool, float]:
        # Of two views of the same posts, the one that shows them page by page is the usual one.
        size = fmean(map(_words, group.pages))
        return group.is_among_posts, not group.turns_pages, not group.is_named, size

    kinds = {main.pattern: Kind.THREAD}
    places = {passage.place for page in main.pages for passage in page.prose}
    supplied = {mark for page in main.pages for mark in page.prose.marks}
    in_threads = set(supplied)
    for group in sorted((group for group in groups if group is not main), key=trust):
        marks: set[int] = set()
        own_words, with_posts, copies = [], 0, 0
        # A "last post" seems new for as long as its thread has not been read that far.
        checked = [p for p in group.pages if group.is_among_posts and _is_from_thread(p, kinds)]
        for page in checked or group.pages:
            own = [p for p in page.prose if p.mark not in supplied and p.mark not in marks]
            marks.update(passage.mark for passage in own)
            words = sum(passage.words for passage in own)
            copies += any(p.mark in in_threads and p.place in places for p in page.prose) or (
                2 * sum(p.words for p in page.prose if p.mark in in_threads) > _words(page)
            )
            are_posts = 2 * sum(p.words for p in own if p.place in places) > words
            # Posts quote each other. Elsewhere, excerpts that are cut short can look new.
            if words >= max(LEAST_OWN_WORDS, _words(page) * (0.25 if are_posts else 0.6)):
                own_words.append(words)
                with_posts += are_posts
        kind = _kind_of_posts(group, with_posts, kinds)
        if not kind and _has_other_text(group, own_words, with_posts):
            kind = Kind.OTHER
        if kind:
            supplied |= marks
            in_threads |= marks if kind in THREADS else set()
        is_copy = 2 * copies >= len(checked or group.pages)
        kinds[group.pattern] = kind or (Kind.DUPLICATE if is_copy else Kind.DEAD_END)
    return kinds


def _is_from_thread(page: Address, kinds: dict[str, Kind]) -> bool:
    return any(kinds.get(parent.pattern) in THREADS for parent in page.parents)


def _kind_of_posts(group: Group, with_posts: int, kinds: dict[str, Kind]) -> Kind | None:
    if not with_posts or group.is_among_posts:
        return None
    is_usual = 2 * with_posts > len(group.pages)
    if is_usual and group.is_named and not group.turns_pages:
        replied_to = any(page.posts > 1 for page in group.pages)
        return Kind.THREAD if replied_to else None
    from_threads = [page for page in group.pages if _is_from_thread(page, kinds)]
    whole_views = sum(_includes_thread_page(page, kinds) for page in from_threads)
    goes_on = 2 * whole_views < len(from_threads)
    return Kind.THREAD_PAGE if goes_on and (is_usual or group.turns_pages) else None


def _includes_thread_page(page: Address, kinds: dict[str, Kind]) -> bool:
    """A print view repeats the page that links to it; a later page, at most one post."""
    marks = set(page.prose.marks)
    return any(
        10 * len(marks.intersection(parent.prose.marks)) > 9 * len(parent.prose)
        for parent in page.parents
        if kinds.get(parent.pattern) in THREADS and parent is not page
    )


def _has_other_text(group: Group, own_words: list[int], with_posts: int) -> bool:
    if 10 * with_posts > len(group.pages) and not (group.is_among_posts and group.is_named):
        return True
    # The first page brings the pattern's own boilerplate.
    if len(own_words) < max(min(2, len(group.pages)), len(group.pages) / 4):
        return False
    return not group.is_among_posts or fmean(own_words) > MOST_WORDS_OF_PROFILE


def _find_indexes(groups: list[Group], kinds: dict[str, Kind]) -> None:
    """Lists of threads that the seeds, or other such lists, link to by name or by page number."""
    lists = [
        group
        for group in groups
        if kinds[group.pattern] not in (*THREADS, Kind.DUPLICATE)
        and not (group.is_among_posts or group.pattern.endswith(FIRST_PAGE))
        and any(
            sum(kinds.get(u.pattern) is Kind.THREAD for u in p.targets) > 1 for p in group.pages
        )
    ]
    for group in lists:
        if group.is_named:
            kinds[group.pattern] = Kind.INDEX
    for group in lists:
        parents = (parent for page in group.pages for parent in page.parents)
        if group.turns_pages and any(
            kinds[p.pattern] is Kind.INDEX or not p.depth for p in parents
        ):
            kinds[group.pattern] = Kind.INDEX if group.is_named else Kind.INDEX_PAGE


def _continues_thread(url: Address, kinds: dict[str, Kind]) -> bool:
    kind = kinds.get(url.pattern)
    return kind is Kind.THREAD_PAGE or (kind is Kind.THREAD and not url.has_name)


def _keep_ways_in(survey: Survey, groups: list[Group], kinds: dict[str, Kind]) -> None:
    """Categories, redirects, or any pattern that alone leads to a wanted URL."""
    reached: set[Address] = set()
    for page in survey.pages:
        if kinds[page.pattern] in THREADS:
            # Not its links to boards or other threads: those say nothing of how it was reached.
            reached.update(u for u in page.targets if _continues_thread(u, kinds))
        elif not page.depth or kinds[page.pattern] in (Kind.INDEX, Kind.INDEX_PAGE):
            reached.update(page.targets)
        if not page.depth:
            reached.add(page)

    def finds(pages: Iterable[Address], wanted: Container[Kind | None]) -> set[Address]:
        return {u for p in pages for u in p.targets if kinds.get(u.pattern) in wanted} - reached

    rest = [group for group in groups if kinds[group.pattern] in (*USELESS, Kind.OTHER)]
    rest.sort(key=lambda group: (min(page.depth for page in group.pages), len(group.pattern)))
    wanted, ways = (*THREADS, Kind.INDEX, Kind.INDEX_PAGE), set[str]()
    while rest:
        before = len(rest)
        for group in list(rest):
            found = finds(group.pages, wanted)
            # Later pages are reached by turning, unless this pattern is how pages are turned.
            if group.is_among_posts or not any(_is_from_thread(p, kinds) for p in group.pages):
                found = {url for url in found if not _continues_thread(url, kinds)}
            if found or any(
                url.pattern in ways and all(p.pattern == group.pattern for p in url.parents)
                for url in {url for page in group.pages for url in page.targets}
            ):
                kinds[group.pattern] = Kind.OTHER
                reached |= found
                ways.add(group.pattern)
                rest.remove(group)
        if len(rest) == before:
            return
