"""`scrapy demo`: a small generated web on loopback, to crawl with no network."""

import argparse
import contextlib
import signal
import subprocess
import threading
from pathlib import Path

from scrapy.exceptions import UsageError

from crawler.cli import CrawlingCommand
from crawler.commands._children import crawl_command
from crawler.config.hints import PROGRAM, Hints
from crawler.processes import python_environment

PORT = 8642


class Command(CrawlingCommand):
    requires_crawler_process = False
    examples = ("demo --crawl -o pages.jsonl", "demo --crawl -a seeds=/library/ -a forms=true")

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        port = f"the port to serve on (default: {PORT}, or any if that is taken)"
        parser.add_argument("--port", type=int, help=port)
        parser.add_argument("--crawl", action="store_true", help="crawl it, then stop")

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        from crawler.demo.server import DemoServer

        if args:
            raise UsageError(f"unexpected: {' '.join(args)}")
        if not opts.crawl and (opts.spargs or opts.output or opts.overwrite_output):
            raise UsageError("-a and -o are for a crawl: add --crawl")
        try:
            server = DemoServer(PORT if opts.port is None else opts.port)
        except (OSError, OverflowError) as error:
            if opts.port is not None:
                raise UsageError(f"cannot listen on port {opts.port}: {error}") from None
            server = DemoServer(0)
        with server:
            if opts.crawl:
                threading.Thread(target=server.serve_forever, daemon=True).start()
                self.exitcode = self._crawl(server.url, opts)
                return
            print(f"Serving the demo web at {server.url} until Ctrl-C. In another terminal:")
            crawl = f"crawlrank crawl generic -a seeds={server.url} -s DOWNLOAD_DELAY=0"
            print(f"  {self.respelled(crawl)}", flush=True)
            with contextlib.suppress(KeyboardInterrupt):
                server.serve_forever()

    def _crawl(self, url: str, opts: argparse.Namespace) -> int:
        seeds = opts.spargs.get("seeds", "/")
        is_section = seeds.startswith("/") and not Path(seeds).is_file()
        opts.spargs = {**opts.spargs, "seeds": url + seeds[1:] if is_section else seeds}
        opts.set = [
            "DOWNLOAD_DELAY=0.01",
            f"{PROGRAM}={Hints.of(self.settings).program}",
            *opts.set,
        ]
        crawl = subprocess.Popen(crawl_command("generic", opts), env=python_environment())
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # The terminal sends it to the crawl too.
        signal.signal(signal.SIGTERM, lambda *_: crawl.terminate())
        signal.signal(signal.SIGHUP, lambda number, _: crawl.send_signal(number))
        return crawl.wait()
