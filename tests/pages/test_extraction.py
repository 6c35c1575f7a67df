import csv
import re

import pytest

from crawler.errors import CrawlError
from crawler.pages.document import Document
from crawler.pages.extraction import extract, read_rules
from crawler.web.urls import parse_url
from tests.support.bench import ROOT
from tests.support.servers import Answer, html

RULES = re.findall(r"```toml\n(.*?)```", (ROOT / "docs/extraction.md").read_text(), re.DOTALL)[0]
PRODUCT = (
    "<title>Shop</title><h1>Tea<script>x()</script><!-- no --> <b>pot</b>s</h1><img class=main "
    "src=/p.png><p class=price>Now <b>€12.50</b></p><a class=tag>red</a><a class=tag>iron</a>"
    "<script>sku = 'T-1'</script>"
)
FOUND = {"title": "Tea pots", "price": "12.50", "tags": ["red", "iron"], "image": "/p.png"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_docs_rules_however_they_were_saved(tmp_path, encoding):
    typed = RULES.replace("url =", "URL =").replace("css =", "CSS =")
    (path := tmp_path / "rules.toml").write_text(typed, encoding, newline="\r\n")
    document = Document(parse_url("http://h/products/1"), "text/html", PRODUCT.encode())
    assert extract(read_rules(path), document) == FOUND | {"sku": "T-1", "author": None}


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("x = {css = 'a >'}", "field 'x'.*not valid"),
        ("x = {css = 'a::texts'}", "not valid"),
        ("x = {xpath = '//a['}", "not valid"),
        ("x = {xpath = '//a[ends-with(@b, \"c\")]'}", "no ends-with"),
        ("x = {xpath = '//h1[re:test(., \"(\")]'}", "not valid"),
        ("x = {xpath = '//h1[re:test(.)]'}", "not valid"),
        ("x = {xpath = '//h1[contains(.)]'}", "contains cannot take"),
        ("x = {xpath = '//h1[@foo:bar]'}", "foo: is not defined"),
        ("x = {regex = 'a{99999999999}'}", "regular expression"),
        ("x = {regex = '('}", "regular expression"),
        ("url = '*'\nx = {css = 'a'}", "regular expression"),
        ("x = {cs = 'a'}", "Did you mean css"),
        ("x = {css = 'a', xpath = '//a'}", "css or xpath"),
        ("x = {css = 'a', all = 'yes'}", "true or false"),
        ("x = 'a'", "write it as"),
        ("status = {css = 'a'}", "already"),
        ("url = 'a'", "no field"),
    ],
)
def test_a_bad_rule_is_refused_by_its_name(tmp_path, rule, cause):
    (path := tmp_path / "rules.toml").write_text(f"{RULES}\n[faulty]\n{rule}")
    with pytest.raises(CrawlError, match=f"rule 'faulty'.*{cause}"):
        read_rules(path)


@pytest.mark.parametrize(
    "way",
    [
        "css = 'table > tbody > tr:nth-child(2) > td'",
        "css = 'table > tr:last-child > td:not(.a):contains(\"b\")'",
        "xpath = '/html/body/table/tbody/tr[position() = last() and (td or th)]/child::td/text()'",
        'xpath = \'//td[re:test(., "^(b|x:y)") and not(has-class("a"))][not(@xml:lang)]\'',
    ],
)
def test_selectors_from_a_browser_and_from_the_source_both_find(tmp_path, way):
    (path := tmp_path / "rules.toml").write_text(f"[r]\nx = {{{way}}}")
    body = b"<table><tr><td>a</td></tr><tr><td>b</td></tr></table>"
    assert extract(read_rules(path), Document(parse_url("http://h/"), "text/html", body)) == {
        "x": "b"
    }


def test_the_fields_land_in_the_items_of_every_worker(bench):
    site = bench.site({"/": html("/products/1", title="Home"), "/products/1": Answer(PRODUCT)})
    (rules := bench.folder / "rules.toml").write_text(RULES + "[last]\nx = {css = '>>'}")
    bench.start(site.url, extract=rules).fails_with("rule 'last'")
    assert site.log == []
    rules.write_text(RULES)
    bench.crawl(site.url, "-o", "items.csv", extract=rules, job="j", max_pages=1)
    rules.unlink()
    bench.crawl(None, "-o", "items.csv", job="j", max_pages=2)
    rows = csv.DictReader((bench.folder / "items.csv").read_text().splitlines())
    assert [(row["title"], row["tags"]) for row in rows] == [("Home", ""), ("Tea pots", "red,iron")]
