"""Which parts of a page are dropped. A part goes whole or stays whole, and in doubt it stays."""

import numpy as np

from crawler.pages.content.boxes import Boxes, Flags, Numbers
from crawler.pages.content.tree import HEADINGS
from crawler.pages.names import Name

# The chances above which a text is content: in spite of its name, if nothing speaks against it,
# amid other content, and just possibly.
SURE, LIKELY, POSSIBLE, DOUBTFUL = 0.5, 0.35, 0.25, 0.1
# Less than this, in bytes or of the page's text, is no main part.
SHORTEST_CONTENT, LEAST_SHARE = 200, 0.2
# With this share of the likely text, a part is the content whatever its name.
_CONTENTS_SHARE = 0.6
_SHORTEST_BLURB, _LONGEST_BAR = 100, 400
_LEAST_TURNS = 5
_FURNITURE = (
    Name.FOOTER
    | Name.SIDEBAR
    | Name.MENU
    | Name.RELATED
    | Name.SHARING
    | Name.ADVERT
    | Name.POPUP
    | Name.FORM
    | Name.COMMENTS
    | Name.HIDDEN
)
_MARGINS = Name.FOOTER | Name.SIDEBAR | Name.POPUP
_FLOW = ("p", "pre", "table", "dl", "ul", "ol", "blockquote", "figure", *HEADINGS)
_OF_ROWS = ("table", "tr", "dl", "ul", "ol", "figure", "blockquote", "pre")


def dropped_boxes(boxes: Boxes, chances: Numbers, recurs: Flags) -> Flags:
    """The outermost of them. Each page must have text. `recurs` says whose is in its template."""
    if recurs.any():
        recurs = recurs | _in_link_bars(boxes, recurs)
        # Not on a page that says only what other pages say too.
        recurs &= boxes.anywhere(~recurs & (boxes.sizes > 0))
    goes = ~_Choice(boxes, chances, recurs).stays()
    return goes & ~boxes.inside(goes)[boxes.parents]


def doubtful_boxes(boxes: Boxes, chances: Numbers) -> Flags:
    """Those that may have content in them, even if they are dropped."""
    is_in_main, sizes = boxes.inside(boxes.named(Name.MAIN)), boxes.within(boxes.sizes)
    return boxes.holding(is_in_main | (chances > DOUBTFUL)) | (sizes > sizes[boxes.roots] / 2)


def _in_link_bars(boxes: Boxes, recurs: Flags) -> Flags:
    """Beside the template's "Previous" and "Next" stand the names of those pages."""
    links, texts = boxes.within(recurs & (boxes.linked > 0.9)), boxes.within(boxes.sizes > 0)
    is_bar = boxes.tagged("table", "ul", "ol") & (links >= 2) & (links > texts / 2)
    return boxes.inside(is_bar & (boxes.within(boxes.sizes) < _LONGEST_BAR))


