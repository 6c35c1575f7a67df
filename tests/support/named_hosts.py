"""Steps for a Driver whose hosts have names, sites and addresses."""

from crawler.frontier.messages import Outcome, Result, Task
from crawler.web.hosts import site_of
from crawler.web.urls import parse_url

SUBDOMAINS = [f"s{n}.shop.test" for n in range(12)]
SITES = [f"site{n}.test" for n in range(12)]


def returned(lease, **details):
    return Outcome(lease.key, lease.token, Result.RELEASED, **details)


async def seed(driver, hosts, pages=1):
    urls = [parse_url(f"http://{host}/{n}") for host in hosts for n in range(pages)]
    await driver.frontier.seed(urls, 1)


async def claim(driver, address_of=lambda host: f"address of {site_of(host)}", offsite=()):
    """All that may be asked now. Hosts are resolved on the way."""
    found = []
    while (leases := await driver.frontier.claim(99)) or driver.frontier.claimer.wake_in == 0:
        found += [each for each in leases if each.task is not Task.RESOLVE]
        resolved = [
            returned(e, groups=[site_of(e.host), address_of(e.host)], is_offsite=e.host in offsite)
            for e in leases
            if e.task is Task.RESOLVE
        ]
        await driver.frontier.commit(resolved)
    return found
