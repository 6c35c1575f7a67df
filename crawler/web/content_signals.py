"""The `Content-Signal` lines of a robots.txt: what a site allows its pages to be used for."""

import re

from crawler.web.robots import RobotsRules, product_token

_USES = ("ai-train", "ai-input")
_LINE = re.compile(
    r"^[ \t]*(user-agent|content-signals?|allow|disallow|crawl-delay)[ \t]*:([^#\n]*)",
    re.IGNORECASE | re.MULTILINE,
)
_PATH = re.compile(r"\s*([/*]\S*)")
_SIGNAL = re.compile(r"(ai[-_](?:train|input))\s*=\s*(yes|no)\b")


def signals_in(value: str) -> dict[str, bool]:
    """Whether each use by AI that it names is allowed."""
    found = _SIGNAL.findall(value.lower())
    return {use.replace("_", "-"): (use, "no") not in found for use, _ in found}


class ContentSignals:
    """What one file says to one crawler."""

    def __init__(self, text: str = "", agent: str = "") -> None:
        own, general = _values_for(text, product_token(agent))
        self._rules = {
            use: _as_rules(paths)
            for use in _USES
            if (paths := _paths_for(use, own) or _paths_for(use, general))
        }

    def refusals(self, href: str) -> set[str]:
        """Such as `ai-train=no`."""
        return {f"{use}=no" for use, rules in self._rules.items() if not rules.allows(href)}


def _values_for(text: str, token: str) -> tuple[list[str], list[str]]:
    """Of the lines in the groups that name this crawler, and of those for all crawlers."""
    own: list[str] = []
    general: list[str] = []
    # A line before the first group is for everyone.
    agents, has_rules = {"*"}, True
    for name, value in _LINE.findall(text.replace("\r", "\n")):
        if name.lower() == "user-agent":
            agents = set() if has_rules else agents
            agents.add("*" if value.strip() == "*" else product_token(value))
        elif name.lower().startswith("content"):
            own += [value] if token in agents else []
            general += [value] if "*" in agents else []
        has_rules = name.lower() != "user-agent"
    return own, general


def _paths_for(use: str, values: list[str]) -> dict[str, bool]:
    """Where two lines disagree about a path, the refusal holds."""
    paths: dict[str, bool] = {}
    for value in values:
        if (is_allowed := signals_in(value).get(use)) is not None:
            path = found[1] if (found := _PATH.match(value)) else "/"
            paths[path] = is_allowed and paths.get(path, True)
    return paths


def _as_rules(paths: dict[str, bool]) -> RobotsRules:
    """A signal's path is matched as that of any rule is."""
    rules = (f"{'Allow' if is_allowed else 'Disallow'}: {p}" for p, is_allowed in paths.items())
    return RobotsRules("\n".join(["User-agent: *", *rules]), "any")
