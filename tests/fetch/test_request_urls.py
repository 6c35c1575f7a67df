"""Requests get the same key exactly if they have the same fingerprint, whatever is cached."""

import random

import pytest
from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.utils.request import RequestFingerprinter, fingerprint

from crawler.fetch.requests import Requests
from crawler.web.urls import UrlCanonicalizer, make_key, parse_url

PARTS = ["/", "a", "A", "?", "b=1", "&", "#", "#!", "%41", " ", "é", "..", ";"]


class WithFragments(RequestFingerprinter):
    def fingerprint(self, request):
        return fingerprint(request, keep_fragments=True, include_headers=["Shop"])


@pytest.mark.parametrize("kind", [RequestFingerprinter, WithFragments])
def test_a_requests_key_is_made_of_its_fingerprint(kind):
    rng, spider = random.Random(0), Spider("shop")
    spider.crawler = Crawler(Spider)
    spider.crawler.request_fingerprinter = fingerprinter = kind()
    requests = Requests(spider, {}, UrlCanonicalizer(()))
    oddities = [{"method": "POST"}, {"body": "x"}, {"headers": {"Shop": "1"}}]
    oddities += [{"meta": {"verbatim_url": True}}, {"meta": {"download_handler": "other"}}]
    for _ in range(2000):
        address = "http://h/" + "".join(rng.choices(PARTS, k=rng.randrange(5)))
        request = Request(address, **rng.choice([{}, rng.choice(oddities)]))
        key = make_key("h", fingerprinter.fingerprint(request))
        assert requests.url_of(request) == (key, "h", parse_url(request.url).href)
