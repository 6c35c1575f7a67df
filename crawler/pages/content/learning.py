"""Templates for a crawl, which has no sample of a host but the pages that it has read so far."""

from array import array
from collections import OrderedDict

from crawler.pages.content.layout import Layout
from crawler.pages.content.template import SAMPLE_PAGES, Template, template_in

_REMEMBERED_ORIGINS, _MARKS_AT_AN_END = 500, 250


class _Origin:
    def __init__(self) -> None:
        self.template = Template()
        # By what each page calls itself, or copies would make their content a template.
        self.sample: dict[int, array[int]] | None = {}


class TemplateLearner:
    """Each process that reads pages has its own, so it costs no second parse and no trip."""

    def __init__(self) -> None:
        self._origins: OrderedDict[str, _Origin] = OrderedDict()

    def template_for(self, origin: str, layout: Layout) -> Template:
        """Learns from the page, if it is among the origin's first."""
        known = self._origins.setdefault(origin, _Origin())
        self._origins.move_to_end(origin)
        if len(self._origins) > _REMEMBERED_ORIGINS:
            self._origins.popitem(last=False)
        if known.sample is not None:
            known.sample[_name_of(layout)] = _ends_of(layout)
            known.template = template_in(known.sample.values())
            if len(known.sample) == SAMPLE_PAGES:
                known.sample = None
        return known.template


def _name_of(layout: Layout) -> int:
    boxes = zip(layout.outline.tags, layout.outline.texts, strict=True)
    headings = (text for tag, text in boxes if tag == "h1")
    return hash((layout.head.title, *headings))


def _ends_of(layout: Layout) -> "array[int]":
    """A long page's template is there."""
    marks = array("Q", filter(None, layout.marks))
    del marks[_MARKS_AT_AN_END:-_MARKS_AT_AN_END]
    return marks
