"""When to visit a page again: one file a policy, arithmetic only."""

from pkgutil import resolve_name

from crawler.recrawl.base import Policy

POLICIES = {
    "uniform": "crawler.recrawl.uniform:Uniform",
    "history": "crawler.recrawl.history:History",
    "impact": "crawler.recrawl.impact:Impact",
    "cluster": "crawler.recrawl.cluster:Cluster",
}


def load_policy(name: str) -> Policy:
    policy: Policy = resolve_name(POLICIES[name])()
    return policy
