"""Which parts of a page are dropped. A part goes whole or stays whole, and in doubt it stays."""

import numpy as np

from crawler.pages.content.outline import Flags, Numbers, Outline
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


def dropped_boxes(
    outline: Outline, chances: Numbers, recurs: Flags, keeps_doubtful: bool = False
) -> list[int]:
    """The outermost of them, in order. `recurs` says whose text is in the site's template."""
    if not outline.sizes.any():
        return []
    if recurs.any():
        recurs = recurs | _in_link_bars(outline, recurs)
    if not outline.sizes[~recurs].any():  # It says only what other pages say too.
        recurs = np.zeros_like(recurs)
    dropped = _Choice(outline, chances, recurs).dropped()
    if not keeps_doubtful:
        return dropped
    is_in_main = outline.nearest(outline.named(Name.MAIN)) > 0
    has_doubtful = outline.within(is_in_main | (chances > DOUBTFUL)) > 0
    is_most = (sizes := outline.within(outline.sizes)) > sizes[0] / 2
    return [box for box in dropped if not (has_doubtful[box] or is_most[box])]


def _in_link_bars(outline: Outline, recurs: Flags) -> Flags:
    """Beside the template's "Previous" and "Next" stand the names of those pages."""
    links, texts = (
        outline.within(recurs & (outline.linked > 0.9)),
        outline.within(outline.sizes > 0),
    )
    is_bar = outline.tagged("table", "ul", "ol") & (links >= 2) & (links > texts / 2)
    is_bar &= outline.within(outline.sizes) < _LONGEST_BAR
    return outline.nearest(is_bar) > 0


def _remarks(outline: Outline, is_furniture: Flags) -> Flags:
    """Readers' comments stand together. Those that take turns with the main text are its own."""
    is_comment = is_furniture & outline.named(Name.COMMENTS)
    is_comment &= ~outline.named(_FURNITURE & ~Name.COMMENTS)
    is_comment &= outline.nearest(outline.named(Name.MAIN)) > 0
    furniture = outline.nearest(is_furniture)
    is_comment &= furniture[outline.parents] == 0
    plain_before = ((furniture == 0) & (outline.sizes > 0)).cumsum()
    turns = len(np.unique(plain_before[is_comment]))
    return is_comment if turns >= _LEAST_TURNS else np.zeros_like(is_comment)


