"""Which pages of a host are alike."""

import math

from xxhash import xxh3_64_digest

from crawler.web.media import media_type
from crawler.web.traps import pattern_of
from crawler.web.urls import Url

SIZE_STEP = 8


def group_of(url: Url, content_type: str, size: int) -> bytes:
    size_class = int(math.log(max(size, 1), SIZE_STEP))
    kind = f"{pattern_of(url)} {media_type(content_type)} {size_class}"
    return xxh3_64_digest(kind.encode(errors="replace"))[:4]