class _Choice:
    """A box is *good* if its own text is surely content. The others go by their company."""

    def __init__(self, boxes: Boxes, chances: Numbers, recurs: Flags) -> None:
        self._boxes = boxes
        sizes, within, parents = boxes.sizes, boxes.within, boxes.parents
        self._sizes = within(sizes)
        self._is_heading = boxes.tagged(*HEADINGS)
        self._has_heading = boxes.holding(self._is_heading)
        self._is_in_main = boxes.inside(boxes.named(Name.MAIN))
        is_named = self._furniture(chances)
        is_remark = self._remarks(is_named)
        self._is_furniture = is_named & ~is_remark
        is_plain = ~boxes.inside(self._is_furniture)
        is_good = self._good(chances, recurs, is_plain)
        is_good |= boxes.inside(is_remark) & is_plain & (sizes > 0) & ~recurs
        body = is_good & ~self._is_heading
        body = np.where(boxes.anywhere(body), body, is_good)
        self._is_amid = (boxes.first(body) < boxes.numbers) & (boxes.numbers < boxes.last(body))
        is_good |= self._title(is_good, recurs)
        self._good_before = np.concatenate([[0], is_good.cumsum()])
        self._has_good = boxes.holding(is_good)
        is_possible = is_good | (is_plain & (chances > POSSIBLE))
        self._is_solid = within(sizes * is_possible) > self._sizes / 2
        self._has_structure = boxes.holding(boxes.tagged("pre", "dt", "th") & is_plain)
        own = within(sizes * ~recurs)
        self._recurs = own < self._sizes / 2
        # In whole parts of a byte, whose sums are exact, whichever pages come before.
        prose = within((sizes * (1 - boxes.linked) * 1024).round()) / 1024
        self._is_prose = boxes.tagged("p", "pre", "blockquote") & (prose >= _SHORTEST_BLURB)
        # A heading that is kept is not to be left without its first paragraph, however short.
        is_under_heading = np.zeros(len(sizes) + 1, bool)
        is_under_heading[boxes.ends[self._is_heading & self._has_good]] = True
        self._is_prose |= is_under_heading[:-1] & boxes.tagged("p") & (prose > self._sizes / 2)
        # A list of links is content beside a paragraph, but not beside the content's wrapper.
        is_beside_good = np.bincount(parents, is_good)[parents] > 0
        is_menu = boxes.tagged("ul", "ol") & (prose < self._sizes / 10) & ~is_beside_good
        self._is_flow = boxes.tagged(*_FLOW) & ~is_menu
        is_in_rows = boxes.inside(boxes.tagged("dl", "ul", "ol", "pre"))
        self._is_blurb = (own == 0) & (prose >= _SHORTEST_BLURB) & ~self._has_structure
        self._is_blurb &= ~is_in_rows

    def stays(self) -> Flags:
        """Unless a box around it goes."""
        boxes, parents, good_before = self._boxes, self._boxes.parents, self._good_before
        follows = good_before[:-1] > good_before[parents]
        leads = good_before[boxes.ends[parents]] > good_before[:-1]
        is_row = (boxes.tagged(*_OF_ROWS) & ~self._has_heading)[parents]
        is_in_solid = self._is_solid[parents]
        # A condition, and whether a box that meets it stays. The first that it meets decides.
        rules: list[tuple[Flags, Flags | bool]] = [
            (self._has_good, True),
            (self._is_furniture | self._is_blurb, False),
            (~self._has_good[parents] | (self._sizes == 0), True),
            (is_row, (follows & leads) | is_in_solid | ~self._recurs),
            (~is_in_solid, self._is_prose & ~self._recurs),
            (self._is_heading & leads & ~boxes.tagged("h1"), True),
            (self._is_amid, True),
            (self._recurs, False),
        ]
        stays = self._is_solid | self._has_structure | self._is_flow
        for applies, verdict in reversed(rules):
            stays = np.where(applies, verdict, stays)
        return stays

    def _furniture(self, chances: Numbers) -> Flags:
        """The boxes that are named as something other than content, and are not belied."""
        boxes = self._boxes
        is_in_content = boxes.inside(boxes.named(Name.MAIN | Name.ARTICLE))
        is_masthead = boxes.named(Name.HEADER) & ~is_in_content & ~self._has_heading
        # A wrapper may be named after its sidebar.
        is_wrapper = boxes.holding(boxes.named(Name.MAIN) | boxes.tagged("h1"))
        # And a term, a cell or a paragraph after what it is about.
        is_text = boxes.tagged("dl", "dt", "dd", "pre", "tr", "th")
        is_named = (boxes.named(_FURNITURE) | is_masthead) & ~is_wrapper & ~is_text
        likely = boxes.within(boxes.sizes * (chances > LIKELY))
        is_the_content = likely > _CONTENTS_SHARE * likely[boxes.roots]
        # But not the long footer under a short notice.
        is_footer = boxes.named(Name.FOOTER) & ~self._has_heading
        is_the_content &= ~(is_wrapper[boxes.roots] & (is_footer | boxes.tagged("footer", "aside")))
        # A thread's replies are judged together.
        excess = boxes.within(boxes.sizes * (chances - SURE))
        is_reply = boxes.named(Name.COMMENTS)
        of_replies = np.bincount(boxes.parents, excess * is_reply)[boxes.parents]
        is_convincing = np.where(is_reply, of_replies, excess) > 0
        is_furniture: Flags = is_named & ~is_the_content
        is_furniture &= boxes.named(_MARGINS) | ~is_convincing
        return is_furniture

    def _remarks(self, is_furniture: Flags) -> Flags:
        """Readers' comments stand together. Any that take turns with the main text are its own."""
        boxes = self._boxes
        is_comment = is_furniture & boxes.named(Name.COMMENTS) & self._is_in_main
        if not is_comment.any():
            return is_comment
        is_plain = ~boxes.inside(is_furniture)
        is_comment &= ~boxes.named(_FURNITURE & ~Name.COMMENTS) & is_plain[boxes.parents]
        # Comments have one turn if no plain text is between them, nor the end of a page.
        turns = (is_plain & (boxes.sizes > 0)).cumsum() + boxes.pages
        _, openers = np.unique(turns[is_comment], return_index=True)
        counts = np.bincount(boxes.pages[is_comment][openers], minlength=len(boxes.starts))
        return is_comment & (counts[boxes.pages] >= _LEAST_TURNS)

    def _good(self, chances: Numbers, recurs: Flags, is_plain: Flags) -> Flags:
        boxes, sizes = self._boxes, self._boxes.sizes
        is_own = (sizes > 0) & ~recurs
        is_left = is_own & is_plain
        is_good = is_left & (chances > LIKELY)
        has_main, has_template = boxes.anywhere(is_left & self._is_in_main), boxes.anywhere(recurs)
        is_left &= self._is_in_main | ~has_main
        least = np.maximum(SHORTEST_CONTENT, LEAST_SHARE * boxes.total(sizes * is_left))
        is_taken = boxes.total(sizes * is_good) < least
        # With the template known, little else is left that is not content.
        is_taken |= has_template & (has_main | (chances > DOUBTFUL))
        is_unsure = boxes.total(sizes * (is_good & (chances > SURE))) < SHORTEST_CONTENT
        if (is_unsure := is_unsure & ~has_template).any():
            is_taken |= is_unsure & self._section_around(is_good)
        is_good |= is_left & is_taken
        return np.where(boxes.anywhere(is_good), is_good, is_own)

    def _section_around(self, is_good: Flags) -> Flags:
        """The smallest box that has all of it under a heading. Nothing if that is the page."""
        boxes = self._boxes
        start = boxes.last(self._is_heading & (boxes.numbers <= boxes.first(is_good)))
        return self._last_whole(boxes.around(start) & boxes.around(boxes.last(is_good)))

    def _title(self, is_good: Flags, recurs: Flags) -> Flags:
        """The last `h1` before the middle of the content."""
        boxes, sizes = self._boxes, self._boxes.sizes * is_good
        is_early = boxes.before(sizes) + sizes <= boxes.total(sizes) / 2
        return self._last_whole(boxes.tagged("h1") & (self._sizes > 0) & ~recurs & is_early)

    def _last_whole(self, wanted: Flags) -> Flags:
        """The last of them on each page, unless that is its root, with all that is in it."""
        boxes = self._boxes
        return boxes.inside((boxes.numbers == boxes.last(wanted)) & (boxes.numbers > boxes.roots))
