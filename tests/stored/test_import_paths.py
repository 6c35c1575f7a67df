"""What a release's docs tell users to import, or to name in their settings, stays where it is."""

from importlib import import_module
from pkgutil import resolve_name

import pytest

DOCUMENTED = {
    "crawler.addon:Crawlrank": ["update_settings"],
    "crawler.results.search:open_index": ["__call__"],
    "crawler.scheduling.feeds:DurableFeeds": ["from_crawler"],
    "crawler.scheduling.resolver:Resolver": ["look_up"],
    "crawler.store.page_log:read_page_logs": ["__call__"],
    "crawler.strategies:GraphStrategy": ["rank"],
    "crawler.strategies:Merge": ["MAX"],
    "crawler.strategies:Strategy": ["merge"],
    "crawler.settings": ["ADDONS", "COMMANDS_MODULE", "SPIDER_MODULES"],
}
COMMANDS = "compare crawl dashboard demo export frontier search upload workers".split()


@pytest.mark.parametrize("path", DOCUMENTED)
def test_a_documented_path_is_real(path):
    found = resolve_name(path)
    assert [name for name in DOCUMENTED[path] if not hasattr(found, name)] == []


@pytest.mark.parametrize("name", COMMANDS)
def test_the_commands_module_has_each_command(name):
    """Scrapy passes over a class that the module has only imported."""
    module = import_module(f"crawler.commands.{name}")
    assert module.Command.__module__ == module.__name__
