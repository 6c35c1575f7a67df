"""Makes a fetched page a row of the link graph."""

import itertools
import struct
from collections.abc import Sequence

from crawler.strategies.base import GraphStrategy, Parent, Strategy
from crawler.strategies.row_format import HEADER, URL_END
from crawler.web.urls import Url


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
