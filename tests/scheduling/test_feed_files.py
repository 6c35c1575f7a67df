import csv
import io
import json
import random
import xml.etree.ElementTree as ET
from datetime import date

import pytest
from scrapy.exporters import JsonLinesItemExporter

from crawler.scheduling.feed_exporters import JsonLinesExporter, XmlExporter
from crawler.scheduling.feed_files import mend_lines, mend_rows, reopen_array, seal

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


def test_flat_and_nested_items_are_spaced_alike():
    exporter = JsonLinesExporter(file := io.BytesIO(), encoding="utf-8")
    exporter.export_item({"a": 1, "b": 2})
    exporter.export_item({"a": 1, "b": [2, 3]})
    assert file.getvalue() == b'{"a":1,"b":2}\n{"a":1,"b":[2,3]}\n'


def csv_of(rows, encoding, dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return text.getvalue().encode(encoding) if rows else b""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("dialect", [{}, {"delimiter": ";", "quotechar": "'"}])
def test_a_csv_cut_anywhere_keeps_its_whole_rows(encoding, dialect):
    rng = random.Random(1)
    pieces = ['"', "'", ",", ";", "\r\n", "\n", "é", "a"]
    rows = [["".join(rng.choices(pieces, k=4)) for _ in range(3)] for _ in range(8)]
    starts = [csv_of(rows[:count], encoding, dialect) for count in range(len(rows) + 1)]
    options = {"format": "csv", "encoding": encoding, "item_export_kwargs": dialect}
    for size in range(len(starts[-1]) + 1):
        seal(file := io.BytesIO(starts[-1][:size]), options)
        assert file.getvalue() == max((each for each in starts if len(each) <= size), key=len)


@pytest.mark.parametrize(("last", "ended"), [(b'5" disk', b'5" disk\r\n'), (b'"b', b'"b"\r\n')])
def test_another_programs_last_row_is_ended_and_not_cut(last, ended):
    file = io.BytesIO(b"a\r\n" + last)
    mend_rows(file, {"encoding": None, "item_export_kwargs": {}}, is_ours=False)
    assert file.getvalue() == b"a\r\n" + ended


def test_zeros_after_a_power_cut_are_cut_off():
    seal(file := io.BytesIO(b'[\n{"a": 1}' + bytes(99_999)), {"format": "json", "encoding": None})
    assert json.loads(file.getvalue()) == [{"a": 1}]


def test_xml_is_well_formed_whatever_the_text():
    text = "".join(map(chr, [*range(256), 0xD800, 0xFFFE, 0xFFFF]))
    (exporter := XmlExporter(file := io.BytesIO())).start_exporting()
    exporter.export_item({"text": text, "list": [text], "table": {text: text, "1 a": 1, "1>a": 2}})
    exporter.finish_exporting()
    item = ET.fromstring(file.getvalue())[0]
    assert r"\x1b" in item.findtext("list/value") and len(item.find("table")) == 3
