import asyncio
import random

from crawler.pages.fingerprint import fingerprint_of, shingles_of
from crawler.pages.page import Page
from crawler.state.duplicates import Duplicates, OriginalPage
from tests.support.servers import prose


def look_up(index, url, text, title="Title", headings=()):
    page = Page(title, text, headings=list(headings))
    return index.original_of(url, fingerprint_of(page, shingles_of(text), text.encode()))


def edited(text, seed, changes):
    rng, words = random.Random(seed), text.split()
    for _ in range(changes):
        words[rng.randrange(len(words))] = "changed"
    return " ".join(words)


async def test_copies_are_found_across_workers_and_other_pages_are_not(new_job):
    driver = await new_job()
    ours, theirs = Duplicates(driver.frontier), Duplicates(await driver.another_worker())
    texts = [prose(n, random.Random(n).choice([200, 3000])) for n in range(100)]
    assert not any(await asyncio.gather(*(look_up(ours, f"/{n}", t) for n, t in enumerate(texts))))
    for n, text in enumerate(texts):
        assert await look_up(theirs, f"/{n}", text) is None
        assert await look_up(theirs, "/copy", text) == OriginalPage(f"/{n}", is_exact=True)
        assert await look_up(theirs, "/near", edited(text, n, 2)) == OriginalPage(f"/{n}", False)
        assert await look_up(theirs, "/far", edited(text, n, len(text) // 50)) is None


async def test_chinese_near_copies(new_job):
    index, rng = Duplicates((await new_job()).frontier), random.Random(0)
    text = "".join(chr(rng.randrange(0x4E00, 0x5A00)) for _ in range(600))
    assert await look_up(index, "/a", text) is None
    assert await look_up(index, "/b", text[:300] + "改" + text[300:]) == OriginalPage("/a", False)


async def test_products_that_share_a_long_template_are_not_copies(new_job):
    index, template = Duplicates((await new_job()).frontier), prose("template", 1000)
    for n in range(50):
        assert not await look_up(index, f"/a{n}", f"Pan {n} {template}", title=f"Pan {n} | Shop")
        assert not await look_up(index, f"/b{n}", f"Pot {n} {template}", headings=[f"Pot {n}"])


async def test_only_what_a_page_says_now_is_an_original(new_job):
    index, rng, said = Duplicates((await new_job()).frontier), random.Random(1), {}
    originals = {}
    for _ in range(300):
        url, text = f"/{rng.randrange(8)}", rng.choice([None, *range(5)])
        if url in said and said[url] != text:
            await index.retire(url)
            originals = {its_text: each for its_text, each in originals.items() if each != url}
        said[url] = text
        if text is not None:
            expected = originals.setdefault(text, url)
            found = await look_up(index, url, prose(text))
            assert found == (None if expected == url else OriginalPage(expected, True))


async def test_an_original_keeps_its_url_whatever_becomes_of_the_others(new_job, monkeypatch):
    monkeypatch.setattr("crawler.state.duplicates.URLS_PER_SCRIPT", 7)
    index, rng = Duplicates((await new_job()).frontier), random.Random(2)
    origins = ["https://example.org/", "https://example.org:8443/", "http://example.net/", "data:"]
    paths = ["", "a", "a/", "a/b", "a/b?c", "é", "è", "a/" * 200, "a/" * 200 + "b"]
    urls = [origin + path for origin in origins for path in paths]
    rng.shuffle(urls)
    texts = {url: prose(url) for url in urls}
    for url in urls:
        assert not await look_up(index, url, texts[url], headings=[url])
    for url in rng.sample(urls, 20):
        await index.retire(url)
        texts[url] = prose(f"{url} again")
        assert not await look_up(index, url, texts[url], headings=[url])
    lost = {*urls[:6], *rng.sample(urls, 6)}
    for _ in range(2):
        await index.disown(lost.__contains__)
    for n, url in enumerate(urls):
        found = await look_up(index, f"https://example.org/copy{n}", texts[url], headings=[url])
        assert found == (None if url in lost else OriginalPage(url, is_exact=True))
