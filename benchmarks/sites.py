"""Serves the benchmarks' sites, each with an nginx of its own."""

import socket
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.processes import free_port, program, running, until

PACKAGES = {
    "python3.11-doc": (Path("/usr/share/doc/python3.11/html"), "/"),
    "linux-doc-6.1": (Path("/usr/share/doc/linux-doc-6.1/html"), "/"),
    "cppreference-doc-en-html": (Path("/usr/share/cppreference/doc/html"), "/en/"),
    "debian-reference-pt": (Path("/usr/share/debian-reference"), "/index.pt.html"),
    "postgresql-doc-15": (Path("/usr/share/doc/postgresql-doc-15/html"), "/"),
    "git-doc": (Path("/usr/share/doc/git-doc"), "/"),
}
"""Debian's packages: where each keeps its files, and the path to start from."""

_CONFIGURATION = """
daemon off; master_process off; pid nginx.pid;
events {{ worker_connections 1024; }}
http {{
    types {{
        text/html html htm; text/plain txt; text/css css; text/xml xml; application/javascript js;
        application/pdf pdf; image/png png; image/gif gif; image/jpeg jpg jpeg; image/svg+xml svg;
    }}
    default_type application/octet-stream;
    client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp;
    uwsgi_temp_path temp; scgi_temp_path temp;
    log_format requests '$msec $request_uri';
    access_log {log}; log_not_found off;
    sendfile on; keepalive_requests 1000000;
    server {{
        listen {host}:{port};
        root "{folder}";
        location = /robots.txt {{ root "{home}"; }}
    }}
}}
"""


@dataclass(frozen=True)
class Site:
    origin: str
    start: str
    folder: Path
    log: Path

    def requests(self) -> dict[str, float]:
        """When each URL was last answered, by `time.time`, since the previous call."""
        entries = [line.split(" ", 1) for line in self.log.read_text().splitlines()]
        self.log.write_text("")
        return {self.origin + path: float(time) for time, path in entries}


@contextmanager
def serve_folder(
    folder: Path,
    start: str = "/",
    robots: str | None = None,
    host: str = "127.0.0.1",
    port: int = 0,
    logged: bool = True,
) -> Iterator[Site]:
    nginx = program("nginx", "Install it with 'apt-get install nginx-light'.")
    with tempfile.TemporaryDirectory(prefix="googol-nginx-") as name:
        home, port = Path(name), port or free_port()
        if robots is not None:
            (home / "robots.txt").write_text(robots)
        log = "requests.log requests" if logged else "off"
        configuration = _CONFIGURATION.format(host=host, port=port, folder=folder.resolve(), home=home, log=log)
        (home / "nginx.conf").write_text(configuration)
        with running([nginx, "-p", home, "-c", "nginx.conf", "-e", "stderr"]) as process:
            until(lambda: socket.create_connection((host, port)), process).close()
            origin = f"http://{host}:{port}"
            yield Site(origin, origin + start, folder, home / "requests.log")


@contextmanager
def serve_package(package: str, robots: str | None = None, host: str = "127.0.0.1") -> Iterator[Site]:
    folder, start = PACKAGES[package]
    if not folder.is_dir():
        raise SystemExit(f"Cannot find {folder}. Install it with 'apt-get install {package}'.")
    with serve_folder(folder, start, robots, host) as site:
        yield site


@contextmanager
def serve(package: str, robots: str | None = None) -> Iterator[str]:
    """Yields the start URL of one of PACKAGES, on loopback. `robots` is its robots.txt, which is otherwise absent."""
    with serve_package(package, robots) as site:
        yield site.start
