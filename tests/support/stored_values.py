"""What jobs store that is computed from a page's text. It must be the same in every version.

`stored_values.json` is what this file prints when Crawlrank 0aafafb's Python runs it.
"""

import dataclasses
import json

import msgspec

from crawler.deepweb.forms.words import words_of
from crawler.pages.document import Document
from crawler.pages.extraction import Field, extract
from crawler.pages.marks import marks_of
from crawler.pages.passages import read_prose
from crawler.pages.reader import PageReader
from crawler.pages.substance import substance_of
from crawler.results.search import words as search
from crawler.strategies import Options, load_strategy
from crawler.strategies.base import Parent
from crawler.topics.sources import TopicSource
from crawler.topics.topic import Keyword, Topic
from crawler.web.urls import parse_url

TEXTS = {
    "English": "Volcanoes are erupting: 12 cities studied the flowing lavas and rising gases. "
    "Geologists measured temperatures daily, while the plates' movements caused earthquakes.",
    "French": "Les éruptions volcaniques ont été étudiées près des côtes, à l'été 2019.",
    "Russian": "Извержения вулканов изучались геологами на Камчатке долгими зимами.",
    "Chinese": "这座火山开始喷发，地质学家在2019年测量了熔岩的温度和lava流速。",
    "Japanese": "火山が噴火したので、マグマとガスについてしらべました。",
    "Korean": "화산이 폭발하여 지질학자들이 용암의 온도를 측정했습니다.",
}
# Forms and forums used to split words at a vowel sign, and to take a middle dot for a word.
TEXTS_WITH_MARKS = {
    "Hindi": "ज्वालामुखी के फटने से लावा बहता है",
    "katakana": "マグマ・ガス",
    "Khmer": "ភ្នំភ្លើងបានផ្ទុះឡើង",
}
# The release has only the first edition, and so no arguments that ask for it.
FIRST, FLAT = ({"edition": 1}, {"flat": True}) if hasattr(PageReader, "edition") else ({}, {})
URL = parse_url("http://example.org/a/")


def html_of(text, head=""):
    return (
        f"<!DOCTYPE html><html><head><title>{text[:20]}</title>{head}</head><body>"
        f"<div class='post_2 odd'><p>{text}</p><a href='/erupting-cities'>{text[:40]}</a></div>"
    )


def documents():
    texts, english = TEXTS | TEXTS_WITH_MARKS, html_of(TEXTS["English"] * 3)
    closed = html_of(TEXTS["English"], "<script src='a.js'/>")
    sent = {name: ("text/html", html_of(text).encode()) for name, text in texts.items()} | {
        "BOM": ("text/html", english.encode("utf-8-sig")),
        "UTF-16": ("text/html", english.encode("utf-16")),
        "GBK": ("text/html; charset=gbk", html_of(TEXTS["Chinese"]).encode("gbk")),
        "XHTML": ("application/xhtml+xml", closed.encode()),
        "plain text": ("text/plain", TEXTS["French"].encode("utf-8-sig")),
    }
    return {name: Document(URL, kind, body) for name, (kind, body) in sent.items()}


def values_of(topic_record):
    topic, reader = Topic(topic_record), PageReader(anchors=True, main_text=True)
    learned = load_strategy("learned", Options(topic))
    fields = [Field("rule", "", "script", None, r"(?s)\A.|<script.*?>", True)]
    # By its place, as the release has another name for it.
    canonicalizer = getattr(reader, dataclasses.fields(reader)[0].name)
    values = {}
    for name, document in documents().items():
        topic.judge(page := reader.read(document))
        values[name] = {
            "relevance": [page.relevance, page.category, topic.threshold],
            "learned's facts": learned.link_facts(Parent(URL.href, 0, 0.0, page), page.links),
            "trap signature and fingerprint": marks_of(document, page, **FIRST),
            "content digest": substance_of(document, canonicalizer, bool, 1e9, **FIRST).digest,
            "fields in the content digest": extract(fields, document, **FLAT),
            "search terms": [search.terms_of(page.text), search.words_of(page.text)],
        }
        if name not in TEXTS_WITH_MARKS:
            values[name]["forum passages"] = read_prose(page.markup)
            values[name]["form words"] = words_of(page.text)
    return json.loads(msgspec.json.encode(values))


if __name__ == "__main__":
    keywords = (Keyword(("erupting volcanoes", "火山"), 2.0),)
    examples = list((TEXTS | TEXTS_WITH_MARKS).items())
    record = TopicSource("flowing lavas", keywords, examples).record({}, None, None)
    rows = {"topic": msgspec.to_builtins(record), **values_of(record)}
    lines = (f"{json.dumps(k)}: {json.dumps(v, ensure_ascii=False)}" for k, v in rows.items())
    print("{\n" + ",\n".join(lines) + "\n}")
