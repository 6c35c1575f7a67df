"""A tracker: Trac, with a ticket for each article, and without the wiki pages of its own guide."""

import random
from datetime import UTC, datetime, timedelta

from trac.env import Environment
from trac.ticket.model import Ticket
from trac.web.main import dispatch_request
from trac.wiki.model import WikiPage

from benchmarks.applications.hosting import announce, arguments, serve

CHOICES = {
    "type": ["defect", "enhancement", "task"],
    "priority": ["critical", "major", "minor"],
    "component": ["component1", "component2"],
    "milestone": ["milestone1", "milestone2", "milestone3"],
    "reporter": ["editor", "reader", "tester"],
}


def fill(environment, articles):
    rng, paths = random.Random(1), []
    environment.db_transaction("DELETE FROM wiki")
    home = WikiPage(environment, "WikiStart")
    home.text = "= Handbook =\nSee the [report:1 open tickets] and the [/roadmap roadmap]."
    home.save("editor", "")
    for number, article in enumerate(articles):
        sentences = article["text"].split(". ")
        said = rng.choice([2, 3, 5, 8, 12])
        article["text"], rest = ". ".join(sentences[:said]), sentences[said:]
        related = "".join(f" See #{other + 1}." for other in article["links"][:2])
        ticket = Ticket(environment)
        ticket.populate({name: rng.choice(values) for name, values in CHOICES.items()})
        ticket.populate(
            {"summary": article["title"], "description": article["text"] + related, "status": "new"}
        )
        ticket["keywords"] = article["subject"][0].lower()
        when = datetime.now(UTC) - timedelta(days=len(articles) - number)
        ticket.insert(when)
        for hours, comment in enumerate(rest[: rng.choice([0, 1, 2, 4])], 1):
            ticket.save_changes("reader", comment, when + timedelta(hours=hours))
        if rng.random() < 0.4:
            ticket.populate({"status": "closed", "resolution": "fixed"})
            ticket.save_changes("editor", "", when + timedelta(hours=12))
        paths.append(f"/ticket/{ticket.id}")
    return paths


def main():
    folder, port, articles = arguments()
    home = str(folder / "trac")
    options = [("project", "name", "Handbook"), ("notification", "smtp_enabled", "false")]
    environment = Environment(home, create=True, options=options)
    announce(folder, fill(environment, articles), articles)
    serve(port, lambda environ, start: dispatch_request(environ | {"trac.env_path": home}, start))


if __name__ == "__main__":
    main()
