import json
import random
import tracemalloc

import pytest

from crawler.errors import CrawlError
from crawler.web.seeds import Seeds

A, B = "https://example.org/a", "https://example.com/b,c?d=1;e"


def hrefs(seeds):
    return [url.href for url in seeds]


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        (f"{A},{B}", [A, B]),
        (f" {B}, {A} ,", [B, A]),
        ("example.org,www.example.com/x", ["https://example.org/", "https://www.example.com/x"]),
        ("localhost:8000 127.0.0.1/x", ["http://localhost:8000/", "http://127.0.0.1/x"]),
        ("https://example.org/@40.7,-74.0,1.5", ["https://example.org/@40.7,-74.0,1.5"]),
    ],
)
def test_typed_seeds(typed, expected):
    assert hrefs(Seeds(typed)) == expected


@pytest.mark.parametrize(
    "typed",
    [
        "absent.txt",
        "lists/absent",
        "urls.md",
        "ftp://example.org/",
        "htps://example.org",
        "http://",
        "",
    ],
)
def test_what_is_neither_a_file_nor_a_url_is_named(typed):
    with pytest.raises(CrawlError, match=typed or "no URL"):
        Seeds(typed)


@pytest.mark.parametrize(
    ("name", "content", "skipped"),
    [
        ("s.txt", f"\ufeff# mine\r\n\r\n {A}  # first\r\n{B}".encode(), []),
        ("s.txt", f"{A}\r{B}\r".encode("utf-16"), []),
        ("s.txt", f"My sites\nexample.org/a\n{A} is good\n{B}\n".encode(), [1, 3]),
        ("s.csv", f'URL\n{A}\n"{B}"\n'.encode(), []),
        ("s.csv", f'{A},Alpha\n"{B}",Beta\n'.encode(), []),
        ("s.csv", f'Sites;\r\nName;Url\r\nCafé;{A}\r\n;\r\n"x\ny";"{B}"\r\n'.encode("cp1252"), [1]),
        ("s.txt", f"1\t{A}\n2\tn/a\n3\t{B}\n".encode(), [2]),
        ("s.csv", f"名称|网址\n甲|{A}\n乙|{B}\n".encode("gbk"), []),
        ("s.csv", f'from,url\nhttp://x.org,{A}\nhttp://y.org,"{B}"\n'.encode(), []),
    ],
)
def test_files_as_people_save_them(tmp_path, name, content, skipped):
    (tmp_path / name).write_bytes(content)
    seeds = Seeds(str(tmp_path / name))
    assert (hrefs(seeds), seeds.skipped_lines) == ([A, B], skipped)
    assert seeds.digest == Seeds(f"{A},{B}").digest


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (f"old,new\n{A},{A}\n".encode(), "Columns 1 and 2"),
        (b"# nothing\n", "no URL"),
        (b"PK\x03\x04\x00\x00", "not a text file"),
        (b"x" * 200_000, "not a text file"),
    ],
    ids=range(4),
)
def test_unclear_files_are_refused(tmp_path, content, cause):
    (tmp_path / "s.csv").write_bytes(content)
    with pytest.raises(CrawlError, match=cause):
        Seeds(str(tmp_path / "s.csv"))


def test_a_password_is_taken_out_of_the_url():
    seeds = Seeds("http://ann:p%40ss@example.org/")
    assert hrefs(seeds) == ["http://example.org/"]
    assert seeds.credentials == {"http://example.org": "Basic YW5uOnBAc3M="}


ITEMS = [{"url": url, "canonical": "https://example.net/", "text": "a, b\n]"} for url in (A, B)]
LINES = "".join(json.dumps(item) + "\n" for item in ITEMS)


@pytest.mark.parametrize(
    ("content", "skipped"),
    [
        (json.dumps([A, B]).encode(), []),
        (json.dumps([A, None, B], indent=2).replace("\n", "\r\n").encode("utf-16"), [3]),
        (json.dumps(ITEMS).encode("utf-8-sig"), []),
        (json.dumps({"start_urls": [A, B]}).encode(), []),
        (json.dumps({"count": 2, "pages": ITEMS}).encode(), []),
        (f"# mine\n{[A, B]}\n// end".encode(), []),
        (f'{{"URL": "{A}"}}\r\r{{"a": 1}}\r{{"Link": "{B}"}}'.encode(), [3]),
        (LINES.encode(), []),
        (f"```json\n{json.dumps([A, B])}\n```\n".encode(), []),
        (f'{LINES}{{"url": "https://exam'.encode(), [3]),
    ],
    ids=range(10),
)
def test_json_as_people_and_programs_save_it(tmp_path, content, skipped):
    (tmp_path / "s").write_bytes(content)
    seeds = Seeds(str(tmp_path / "s"))
    assert (hrefs(seeds), seeds.skipped_lines) == ([A, B], skipped)


@pytest.mark.parametrize("indent", [None, 1])
def test_json_is_read_as_a_stream_whatever_its_entries_sizes(tmp_path, indent):
    rng = random.Random(1)
    texts = ("<meta charset=koi8-r>" + "é" * rng.choice([1, 999, 120_000]) for _ in range(200))
    items = [{"text": text, "url": f"{A}/é{n}"} for n, text in enumerate(texts)]
    (path := tmp_path / "s.json").write_text(json.dumps(items, indent=indent, ensure_ascii=False))
    tracemalloc.start()
    found = hrefs(Seeds(str(path)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found == [f"{A}/%C3%A9{n}" for n in range(200)] and peak < path.stat().st_size / 4


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (f'["{A}",\n{{"url" "{B}"}},\n"{A}"]', "line 2 .* not valid JSON"),
        (f'{{"link": "{A}", "site_url": "{B}"}}', "both 'link' and 'site_url'"),
        ('{"a":' * 100_000, "nested too deeply"),
        ("[]", "no URL"),
    ],
    ids=range(4),
)
def test_unclear_json_is_refused(tmp_path, content, cause):
    (tmp_path / "s.json").write_text(content)
    with pytest.raises(CrawlError, match=cause):
        Seeds(str(tmp_path / "s.json"))
