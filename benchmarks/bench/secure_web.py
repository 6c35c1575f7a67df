"""A web of many hosts over HTTPS, whose pages are the manuals' larger ones."""

import datetime
import random
import re
from functools import cache
from ipaddress import IPv4Address
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from isal import igzip

from benchmarks.bench.sites import MANUALS, PORT, Site, manual, numbered_hosts

_SIZES = range(60_000, 180_000)
_CHANGED_WORD = 6
_LINK = re.compile(r"""\b(href|src)=["']([^"'#]+)""")
_CANONICAL = re.compile(r"<link[^<>]*canonical[^<>]*>")
_TAG_OR_WORD = re.compile(r"(<script.*?</script>|<style.*?</style>|<[^>]*>|&\w+;)|\w+", re.DOTALL)
_SLOT = "\0"


@cache
def secure_web(scratch, host_count, pages_each):
    """A real page is used many times, so every sixth word is drawn anew to make it no copy."""
    root, rng = scratch / f"secure-web-{host_count}-{pages_each}", random.Random(0)
    hosts = numbered_hosts(host_count)
    paths = ["/index.html", *(f"/page-{number}.html" for number in range(1, pages_each))]
    files = _large_pages()
    chosen = rng.sample(files, min(len(files), host_count))
    models = [_model(file.read_text(), hosts, paths, rng) for file in chosen]
    for host in hosts:
        (root / host).mkdir(parents=True)
        for path in paths:
            first, rest, words = rng.choice(models)
            drawn = rng.choices(words, k=len(rest))
            page = first + "".join(map(str.__add__, drawn, rest))
            (root / host / f"{path[1:]}.gz").write_bytes(igzip.compress(page.encode(), 2))
    _write_certificates(root / "certificates", hosts)
    pages = frozenset(host + path for host in hosts for path in paths)
    return Site(f"{root}/$server_addr", hosts, pages, certificates=root / "certificates")


def _large_pages():
    files = (file for name in MANUALS for file in Path(manual(name, False).root).rglob("*.html"))
    return sorted(file for file in files if file.stat().st_size in _SIZES)


def _model(html, hosts, paths, rng):
    """The page in pieces, between which words are to be put, and its words."""
    targets, words = {}, []

    def relink(found):
        """Half of a page's targets come to be on its own host, and the rest on others."""
        origin = rng.choice(["", f"https://{rng.choice(hosts)}:{PORT}"])
        target = targets.setdefault(found[2], origin + rng.choice(paths))
        return found[0].removesuffix(found[2]) + target

    def open_slot(found):
        if found[1]:
            return found[1]
        words.append(found[0])
        return found[0] if len(words) % _CHANGED_WORD else _SLOT

    html = _TAG_OR_WORD.sub(open_slot, _LINK.sub(relink, _CANONICAL.sub("", html)))
    menu = "".join(f'<a href="{path}">{path}</a>' for path in paths)
    first, *rest = html.replace("</body>", f"<nav>{menu}</nav></body>").split(_SLOT)
    return first, rest, words


def _write_certificates(folder, hosts):
    """HOST.pem has a host's certificate and key, and authority.pem that of their issuer."""
    pem, now = serialization.Encoding.PEM, datetime.datetime.now(datetime.UTC)
    valid = (now - datetime.timedelta(days=1), now + datetime.timedelta(days=1))
    issuer_key, key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))

    def certificate(subject, subject_key, extension):
        names = (x509.Name.from_rfc4514_string(f"CN={name}") for name in ("authority", subject))
        serial = x509.random_serial_number()
        builder = x509.CertificateBuilder(*names, subject_key.public_key(), serial, *valid)
        signed = builder.add_extension(extension, critical=True).sign(issuer_key, hashes.SHA256())
        return signed.public_bytes(pem)

    folder.mkdir()
    authority = certificate("authority", issuer_key, x509.BasicConstraints(True, None))
    (folder / "authority.pem").write_bytes(authority)
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    for host in hosts:
        names = x509.SubjectAlternativeName([x509.IPAddress(IPv4Address(host))])
        (folder / f"{host}.pem").write_bytes(certificate(host, key, names) + secret)
