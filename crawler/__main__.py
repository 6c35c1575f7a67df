"""`crawlrank`: the short command, and the project's `scrapy` commands from any folder."""

import contextlib
import os
import re
import sys
from difflib import get_close_matches
from pathlib import Path

from crawler import __version__, collector
from crawler.config.hints import Form, Hints, typed_program
from crawler.config.options import is_own_option, long_form
from crawler.config.usage import COMMANDS, main_help, sync_help
from crawler.errors import CrawlError
from crawler.text import printable


def main() -> None:
    os.environ["SCRAPY_SETTINGS_MODULE"] = "crawler.settings"
    sys.path.append(str(Path.cwd()))  # For a user's own strategy.
    try:
        if words := for_scrapy(sys.argv[1:]):
            if words[0] == "crawl":
                collector.note_starting()
            from scrapy.cmdline import execute

            execute([sys.argv[0], *words])
    except CrawlError as error:
        hints = Hints(typed_program(), Form.OPTIONS)
        sys.exit(f"Error: {printable(hints.respell(str(error)))}")
    except KeyboardInterrupt:  # Before Scrapy has taken the signal over.
        sys.exit(130)


def for_scrapy(words: list[str]) -> list[str] | None:
    """None if there was only something to print, which needs no Scrapy."""
    if words[:1] == ["help"]:
        words = [*words[1:2], "--help"]
    if is_sync := words[:1] == ["sync"]:
        words = ["--sync=true", *words[1:]]
    if _names_a_command(words):
        return words
    if not words or {"-h", "--help"}.intersection(words):
        _print(sync_help() if is_sync else main_help())
    elif {"-V", "--version"}.intersection(words):
        _print(f"Crawlrank {__version__}")
    else:
        return long_form(words)
    return None


def _names_a_command(words: list[str]) -> bool:
    """Scrapy takes the first word without a dash for it. Raises CrawlError for a mistyped one."""
    for position, word in enumerate(words):
        if is_own_option(word):
            break
        if word.startswith("-"):
            continue
        if word in COMMANDS:
            return True
        if not re.fullmatch(r"[\w-]+", word) or word == "localhost":
            break
        if word in _other_commands():
            return True
        if position or Path(word).is_file():  # An option's value, or a file of seeds.
            break
        guess = get_close_matches(word.lower(), COMMANDS, n=1)
        hint = f"Did you mean {guess[0]}?" if guess else "See: crawlrank --help"
        raise CrawlError(f"{word!r} is no command, no URL and no file. {hint}")
    return False


def _other_commands() -> set[str]:
    """Scrapy's own, and those of its plug-ins."""
    from importlib.metadata import entry_points
    from pkgutil import iter_modules

    import scrapy.commands

    modules = {module.name for module in iter_modules(scrapy.commands.__path__)}
    return modules | entry_points(group="scrapy.commands").names


def _print(text: str) -> None:
    with contextlib.suppress(BrokenPipeError):  # As under `| head`.
        os.write(sys.stdout.fileno(), f"{text}\n".encode())


if __name__ == "__main__":
    main()
