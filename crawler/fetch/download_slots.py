"""A request's download slot. The frontier keeps its pace, so Scrapy's downloader must not."""

from typing import Any

from crawler.config.throttling import SLOT

SLOT_KEY, KEEPS_DELAY_KEY = "download_slot", "autothrottle_dont_adjust_delay"
STAMP_KEY = "_download_slot_stamp"
"""Where Scrapy notes a slot that it has chosen itself, which derived requests do not keep."""
UNTHROTTLED = {SLOT_KEY: SLOT, KEEPS_DELAY_KEY: True}


def slot_meta_in(meta: dict[str, Any]) -> dict[str, Any]:
    """What the spider itself has said about the slot."""
    slot, own = meta.get(SLOT_KEY), {}
    if slot not in (None, SLOT, meta.get(STAMP_KEY)):
        own[SLOT_KEY] = slot
    if meta.get(KEEPS_DELAY_KEY) is True and slot != SLOT:
        own[KEEPS_DELAY_KEY] = True
    return own


def slot_named_in(meta: dict[str, Any], host: str) -> str | None:
    """None for the host's own."""
    if SLOT_KEY not in meta:
        return None
    name = str(slot_meta_in(meta).get(SLOT_KEY, host))
    return None if name == host else name


def unthrottle(meta: dict[str, Any], host: str) -> dict[str, Any]:
    """For the time in the downloader. Returns what `meta` is to be updated with after that."""
    own = slot_meta_in(meta)
    meta.update(UNTHROTTLED)
    return own if SLOT_KEY in own else {SLOT_KEY: host, STAMP_KEY: host, **own}
