"""A corpus from a file: JSON lines with `links`, or a count and then a line of links a node."""

import gzip
import io
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from crawler.errors import CrawlError
from crawler.pages.page import Page
from crawler.replay.corpus import Corpus, Kind
from crawler.topics.topic import Topic
from crawler.web.urls import Url, make_key, parse_url

_FORMS = 'Give a line for each node, as {"links": [1, 2]}, or a count and then lines of links.'


class _Node(msgspec.Struct):
    links: list[int] = []
    url: str = ""
    title: str = ""
    text: str = ""
    anchors: list[str] | None = None


def read_graph(path: Path, topic: Topic | None) -> Corpus:
    """Node 0 is the seed. Where a node has no `anchors`, its targets' titles stand in."""
    try:
        nodes = list(_nodes(path))
    except (OSError, EOFError, zlib.error) as error:
        raise CrawlError(f"Cannot read {path}: {getattr(error, 'strerror', 0) or error}.") from None
    if not nodes:
        raise CrawlError(f"{path} has no nodes.")
    links: list[Sequence[int]] = [
        [*dict.fromkeys(t for t in node.links if t != n)] for n, node in enumerate(nodes)
    ]
    for number, targets in enumerate(links):
        if targets and not 0 <= min(targets) <= max(targets) < len(nodes):
            raise CrawlError(f"In {path}, node {number} links to a node that is not there.")
        if (anchors := nodes[number].anchors) is not None and len(anchors) != len(
            nodes[number].links
        ):
            raise CrawlError(f"In {path}, node {number} must have as many anchors as links.")
    if not links[0]:
        raise CrawlError(f"In {path}, node 0 is the seed, but links to no other. {_FORMS}")
    urls = [_url(number, node.url) for number, node in enumerate(nodes)]
    notes = []
    if topic and not any(node.title or node.text for node in nodes):
        topic, notes = None, ["It has no text, so the topic does not apply."]

    def read_page(number: int) -> Page:
        node = nodes[number]
        anchors = {urls[target].key: text for target, text in _anchors_of(node, nodes).items()}
        page = Page(node.title, node.text, main_text=node.text, anchors=anchors)
        page.relevance = corpus.relevance[number] if topic else 0.0
        return page

    name, kinds = path.name.partition(".")[0], [Kind.PAGE] * len(nodes)
    corpus = Corpus(name, urls, links, kinds, [0], read_page, topic, notes=notes)
    for node in nodes if topic else ():
        assert topic
        topic.judge(page := Page(node.title, node.text, main_text=node.text))
        corpus.relevance.append(page.relevance)
    return corpus


def _anchors_of(node: _Node, nodes: list[_Node]) -> dict[int, str]:
    """By target. The texts of several links to one are joined, as a crawl joins them."""
    if node.anchors is None:
        return {target: nodes[target].title for target in node.links}
    texts: dict[int, dict[str, None]] = {}
    for target, text in zip(node.links, node.anchors, strict=True):
        texts.setdefault(target, {})[text] = None
    return {target: " ".join(each) for target, each in texts.items()}


def _url(number: int, given: str) -> Url:
    _, host, href = (given and parse_url(given)) or (b"", "graph", f"http://graph/{number}")
    return Url(make_key(host, b"%d" % number), host, href)


def _nodes(path: Path) -> Iterator[_Node]:
    raw = gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")  # noqa: SIM115
    count, number, made = None, 0, 0
    with io.TextIOWrapper(raw, "utf-8-sig") as lines:
        try:
            for number, line in enumerate(lines, 1):  # noqa: B007
                if count is not None and (made < count or line.strip()):
                    yield _Node(list(map(int, line.split())))
                    made += 1
                elif not made and line.strip().isdecimal():
                    count = int(line)
                elif line.strip():
                    yield msgspec.json.decode(line, type=_Node)
                    made += 1
        except UnicodeError:  # It is met a buffer ahead of `number`.
            raise CrawlError(f"{path} is not text in UTF-8, nor named .gz and gzipped.") from None
        except (ValueError, msgspec.DecodeError) as error:
            raise CrawlError(f"{path}, line {number}, is not a node ({error}). {_FORMS}") from None
    if count is not None and made != count:
        raise CrawlError(f"{path} says that it has {count:,} nodes, but has {made:,}.")
