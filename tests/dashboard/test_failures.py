from crawler.dashboard import failures
from crawler.frontier.messages import Outcome, Result


async def test_the_pages_hold_each_failed_url_once(new_job, monkeypatch):
    monkeypatch.setattr(failures, "ROWS", 4)
    monkeypatch.setattr(failures, "SORTED_TOGETHER", 10)
    driver = await new_job(hosts=5)
    await driver.seed(*range(50))
    leases = await driver.claim(50)
    reasons = {each.href: "HTTP 404" if n % 2 else "timeout" for n, each in enumerate(leases)}
    await driver.frontier.commit(
        [Outcome(each.key, each.token, Result.FAILED, reason=reasons[each.href]) for each in leases]
    )
    seen = []
    while len(seen) < 25:
        total, failed = await failures.some_failures(driver.frontier, "http", len(seen))
        assert total == 25 and 0 < len(failed) <= 4
        seen += failed.items()
    assert sorted(seen) == sorted(pair for pair in reasons.items() if pair[1] == "HTTP 404")
