"""A fetched page as a row of the link graph: a header, its links' keys, their facts, its URL."""

import itertools
import struct
from collections.abc import Sequence

from crawler.strategies.base import GraphStrategy, Parent, Strategy
from crawler.web.urls import Url

# The depth that its links add (0 for a redirect), their number; when it was fetched, its depth,
# its relevance, and its server's seconds. The frontier's Lua reads the first two.
HEADER = struct.Struct("<BIdIff")
URL_END = b"\n"
"""Comes before the strategy's facts about the page itself, if it has any."""


def pack_row(
    strategy: Strategy, parent: Parent, links: Sequence[Url], is_redirect: bool, fetched_at: float
) -> bytes:
    details = (fetched_at, parent.depth, parent.page.relevance, parent.seconds)
    parts = [HEADER.pack(not is_redirect, len(links), *details), *(link.key for link in links)]
    if isinstance(strategy, GraphStrategy):
        if strategy.fact_columns and links:
            facts = itertools.chain.from_iterable(strategy.link_facts(parent, links))
            parts.append(struct.pack(f"<{len(links) * strategy.fact_columns}H", *facts))
        parts.append(parent.url.encode())
        if about_page := strategy.page_facts(parent, links):
            parts += [URL_END, about_page]
    return b"".join(parts)
