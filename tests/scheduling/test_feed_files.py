import io
import json
from datetime import date

import pytest
from scrapy.exporters import JsonLinesItemExporter

from crawler.scheduling.feed_files import mend_lines, reopen_array
from crawler.scheduling.feeds import JsonLinesExporter

ITEMS = [{"text": "a]},\n"}, {"list": [{"b": 1}]}, {"c": 2}]


def test_json_lines_cut_anywhere_can_be_continued():
    whole = "".join(json.dumps(item) + "\n" for item in ITEMS).encode()
    for size in range(1, len(whole) + 1):
        mend_lines(file := io.BytesIO(whole[:size]))
        kept = [json.loads(line) for line in file.getvalue().split(b"\n")[:-1]]
        assert kept == ITEMS[: whole[: size + 1].count(b"\n")]
        assert file.getvalue()[-1:] in (b"", b"\n")


def test_a_json_array_cut_anywhere_can_be_continued():
    whole = ("[\n" + ",\n".join(map(json.dumps, ITEMS)) + "\n]").encode()
    for size in range(1, len(whole) + 1):
        assert reopen_array(file := io.BytesIO(whole[:size]))
        complete = [item for item in ITEMS if json.dumps(item).encode() in whole[:size]]
        assert json.loads((file.getvalue() or b"[") + b"]") == complete


@pytest.mark.parametrize("content", [b'{"a": {}}', b"[1, 2]", b"words"])
def test_other_files_are_left_alone(content):
    assert not reopen_array(file := io.BytesIO(content)) and file.getvalue() == content


@pytest.mark.parametrize("options", [{}, {"fields_to_export": ["n"]}, {"encoding": "utf-16"}])
def test_json_lines_say_what_scrapys_say(options):
    items = [{"text": 'é "\n\u2028\0😀', "n": 1e-300, "none": None}, {"n": date(2020, 1, 2)}]
    found = []
    for kind in (JsonLinesExporter, JsonLinesItemExporter):
        exporter = kind(file := io.BytesIO(), **{"encoding": "utf-8", **options})
        for item in items:
            exporter.export_item(item)
            found.append(json.loads(file.getvalue()))
            file.seek(0)
            file.truncate()
    assert found[:2] == found[2:]
