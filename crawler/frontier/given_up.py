"""A job's next run gives the hosts that were given up another chance."""

import re

from crawler.frontier.frontier import Frontier
from crawler.frontier.partition import ScriptWithStatus
from crawler.frontier.scripts import ReviveScript

# The reasons that a host gives all its URLs, unlike a 404 or a callback's fault.
_IS_THE_HOSTS = re.compile(
    rb"host |robots\.txt: |TLS: |connection |timeout|DNS |HTTP (?:5|202|408|429)"
    rb"|bot challenge|maintenance notice"
).match


class ReopenScript(ScriptWithStatus[int], frozen=True):
    file = "frontier/lua/reopen.lua"


async def retry_given_up(frontier: Frontier, begins_run: bool = False) -> int:
    """Returns how many URLs it has put back. It is safe to repeat after a crash."""
    revived = 0
    for partition in frontier.partitions:
        if not await partition.command("EXISTS", "given_up"):
            continue
        has_company = not begins_run and (await frontier.roster.presence()).workers > 1
        if has_company and not await frontier.ending():
            break  # A worker that joins others begins no new run.
        async for found in partition.scan("failed"):
            keys = [key for key, reason in found.items() if _IS_THE_HOSTS(reason)]
            script = ReviveScript(keys, "failed", only_given_up=True)
            revived += await partition.run(script, durably=True)
        while await partition.run(ReopenScript(), durably=True):
            pass
    return revived