class _Choice:
    """A box is *good* if its own text is surely content. The others go by their company."""

    def __init__(self, outline: Outline, chances: Numbers, recurs: Flags) -> None:
        self._outline = outline
        sizes, within = outline.sizes, outline.within
        self._sizes = within(sizes)
        self._is_heading = outline.tagged(*HEADINGS)
        self._has_heading = within(self._is_heading) > 0
        is_named = self._furniture(chances)
        is_remark = _remarks(outline, is_named)
        self._is_furniture = is_named & ~is_remark
        self._is_in_main = outline.nearest(outline.named(Name.MAIN)) > 0
        is_plain = outline.nearest(self._is_furniture) == 0
        is_good = self._good(chances, recurs, is_plain)
        is_good |= (outline.nearest(is_remark) > 0) & is_plain & (sizes > 0) & ~recurs
        body = is_good & ~self._is_heading
        self._first, self._last = np.flatnonzero(body if body.any() else is_good)[[0, -1]]
        is_good[self._title(is_good, recurs)] = True
        self._good_before = np.concatenate([[0], is_good.cumsum()])
        self._has_good = within(is_good) > 0
        is_possible = is_good | (is_plain & (chances > POSSIBLE))
        self._is_solid = within(sizes * is_possible) > self._sizes / 2
        self._has_structure = within(outline.tagged("pre", "dt", "th") & is_plain) > 0
        own = within(sizes * ~recurs)
        self._recurs = own < self._sizes / 2
        prose = within(sizes * (1 - outline.linked))
        self._is_prose = outline.tagged("p", "pre", "blockquote") & (prose >= _SHORTEST_BLURB)
        # A heading that is kept is not to be left without its first paragraph, however short.
        is_under_heading = np.zeros_like(is_good)
        after = np.asarray(outline.ends)[self._is_heading & self._has_good]
        is_under_heading[after[after < len(is_good)]] = True
        self._is_prose |= is_under_heading & outline.tagged("p") & (prose > self._sizes / 2)
        # A list of links is content beside a paragraph, but not beside the content's wrapper.
        is_beside_good = np.bincount(outline.parents, is_good)[outline.parents] > 0
        is_menu = outline.tagged("ul", "ol") & (prose < self._sizes / 10) & ~is_beside_good
        self._is_flow = outline.tagged(*_FLOW) & ~is_menu
        is_in_rows = outline.nearest(outline.tagged("dl", "ul", "ol", "pre")) > 0
        self._is_blurb = (own == 0) & (prose >= _SHORTEST_BLURB) & ~self._has_structure
        self._is_blurb &= ~is_in_rows

    def dropped(self) -> list[int]:
        parents, ends = self._outline.parents.tolist(), self._outline.ends.tolist()
        dropped: list[int] = []
        for box in np.flatnonzero(~self._has_good).tolist():
            is_gone = dropped and box < ends[dropped[-1]]
            if not (is_gone or self._stays(box, parents[box])):
                dropped.append(box)
        return dropped

    def _furniture(self, chances: Numbers) -> Flags:
        """The boxes that are named as something other than content, and are not belied."""
        outline = self._outline
        is_in_content = outline.nearest(outline.named(Name.MAIN | Name.ARTICLE)) > 0
        is_masthead = outline.named(Name.HEADER) & ~is_in_content & ~self._has_heading
        # A wrapper may be named after its sidebar.
        is_wrapper = outline.within(outline.named(Name.MAIN) | outline.tagged("h1")) > 0
        # And a term, a cell or a paragraph after what it is about.
        is_text = outline.tagged("dl", "dt", "dd", "pre", "tr", "th")
        is_named = (outline.named(_FURNITURE) | is_masthead) & ~is_wrapper & ~is_text
        likely = outline.within(outline.sizes * (chances > LIKELY))
        is_the_content = likely > _CONTENTS_SHARE * likely[0]
        if is_wrapper[0]:  # But not the long footer under a short notice.
            is_footer = outline.named(Name.FOOTER) & ~self._has_heading
            is_the_content &= ~(is_footer | outline.tagged("footer", "aside"))
        # A thread's replies are judged together.
        excess = outline.within(outline.sizes * (chances - SURE))
        is_reply = outline.named(Name.COMMENTS)
        of_replies = np.bincount(outline.parents, excess * is_reply)[outline.parents]
        is_convincing = np.where(is_reply, of_replies, excess) > 0
        is_furniture: Flags = is_named & ~is_the_content
        is_furniture &= outline.named(_MARGINS) | ~is_convincing
        return is_furniture

    def _good(self, chances: Numbers, recurs: Flags, is_plain: Flags) -> Flags:
        sizes = self._outline.sizes
        is_own = (sizes > 0) & ~recurs
        is_good = is_own & is_plain & (chances > LIKELY)
        is_left = is_own & is_plain
        if has_main := (is_left & self._is_in_main).any():
            is_left &= self._is_in_main
        if sizes[is_good].sum() < max(SHORTEST_CONTENT, LEAST_SHARE * sizes[is_left].sum()):
            is_good |= is_left
        elif recurs.any():
            # With the template known, little else is left that is not content.
            is_good |= is_left if has_main else is_left & (chances > DOUBTFUL)
        elif sizes[is_good & (chances > SURE)].sum() < SHORTEST_CONTENT:
            is_good |= is_left & self._section_around(is_good)
        return is_good if is_good.any() else is_own

    def _section_around(self, is_good: Flags) -> Flags:
        """The smallest box that has all of it under a heading. Nothing if that is the page."""
        outline = self._outline
        first, last = np.flatnonzero(is_good)[[0, -1]]
        headings = np.flatnonzero(self._is_heading[: first + 1])
        start = headings[-1] if len(headings) else 0
        section = np.flatnonzero(outline.around(start) & outline.around(last))[-1]
        is_inside = np.zeros_like(is_good)
        is_inside[section : outline.ends[section]] = section > 0
        return is_inside

    def _title(self, is_good: Flags, recurs: Flags) -> slice:
        """The last `h1` before the middle of the content."""
        outline = self._outline
        passed = (outline.sizes * is_good).cumsum()
        is_title = outline.tagged("h1") & (self._sizes > 0) & ~recurs & (passed <= passed[-1] / 2)
        titles = np.flatnonzero(is_title)
        return slice(titles[-1], outline.ends[titles[-1]]) if len(titles) else slice(0)

    def _stays(self, box: int, parent: int) -> bool:
        """For a box with no good text in it."""
        outline, good_before = self._outline, self._good_before
        if self._is_furniture[box] or self._is_blurb[box]:
            return False
        if not self._has_good[parent] or not self._sizes[box]:
            return True
        follows = good_before[box] > good_before[parent]
        leads = good_before[outline.ends[parent]] > good_before[box]
        is_between = bool(follows and leads)
        if outline.tags[parent] in _OF_ROWS and not self._has_heading[parent]:
            return is_between or bool(self._is_solid[parent] or not self._recurs[box])
        if not self._is_solid[parent]:
            return bool(self._is_prose[box] and not self._recurs[box])
        if self._is_heading[box] and leads and outline.tags[box] != "h1":
            return True
        is_amid = bool(self._first < box < self._last)
        if self._recurs[box] and not is_amid:
            return False
        is_like_content = self._is_solid[box] or self._has_structure[box]
        return is_amid or bool(is_like_content or self._is_flow[box])
