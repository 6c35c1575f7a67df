import json
from pathlib import Path

from crawler.strategies import Strategy


class Recorder(Strategy):
    """Writes down what it is shown of each link."""

    reads_text = True

    def score_links(self, parent, links):
        page = parent.page
        shown = {url.path: [page.anchors[url.key], page.contexts[url.key]] for url in links}
        Path("shown.json").write_text(json.dumps({"links": shown, "markup": page.markup}))
        return [0.0] * len(links)
