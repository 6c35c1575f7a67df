"""`scrapy dashboard`: start, watch, steer and search crawls in a browser."""

import argparse
import asyncio
import os
import re
import secrets

from crawler.cli import SettingsCommand
from crawler.commands import export
from crawler.config import values
from crawler.errors import CrawlError

PORT = 8640


class Command(SettingsCommand):
    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        add = parser.add_argument
        add(
            "--port",
            default=PORT,
            metavar="N",
            help=f"where to listen (default: {PORT}; 0 for any)",
        )
        add(
            "--host",
            default="127.0.0.1",
            metavar="ADDRESS",
            help="the address to listen on (default: 127.0.0.1)",
        )
        add(
            "--allow-host",
            action="append",
            default=[],
            metavar="NAME",
            help="another host name by which browsers may reach it",
        )

    def perform(self, args: list[str], opts: argparse.Namespace) -> None:
        from crawler.dashboard.downloads import ExportKind
        from crawler.dashboard.guarding import Guard
        from crawler.dashboard.server import serve

        if args:
            raise CrawlError(f"Unexpected {args[0]!r}. A port goes after --port.")
        address = opts.host, values.parse("--port", opts.port, values.whole(0, 65535))
        token = os.environ.get("DASHBOARD_TOKEN") or secrets.token_urlsafe(24)
        if not re.fullmatch(r"[\w-]{16,}", token, re.ASCII):
            raise CrawlError("DASHBOARD_TOKEN must be 16 or more letters, digits, '-' and '_'.")
        host = "127.0.0.1" if opts.host in ("0.0.0.0", "") else opts.host

        def announce(port: int) -> None:
            shown = "$DASHBOARD_TOKEN" if os.environ.get("DASHBOARD_TOKEN") else token
            place = f"[{host}]" if ":" in host else host
            print(f"Until Ctrl-C, open http://{place}:{port}/?token={shown}", flush=True)

        guard = Guard(token, [name.lower() for name in (opts.host, *opts.allow_host)])
        exports = {}
        for name, kind in export.KINDS.items():
            endings = {form: each.split()[0] for form, each in kind.formats.items()}
            exports[name] = ExportKind(kind.summary, endings, kind.options, kind.is_folder)
        given = self.given_settings(opts)
        asyncio.run(serve(self.settings, given, exports, guard, address, announce))
