"""Makes a local feed file fit to be continued after a stop or a kill."""

import json
import os
from typing import IO

_TAIL_BYTES = 1 << 16


def mend_lines(file: IO[bytes]) -> None:
    """Cut off half an item: its page was never committed, and will come again."""
    if not (last := _last_line(file)):
        return
    if last.startswith(b"{") and not _is_json(last):
        file.truncate(file.tell() - len(last))
    else:
        file.write(b"\n")


def reopen_array(file: IO[bytes]) -> bool:
    """Leave a JSON array of items open after its last one. Returns False if it is no such thing."""
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    if not file.read(64).lstrip().startswith(b"["):
        return False
    last = _last_line(file)
    torn = len(last) if last.startswith(b"{") and not _is_json(last.rstrip(b",]")) else 0
    start = file.seek(max(size - torn - _TAIL_BYTES, 0))
    kept = file.read(size - torn - start).rstrip().removesuffix(b"]").rstrip(b", \r\n")
    if not kept.endswith((b"}", b"[")):
        return False
    file.truncate(0 if kept.strip() == b"[" else start + len(kept))
    return True


def _last_line(file: IO[bytes]) -> bytes:
    start, tail = file.seek(0, os.SEEK_END), b""
    while start and b"\n" not in tail:
        start = file.seek(max(start - max(len(tail), _TAIL_BYTES), 0))
        tail = file.read()
    return tail.rpartition(b"\n")[2]


def _is_json(text: bytes) -> bool:
    try:
        json.loads(text)
    except ValueError:
        return False
    return True
