"""TDMRep's file: the paths of an origin on which it reserves the right to mine text and data."""

import json

from crawler.web.robots import MAX_BYTES, Rule, path_of

PATH = "/.well-known/tdmrep.json"


class Reservations:
    def __init__(self, body: bytes = b"") -> None:
        """What is no such file reserves nothing."""
        try:
            given = json.loads(body) if len(body) <= MAX_BYTES else []
        except (ValueError, RecursionError):
            given = []
        self._rules = [
            Rule.read(location.encode(errors="replace").decode(), allows=value == "0")
            for each in (given if isinstance(given, list) else [given])
            if isinstance(each, dict)
            and isinstance(location := each.get("location"), str)
            and (value := str(each.get("tdm-reservation"))) in ("0", "1")
        ]

    def reserves(self, href: str) -> bool:
        """Patterns are those of robots.txt, but the first that matches holds."""
        if not self._rules:
            return False
        path = path_of(href)
        return next((not rule.allows for rule in self._rules if rule.matches(path)), False)
