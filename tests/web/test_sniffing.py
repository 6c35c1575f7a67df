import io
import zipfile

import pytest

from crawler.web.sniffing import is_vague, sniffed_type

OFFICE = "application/vnd.openxmlformats-officedocument"


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("path", "disposition", "body", "kind"),
    [
        ("/get.php?id=7", "", b"%PDF-1.7", "application/pdf"),
        ("/wrong.pdf", "", b"\x89PNG\r\n\x1a\n", "image/png"),
        ("/Table.CSV?v=1.png", "", b"a,b", "text/csv"),
        ("/get.php?file=a%20b.csv", "", b"a,b", "text/csv"),
        ("/a.bin", 'attachment; filename="a; #1.csv"', b"a,b", "text/csv"),
        (
            "/get",
            "attachment; filename*=UTF-8''%C3%A9.xls",
            b"\xd0\xcf\x11\xe0",
            "application/vnd.ms-excel",
        ),
        ("/get", "", zipped({"xl/workbook.xml": ""}), f"{OFFICE}.spreadsheetml.sheet"),
        ("/get", "", zipped({"mimetype": "application/epub+zip"}), "application/epub+zip"),
        ("/a.zip", "", zipped({"word/list.txt": ""}), "application/zip"),
        ("/a.pdf", "", b"<!DOCTYPE html><title>Sign in</title>", ""),
        ("/a.html", "", b"<p>x", ""),
        ("/get", "", b"\0\1\2", ""),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_download_is_known_by_its_first_bytes_or_its_name(path, disposition, body, kind):
    assert sniffed_type("http://example.org" + path, disposition, body) == kind


def test_only_a_type_that_says_nothing_is_doubted():
    vague = ["binary/octet-stream", "application/force-download", "application/x-download"]
    assert all(map(is_vague, vague))
    assert not any(map(is_vague, ["application/pdf", "application/zip", "text/plain", ""]))
