"""Serves a site, and tells from the access log what a crawler did."""

import hashlib
import itertools
import resource
from collections import defaultdict

from benchmarks.bench.needs import BenchError, installed, program
from tests.support.servers import wait_until

_CONFIGURATION = """
{modules}
daemon off; master_process off; pid nginx.pid; error_log stderr crit;
events {{ worker_connections 8192; }}
http {{
  types {{ text/html html; text/css css; image/svg+xml svg; }}
  default_type application/octet-stream;
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .;
  scgi_temp_path .;
  log_format brief '$msec $request_time $status $server_addr $uri';
  access_log access.log brief;
  sendfile on; tcp_nopush on; keepalive_requests 1000000;
  root "{root}";
  {servers}
}}
"""


def echo_module():
    return installed("/usr/lib/nginx/modules/ngx_http_echo_module.so", "libnginx-mod-http-echo")


def _allow_many_files():
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))


def _servers(site, locations):
    if not site.certificates:
        listen = "\n".join(f"listen {host}:{site.port};" for host in site.hosts)
        return f"server {{ {listen} {locations} }}"
    lines = ["gzip_static always; ssl_protocols TLSv1.2 TLSv1.3;"]
    for host in site.hosts:
        file = site.certificates / f"{host}.pem"
        secure = f'ssl_certificate "{file}"; ssl_certificate_key "{file}";'
        lines.append(f"server {{ listen {host}:{site.port} ssl; {secure} {locations} }}")
    return "\n".join(lines)


class Nginx:
    def __init__(self, bench, site, latency=0, more_servers=""):
        self.site, self._log = site, bench.folder / "access.log"
        scheme = "https" if site.certificates else "http"
        self.seeds = [f"{scheme}://{host}:{site.port}{site.start}" for host in site.hosts]
        self.prefix = f"{scheme}://{site.hosts[0]}:{site.port}{site.within}"
        slow = f"location / {{ echo_sleep {latency}; echo_exec @file; }} location @file {{}}"
        configuration = _CONFIGURATION.format(
            modules=f"load_module {echo_module()};" if latency else "",
            root=site.root,
            servers=_servers(site, slow if latency else "") + more_servers,
        )
        (bench.folder / "nginx.conf").write_text(configuration)
        command = (program("nginx"), "-p", bench.folder, "-c", "nginx.conf", "-e", "stderr")
        server = bench.run(*command, preexec_fn=_allow_many_files)
        # It writes the file once it listens.
        wait_until(lambda: (bench.folder / "nginx.pid").exists() or server.popen.poll())
        if server.popen.poll():
            raise BenchError(f"nginx did not start:\n{server.log}")

    def forget(self):
        self._log.write_text("")

    def account(self, wanted="200"):
        """The pages fetched, their rate without the first and last tenth, and the least delay."""
        fetched, arrivals, requests = {}, defaultdict(list), self._log.read_text().splitlines()
        for line in requests:
            ended, took, status, host, path = line.split(" ", 4)
            arrivals[host].append(float(ended) - float(took))
            if status == wanted and host + path in self.site.pages:
                fetched.setdefault(host + path, float(ended))
        if len(fetched) < 10:
            raise BenchError(f"Only {len(fetched)} of {len(self.site.pages):,} pages were fetched.")
        times, tenth = sorted(fetched.values()), len(fetched) // 10
        middle = times[tenth:-tenth]
        gaps = (b - a for each in arrivals.values() for a, b in itertools.pairwise(sorted(each)))
        return {
            "pages": len(fetched),
            "digest": hashlib.sha256("\n".join(sorted(fetched)).encode()).hexdigest()[:16],
            "missed": sorted(self.site.pages - fetched.keys())[:5],
            "requests": len(requests),
            "first_request": min(map(min, arrivals.values())),
            "steady": (len(middle) - 1) / max(middle[-1] - middle[0], 0.001),
            "least_gap": round(min(gaps), 3),
        }
