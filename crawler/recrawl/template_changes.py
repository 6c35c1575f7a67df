"""Whether all that has changed in a page is its site's template.

Both versions are judged by one list of the site's parts, so what is learnt between two visits
never makes a change.
"""

from collections.abc import Container

from crawler.recrawl.page_state import PageState


def replaced_parts(
    before: PageState, now: PageState, of_site: Container[int]
) -> tuple[int, ...] | None:
    """None unless only the site's parts differ. Else the new ones that only seem to be the site's.

    The first pages that are seen with a new footer have it in place of the old, but alone. If
    they are still alone with it at their next visit, it was a change of their own.
    """
    if not before.core or before.core != now.core or before.parts == now.parts:
        return None
    own = [part for part in before.parts if part not in of_site]
    gone = [part for part in before.parts if part in of_site and part not in now.parts]
    unknown = [part for part in now.parts if part not in of_site]
    doubted = tuple(part for part in unknown if part not in own)
    is_rest_same = [part for part in unknown if part in own] == own
    return doubted if is_rest_same and len(doubted) <= len(gone) else None
