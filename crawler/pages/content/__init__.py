"""A page's main content: the parts that are chosen, as text, as Markdown and as blocks.

`tree` takes out what is never content, `outline` makes a table of the rest, `model` rates each
text, and `choice` keeps or drops whole parts by those rates and by the site's `template`. Those two
work on the `boxes` of several pages at once.
"""

from crawler.pages.content.blocks import Block, Heading
from crawler.pages.content.learning import TemplateLearner
from crawler.pages.content.reading import Content, PlainContent, read_content, reading_content
from crawler.pages.content.selector import check_selector
from crawler.pages.content.template import Template, template_of

__all__ = [
    "Block",
    "Content",
    "Heading",
    "PlainContent",
    "Template",
    "TemplateLearner",
    "check_selector",
    "read_content",
    "reading_content",
    "template_of",
]
