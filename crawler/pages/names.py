"""What an element's tag, role, class and id say that it is, in the plain words of web design."""

import re
from collections.abc import Callable
from enum import IntFlag, auto
from functools import lru_cache, reduce
from operator import or_

from turbohtml import Element


class Name(IntFlag):
    MAIN = auto()
    ARTICLE = auto()
    CONTENT = auto()
    DETAILS = auto()
    HEADER = auto()
    FOOTER = auto()
    SIDEBAR = auto()
    MENU = auto()
    RELATED = auto()
    SHARING = auto()
    ADVERT = auto()
    POPUP = auto()
    FORM = auto()
    COMMENTS = auto()
    BYLINE = auto()
    CARD = auto()
    HIDDEN = auto()
    FIGURE = auto()
    TABLE = auto()


_WORDS = {
    Name.CONTENT: "content article post entry story body text prose main markdown message",
    Name.DETAILS: "description details faq accordion specs specifications features hero intro",
    Name.HEADER: "header masthead topbar announcement",
    Name.FOOTER: "footer foot copyright legal disclaimer disclosure colophon",
    Name.SIDEBAR: "sidebar aside side rail",
    Name.MENU: "nav navbar navigation menu submenu megamenu breadcrumb breadcrumbs pagination "
    "pager toolbar skip dropdown filter filters facet facets prev next",
    Name.RELATED: "related recommended recommendations popular trending latest recent similar "
    "upsell more",
    Name.SHARING: "share sharing social follow actions reactions",
    Name.ADVERT: "ad ads advert advertisement sponsor sponsored promo cta banner",
    Name.POPUP: "modal popup dialog overlay drawer cookie cookies consent gdpr tooltip cart",
    Name.FORM: "form newsletter subscribe subscription signup login search feedback",
    Name.COMMENTS: "comment comments respond reply replies review reviews",
    Name.BYLINE: "author byline bio meta date tags signature user avatar",
    Name.CARD: "card cards teaser tile carousel slider slide testimonial testimonials",
    Name.HIDDEN: "hidden hide sr",
    Name.FIGURE: "caption credit",
}
_BY_WORD = {word: int(name) for name, words in _WORDS.items() for word in words.split()}
_TAGS_AND_ROLES = {
    Name.MAIN: "main",
    Name.ARTICLE: "article",
    Name.HEADER: "header banner",
    Name.FOOTER: "footer contentinfo",
    Name.SIDEBAR: "aside complementary",
    Name.MENU: "nav navigation menu menubar toolbar",
    Name.POPUP: "dialog alertdialog tooltip",
    Name.FORM: "form search",
    Name.FIGURE: "figure",
    Name.TABLE: "table dl pre",
}
_BY_TAG = {tag: int(name) for name, tags in _TAGS_AND_ROLES.items() for tag in tags.split()}
_HIDDEN, _SIDEBAR = int(Name.HIDDEN), int(Name.SIDEBAR)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_COMPOUND = re.compile("footer|sidebar|breadcrumb|newsletter|cookie|^nav|nav$|menu$")
# Such a class says what an element is about or what is beside it, not what it is.
DESCRIPTION = re.compile(
    r"(?<!\S)(?:\w+_)?(?:category|cat|tag|topic|author|has|with|without|no)[_-]\S*", re.IGNORECASE
)
LONGEST_LABEL = 300
FURTHER_NAMED = "[id], [role], [hidden], [style*=none]"


def named(words: str) -> Callable[[str], object]:
    """A test of whether a label has one of the words in a pattern."""
    return re.compile(rf"(?:^|[\s_-])(?:{words})\d*(?:$|[\s_-])", re.IGNORECASE).search


is_advert = named(r"ads?|advert\w*|ad(?:box|slot|unit|sense|sbygoogle)|sponsor\w*|promo|banner")
is_note = named(r"(?:foot|end|side)?notes?|tip|hint|warning|caution|important|admonition|callout")
is_ornament = named("logo|icons?|avatars?|captcha|pixel|counter")


@lru_cache(5000)
def names_of(tag: str, classes: str) -> int:
    names = _BY_TAG.get(tag, 0) | names_in(classes)
    return names & ~_SIDEBAR if names & _SIDEBAR and is_note(classes) else names


def further_names(element: Element, names: int) -> int:
    """With those in its other attributes, for an element that `FURTHER_NAMED` selects."""
    attribute = element.attr
    # The id of a section or a term is made from its heading, which may be "Cookies" or "Search".
    is_section = (attribute("class") or "").startswith("sect")
    if element.tag in ("div", "ul", "aside") and not is_section:
        names |= names_in(attribute("id") or "")
    if role := attribute("role"):
        names |= _BY_TAG.get(role, 0)
        if role == "note" or role.startswith("doc-"):
            names &= ~_SIDEBAR
    style = (attribute("style") or "").replace(" ", "")
    return names | _HIDDEN if attribute("hidden") is not None or "display:none" in style else names


def names_in(label: str) -> int:
    """Those in an id, or in a list of classes."""
    return reduce(or_, map(_names_in_class, label[:LONGEST_LABEL].split()), 0)


@lru_cache(20_000)
def _names_in_class(name: str) -> int:
    # One with a colon or a bracket is a style for some screens or states.
    if ":" in name or "[" in name or name.startswith("overflow") or DESCRIPTION.match(name):
        return 0
    return reduce(or_, map(_names_in_word, _WORD.findall(name)), 0)


@lru_cache(20_000)
def _names_in_word(word: str) -> int:
    if (word := word.lower()) not in _BY_WORD and (part := _COMPOUND.search(word)):
        word = part[0]
    return _BY_WORD.get(word, 0)
