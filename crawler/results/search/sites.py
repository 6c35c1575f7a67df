"""The host filter: a page is indexed under each site that it is a part of."""

import ada_url

MAX_FOLDERS = 12


def sites_of(href: str) -> list[str]:
    """Its host and the domains above it, with and without the port; and its path's beginnings."""
    url = ada_url.URL(href)
    labels = url.hostname.rstrip(".").split(".")
    is_address = url.host_type != ada_url.HostType.DEFAULT
    hosts = [".".join(labels[start:]) for start in range(1 if is_address else len(labels))]
    port = url.port or {"http:": "80", "https:": "443"}[url.protocol]
    return [*hosts, *(f"{host}:{port}" for host in hosts), *_paths(url)]


def site_named(text: str) -> list[str] | None:
    """What `sites_of` must hold for a page of this host or URL. None if it is neither."""
    try:
        # As ftp, for which neither 80 nor 443 goes without saying.
        url = ada_url.URL("ftp://" + text.strip().split("://", 1)[-1].lstrip("*."))
    except ValueError:
        return None
    host = url.hostname.rstrip(".")
    return [f"{host}:{url.port}" if url.port else host, *_paths(url)[-1:]]


def _paths(url: ada_url.URL) -> list[str]:
    parts = [part for part in url.pathname.split("/") if part][:MAX_FOLDERS]
    return ["/" + "/".join(parts[: end + 1]) for end in range(len(parts))]
