"""A page's own text and pictures, as far as its markup says where they are.

It is much quicker than a search for the main content, and so every fetched page can have it.
"""

from itertools import islice

from selectolax.lexbor import LexborNode

from crawler.pages.elements import Elements, ancestors_of, tag_id
from crawler.pages.lines import lines_of
from crawler.pages.names import Name, names_in

_MAIN, _DIV = tag_id("main"), tag_id("div")
_MARGIN_TAGS = frozenset(map(tag_id, ("header", "footer", "aside")))
_CONTENT_TAGS = frozenset(map(tag_id, ("main", "article", "h1")))
_MARGINS = int(Name.FOOTER | Name.SIDEBAR)
# Marks like those in `lines.py`. Each is followed by a letter: M or m where the main part starts
# or ends, and A or a for a margin.
_EDGE = "\0\4"
_MOST_MEDIA, _MOST_DIVS = 50, 2000


class Regions:
    def __init__(self, elements: Elements) -> None:
        landmarks = elements.landmarks
        self._mains = [node for node in landmarks if node.tag_id == _MAIN]
        margins = [node for node in landmarks if node.tag_id in _MARGIN_TAGS]
        if not self._mains:  # Else the names of the other parts are not needed.
            divs = (node for node in elements.blocks if node.tag_id == _DIV)
            margins += filter(_is_named_as_margin, islice(divs, _MOST_DIVS))
        # A wrapper may be named after its sidebar.
        holders = ancestors_of(node for node in landmarks if node.tag_id in _CONTENT_TAGS)
        self._margins = [node for node in margins if node.mem_id not in holders]
        self.own_media = self._own(elements.media)
        """The tag and the source of each."""

    def texts_of(self, body: LexborNode) -> tuple[str, str | None]:
        """All of the text, and its own part if that is less. The blocks must have their marks."""
        for nodes, letter in ((self._mains, "M"), (self._margins, "A")):
            for node in nodes:
                if node.parent:
                    node.insert_before(_EDGE + letter)
                    node.insert_after(_EDGE + letter.lower())
        depths = {"M": 0, "A": 0}
        texts, own = [], []
        for number, marked in enumerate(body.text().split(_EDGE)):
            if number and (letter := marked[:1]).upper() in depths:
                depths[letter.upper()] += 1 if letter.isupper() else -1
                marked = marked[1:]
            if text := lines_of(marked):
                texts.append(text)
                if not depths["A"] and (depths["M"] or not self._mains):
                    own.append(text)
        return "\n".join(texts), "\n".join(own) if len(own) < len(texts) else None

    def _own(self, media: list[LexborNode]) -> list[tuple[str, str]]:
        mains = {node.mem_id for node in self._mains}
        margins = {node.mem_id for node in self._margins}
        own = []
        for node in media[:_MOST_MEDIA]:
            around = ancestors_of([node]) if mains or margins else set()
            if around.isdisjoint(margins) and (not mains or around & mains):
                given = node.attributes
                sources = (
                    v for name, v in given.items() if v and ("src" in name or name == "data")
                )
                if given.get("width") not in ("0", "1"):
                    own += [(node.tag or "", source) for source in sources]
        return own


def _is_named_as_margin(node: LexborNode) -> bool:
    given = node.attributes
    labels = f"{given.get('class') or ''} {given.get('id') or ''}"
    return bool(names_in(labels) & _MARGINS) or given.get("role") == "contentinfo"
