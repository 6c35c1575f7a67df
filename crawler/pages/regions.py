"""A page's own text and pictures, as far as its markup says where they are.

It is much quicker than a search for the main content, and so every fetched page can have it.
"""

from itertools import islice

from turbohtml import Element, Node, Text

from crawler.pages.elements import Elements, holders_of
from crawler.pages.lines import lines_of
from crawler.pages.names import Name, names_in

_MARGIN_TAGS, _CONTENT_TAGS = ("header", "footer", "aside"), ("main", "article", "h1")
_MARGINS = int(Name.FOOTER | Name.SIDEBAR)
# Marks like those in `lines.py`. Each is followed by a letter: M or m where the main part starts
# or ends, and A or a for a margin.
_EDGE = "\0\4"
_MOST_MEDIA, _MOST_DIVS = 50, 2000


class Regions:
    def __init__(self, tree: Node, elements: Elements) -> None:
        landmarks = elements.landmarks
        self._mains = [node for node in landmarks if node.tag == "main"]
        margins = [node for node in landmarks if node.tag in _MARGIN_TAGS]
        if not self._mains:  # Else the names of the other parts are not needed.
            margins += filter(_is_named_as_margin, islice(tree.iter_elements("div"), _MOST_DIVS))
        # A wrapper may be named after its sidebar.
        holders = holders_of(node for node in landmarks if node.tag in _CONTENT_TAGS)
        self._margins = [node for node in margins if node not in holders]
        self.own_media = self._own(elements.media)
        """The tag and the source of each."""

    def mark(self) -> None:
        """Puts their edges into the tree's text."""
        for nodes, letter in ((self._mains, "M"), (self._margins, "A")):
            for node in nodes:
                if node.parent:
                    node.insert_before(Text(_EDGE + letter))
                    node.insert_after(Text(_EDGE + letter.lower()))

    def texts_in(self, marked_text: str) -> tuple[str, str | None]:
        """All of the text, and its own part if that is less."""
        depths = {"M": 0, "A": 0}
        texts, own = [], []
        for number, marked in enumerate(marked_text.split(_EDGE)):
            if number and (letter := marked[:1]).upper() in depths:
                depths[letter.upper()] += 1 if letter.isupper() else -1
                marked = marked[1:]
            if text := lines_of(marked):
                texts.append(text)
                if not depths["A"] and (depths["M"] or not self._mains):
                    own.append(text)
        return "\n".join(texts), "\n".join(own) if len(own) < len(texts) else None

    def _own(self, media: list[Element]) -> list[tuple[str, str]]:
        mains, margins = set(self._mains), set(self._margins)
        own = []
        for node in media[:_MOST_MEDIA]:
            around = set(node.ancestors) if mains or margins else set()
            is_own = around.isdisjoint(margins) and (not mains or around & mains)
            if is_own and node.attr("width") not in ("0", "1"):
                sources = (
                    node.attr(name) for name in node.attrs if "src" in name or name == "data"
                )
                own += [(node.tag, source) for source in sources if source]
        return own


def _is_named_as_margin(node: Element) -> bool:
    labels = f"{node.attr('class') or ''} {node.attr('id') or ''}"
    return bool(names_in(labels) & _MARGINS) or node.attr("role") == "contentinfo"
