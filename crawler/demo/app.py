"""A tide almanac that is one empty page, which a script fills from an API."""

import json

from crawler.demo.site import Asked, Reply, prose

HARBOURS, AT_A_TIME = 12, 4
_SHELL = """<!doctype html><meta charset=utf-8><title>Loading</title>
<noscript>You need JavaScript to run this app.</noscript>
<div id=root></div><script src=/app/main.js></script>"""
_SCRIPT = """
const get = path => fetch('/app/api/' + path).then(answer => answer.json());
const add = (tag, fields) => root.appendChild(Object.assign(document.createElement(tag), fields));
const number = location.pathname.split('/')[3];
if (number) {
  get('harbour?number=' + number).then(harbour => {
    add('h1', {textContent: document.title = harbour.name});
    add('p', {textContent: harbour.tides});
    add('p', {textContent: harbour.notes});
    add('a', {textContent: 'All harbours', href: '/app/'});
  });
} else {
  add('h1', {textContent: document.title = 'Tide almanac'});
  let shown = 0, isLoading = false;
  const more = async () => {
    if (isLoading || scrollY + innerHeight < document.body.scrollHeight - 50) return;
    isLoading = true;
    const harbours = await get('harbours?after=' + shown);
    for (const {name, href} of harbours) {
      add('a', {textContent: name, href, style: 'display: block; height: 40vh'});
    }
    shown += harbours.length;
    isLoading = !harbours.length;
  };
  addEventListener('scroll', more);
  more();
}
"""
_NUMBERS = [str(number) for number in range(1, HARBOURS + 1)]


def answer(asked: Asked) -> Reply | None:
    if asked.path == "/app/main.js":
        return Reply(200, _SCRIPT, "text/javascript")
    if asked.path == "/app/api/harbours" and (after := asked.fields.get("after", "")).isdecimal():
        numbers = _NUMBERS[int(after) :][:AT_A_TIME]
        return _json([{"name": f"Harbour {n}", "href": f"/app/harbours/{n}"} for n in numbers])
    if asked.path == "/app/api/harbour" and (number := asked.fields.get("number")) in _NUMBERS:
        hour = int(number or 0)
        tides = f"High water is at {hour} o'clock, and low water at {hour + 6}."
        return _json(
            {"name": f"Harbour {number}", "tides": tides, "notes": prose("sailing", tides)}
        )
    if asked.path == "/app/" or asked.path.removeprefix("/app/harbours/") in _NUMBERS:
        return Reply(200, _SHELL)
    return None


def _json(value: object) -> Reply:
    return Reply(200, json.dumps(value), "application/json")
