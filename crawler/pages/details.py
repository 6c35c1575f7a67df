"""Works out the costly fields of a page's record."""

import hashlib

from crawler.pages.content import Content
from crawler.pages.declared import declared_in
from crawler.pages.document import Document
from crawler.pages.language import count_words, language_of
from crawler.pages.record import Details


def details_of(document: Document, content: Content, agent: str) -> Details:
    """Without `markdown`, which not all need, and the opt-outs in headers and robots.txt."""
    declared = declared_in(document, agent)
    details = Details(
        language=language_of(f"{content.title} {content.text}", declared.language),
        words=count_words(content.text),
        content_hash=hashlib.sha256(content.text.encode(errors="replace")).hexdigest(),
        author=declared.author,
        published_at=declared.published_at,
        modified_at=declared.modified_at,
    )
    details.add_opt_outs(declared.opt_outs)
    return details
