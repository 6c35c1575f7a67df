"""Which kinds of content a crawl takes, and up to what size."""

import mimetypes
import re
from fnmatch import fnmatchcase
from functools import lru_cache

HTML = ("text/html", "application/xhtml+xml")
PDF = "application/pdf"
PAGES = (*HTML, "text/plain", "text/markdown", "")
ASSETS = ("image/*", "text/css", "*/*javascript", "*/*ecmascript", "font/*", "application/*font*")
GROUPS = {
    "documents": (
        PDF,
        *("application/msword", "application/vnd.ms-excel", "application/vnd.ms-powerpoint"),
        *(
            "application/vnd.openxmlformats-officedocument.*",
            "application/vnd.oasis.opendocument.*",
        ),
        *("application/epub+zip", "application/postscript", "*/rtf", "text/csv"),
    ),
    "images": ("image/*",),
    "media": ("image/*", "audio/*", "video/*", "application/ogg"),
    "all": ("*",),
}
# Also in `text/html charset=utf-8`, `"text/html"` and `Content-Type: text/html`.
_TYPE = re.compile(r"(?<![\w*+.-])([\w*+.-]+) ?/ ?([\w*+.-]+)")
_UNKNOWN = ("*/*", "unknown/unknown", "application/unknown")
_RULE = re.compile(r"([\w.+*-]+(?:/[\w.+*-]+)?)(?::(\d{1,12}(?:\.\d+)?) ?(k|m|g|)(i?)b?)?")


@lru_cache(maxsize=256)
def media_type(content_type: str) -> str:
    """Empty if it names none, so that the content decides."""
    found = _TYPE.search(content_type.partition(";")[0])
    kind = f"{found[1]}/{found[2]}".lower() if found else ""
    return "" if kind in _UNKNOWN else kind


def type_by_name(name: str) -> str:
    """What the ending of a file's name or of a URL's path stands for, if anything."""
    file_name = re.split("[?#]", name, maxsplit=1)[0].rpartition("/")[2]
    kind, coding = mimetypes.guess_type("x" + file_name[-40:].replace(":", ""))
    # A script's ending says nothing of what it sends.
    is_script = file_name.lower().endswith((".php", ".phtml", ".pl", ".py", ".asp", ".cgi"))
    return "" if is_script else f"application/{coding}" if coding else kind or ""


class MediaRules:
    """Pages, and what a list such as `pdf:20MB,images,audio/mpeg` adds. The first match counts."""

    def __init__(self, rules: str | None = None, assets: bool = False) -> None:
        self._rules: list[tuple[str, int | None]] = []
        for rule in filter(None, map(str.strip, (rules or "").lower().split(","))):
            if not (parts := _RULE.fullmatch(rule)) or not (patterns := _patterns(parts[1])):
                raise ValueError(
                    f"a list of {', '.join(GROUPS)}, file endings or MIME types, "
                    "each with an optional size, as in pdf:20MB"
                )
            unit = (1024 if parts[4] else 1000) ** " kmg".index(parts[3] or " ")
            size = int(float(parts[2]) * unit) if parts[2] else None
            self._rules += [(pattern, size) for pattern in patterns]
        self._requested = [pattern for pattern, _ in self._rules]
        self._rules += [(pattern, None) for pattern in (*PAGES, *(ASSETS if assets else ()))]

    def takes(self, kind: str) -> bool:
        return any(fnmatchcase(kind, pattern) for pattern, _ in self._rules)

    def asks_for(self, kind: str) -> bool:
        """Whether it was requested, rather than being a page or what a page needs."""
        return any(fnmatchcase(kind, pattern) for pattern in self._requested)

    def asks_for_any(self, *families: str) -> bool:
        return any(pattern.partition("/")[0] in ("*", *families) for pattern in self._requested)

    def max_bytes(self, kind: str) -> int | None:
        return next((size for pattern, size in self._rules if fnmatchcase(kind, pattern)), None)


def _patterns(name: str) -> tuple[str, ...]:
    if "/" in name:
        return (name,)
    if name in GROUPS:
        return GROUPS[name]
    kind = mimetypes.guess_type(f"x.{name.lstrip('.')}")[0]
    return (kind,) if kind else ()
