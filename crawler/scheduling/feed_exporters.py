"""Scrapy's exporters, made to keep crawled text from being taken for more than text."""

import re
from typing import Any

import msgspec
from scrapy.exporters import CsvItemExporter, JsonLinesItemExporter, XmlItemExporter
from scrapy.utils.python import is_listlike

from crawler.text import as_cell, without_controls

_FLAT = frozenset({str, int, float, bool, type(None)})
# A mapping's keys become the names of elements.
_NOT_IN_NAME = re.compile(r"[^\w.-]|[\xaa-\xbe]")


class PlainCsvExporter(CsvItemExporter):
    def serialize_field(self, field: Any, name: str, value: Any) -> Any:
        value = super().serialize_field(field, name, value)
        if isinstance(value, bytes):
            value = value.decode(self.encoding or "utf-8")
        return without_controls(value) if isinstance(value, str) else value


class CsvExporter(PlainCsvExporter):
    """Also keeps text from becoming a formula in a spreadsheet."""

    def serialize_field(self, field: Any, name: str, value: Any) -> Any:
        return as_cell(super().serialize_field(field, name, value))


class XmlExporter(XmlItemExporter):
    def serialize_field(self, field: Any, name: str, value: Any) -> Any:
        return _fit_for_xml(super().serialize_field(field, name, value))


class JsonLinesExporter(JsonLinesItemExporter):
    """Several times quicker for a flat item, such as those of `generic`."""

    def __init__(self, file: Any, **options: Any) -> None:
        super().__init__(file, **{"separators": (",", ":"), **options})  # As msgspec writes them.
        self._is_usual = self.encoding == "utf-8" and self.fields_to_export is None
        self._is_usual &= self._kwargs.keys() <= {"ensure_ascii", "separators"}
        self._is_usual &= "separators" not in options and not self.encoder.ensure_ascii

    def export_item(self, item: Any) -> None:
        if self._is_usual and type(item) is dict and _FLAT.issuperset(map(type, item.values())):
            self.file.write(msgspec.json.encode(item) + b"\n")
        else:
            super().export_item(item)


IN_PLACE_OF: dict[type, Any] = {CsvItemExporter: PlainCsvExporter, XmlItemExporter: XmlExporter}


def _fit_for_xml(value: Any) -> Any:
    if hasattr(value, "items"):
        fields: dict[str, Any] = {}
        for key, each in value.items():
            name = _element_name(str(key))
            while name in fields:
                name += "_"
            fields[name] = _fit_for_xml(each)
        return fields
    if is_listlike(value):
        return [_fit_for_xml(each) for each in value]
    return without_controls(str(value))


def _element_name(key: str) -> str:
    name = _NOT_IN_NAME.sub("_", key)
    return name if name[:1].isalpha() or name.startswith("_") else f"_{name}"
