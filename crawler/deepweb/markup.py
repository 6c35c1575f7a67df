"""The forms of a page, as plain records: for searching and for logging in."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

from frostwork.encoding import codec_name
from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler.pages.lines import tidy
from crawler.pages.words import split_words
from crawler.web.encoding import encoding_of
from crawler.web.urls import Url, parse_url

MAX_FORMS, MAX_CONTROLS, MAX_OPTIONS = 20, 2000, 1000
_CONTROLS = "input, select, textarea, button"
_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])")


@dataclass
class Control:
    type: str
    """That of an `input` or a `button`; or else the tag."""
    attributes: dict[str, str]
    label: str
    options: list[str] = field(default_factory=list)
    selected: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.get("name")

    def get(self, attribute: str) -> str:
        return self.attributes.get(attribute, "")

    @property
    def sent(self) -> list[tuple[str, str]]:
        """The names and values that a browser submits if it is left as it is."""
        if self.type == "image":
            return [(f"{self.name}.{axis}".lstrip("."), "0") for axis in "xy"]
        values = [self.get("value")]
        if self.type == "select":
            values = self.selected or self.options[: "multiple" not in self.attributes]
        elif self.type in ("radio", "checkbox"):
            values = [self.attributes.get("value", "on")] * ("checked" in self.attributes)
        is_sent = self.name and self.type not in ("button", "reset", "file")
        return [(self.name, value) for value in values if is_sent]


@dataclass
class Markup:
    attributes: dict[str, str]
    heading: str
    controls: list[Control]
    """In document order, with no button but the one that the Enter key presses."""

    @property
    def button(self) -> Control | None:
        return next((each for each in self.controls if each.type in ("submit", "image")), None)

    def get(self, attribute: str) -> str:
        """A button may override the form's action and method."""
        own = self.attributes.get(attribute, "")
        return self.button.attributes.get(f"form{attribute}", own) if self.button else own

    @property
    def written_action(self) -> str:
        return self.get("action").strip().partition("#")[0]

    def action_on(self, href: str, base: str) -> Url | None:
        return parse_url(self.written_action, base) if self.written_action else parse_url(href)

    def codec_on(self, encoding: str) -> str:
        """What it is submitted in, from a page in that encoding."""
        if labels := self.get("accept-charset").replace(",", " ").split():
            encoding = encoding_of(b"", labels[0])
        codec = codec_name(encoding) or "utf-8"
        return "utf-8" if codec.startswith(("utf", "replacement")) else codec


def base_of(tree: LexborHTMLParser, href: str) -> str:
    node = tree.css_first("base[href]")
    base = parse_url(node.attrs.sget("href"), href) if node else None
    return base.href if base else href


def words_in(*names: str) -> str:
    """Of names such as `addToCart` or `price_min`: in lower case, with spaces between."""
    return " ".join(split_words(_CAMEL_CASE.sub(" ", " ".join(names)))).lower()


def read_markup(tree: LexborHTMLParser) -> list[Markup]:
    forms = tree.css("form")[:MAX_FORMS]
    by_id = {node.id: node.mem_id for node in reversed(forms) if node.id}
    owners = {
        node.mem_id: form.mem_id for form in forms for node in _controls_near(form)[:MAX_CONTROLS]
    }
    disabled = {node.mem_id for node in tree.css("fieldset[disabled] [name]")}
    labels = {node.attrs.sget("for"): node for node in tree.css("label[for]")}
    lists = {node.id or "": _options(node)[0] for node in tree.css("datalist[id]")[:MAX_FORMS]}
    controls: dict[int | None, list[Control]] = defaultdict(list)
    pressed: set[int] = set()
    for node in tree.css(_CONTROLS)[:MAX_CONTROLS]:
        attributes = _attributes(node)
        owner = by_id.get(attributes["form"]) if "form" in attributes else owners.get(node.mem_id)
        if owner is None or "disabled" in attributes or node.mem_id in disabled:
            continue
        control = _control(node, attributes, labels.get(node.id or "\0"))
        control.options = control.options or lists.get(control.get("list"), [])
        if control.type in ("submit", "image"):
            if owner in pressed:
                continue
            pressed.add(owner)
        controls[owner].append(control)
    return [Markup(_attributes(node), _heading(node), controls[node.mem_id]) for node in forms]


def _controls_near(form: LexborNode) -> list[LexborNode]:
    # The parser empties a form that stands between a table and its rows.
    if form.parent and form.parent.tag in ("table", "tbody", "tr") and not form.child:
        return form.parent.css(_CONTROLS)
    return form.css(_CONTROLS)


def _control(node: LexborNode, attributes: dict[str, str], label: LexborNode | None) -> Control:
    usual = {"input": "text", "button": "submit"}.get(node.tag or "")
    kind = (attributes.get("type", "").lower() or usual) if usual else node.tag
    if node.tag == "button":
        label = node
    elif not label and node.tag == "input" and node.parent and node.parent.tag == "label":
        label = node.parent
    texts = [label.text()[:200] if label else ""]
    texts += (attributes.get(name, "") for name in ("aria-label", "title", "alt", "placeholder"))
    if node.tag == "input" and kind in ("submit", "button"):
        texts.insert(0, attributes.get("value", ""))
    control = Control(kind or "", attributes, tidy(" ".join(texts)))
    if node.tag == "select":
        control.options, control.selected = _options(node)
    elif node.tag == "textarea":
        attributes["value"] = node.text()
    return control


def _options(node: LexborNode) -> tuple[list[str], list[str]]:
    """Those that can be chosen, and those that are."""
    values, selected = [], []
    for option in node.css("option")[:MAX_OPTIONS]:
        attributes = _attributes(option)
        value = attributes.get("value", tidy(option.text()))
        if "disabled" not in attributes and len(value) <= 200:
            values.append(value)
            selected += [value] * ("selected" in attributes)
    return list(dict.fromkeys(values)), selected


def _heading(form: LexborNode) -> str:
    node = form.css_first("legend, h1, h2, h3, h4")
    return tidy(node.text())[:200] if node else ""


def _attributes(node: LexborNode) -> dict[str, str]:
    return {name: value or "" for name, value in node.attributes.items()}
