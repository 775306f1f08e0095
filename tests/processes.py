"""Real Googol processes for tests."""

import json
import os
import re
import secrets
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from rmi.errors import Unavailable

ROOT = Path(__file__).parents[1]
GOOGOL = [sys.executable, "-m", "googol_tui"]


def until(condition, what="the condition", seconds=60):
    """Waits for a true value and returns it. A cluster that is unavailable counts as not yet."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            if value := condition():
                return value
        except Unavailable as error:
            value = error
        assert time.monotonic() < deadline, f"gave up waiting for {what}; last: {value!r}"
        time.sleep(0.03)


def free_port():
    """It lies below the ports that the system hands out, or another test's node could be given it before it is used."""
    while True:
        with suppress(OSError), socket.create_server(("127.0.0.1", 20_000 + secrets.randbelow(12_000))) as listener:
            return listener.getsockname()[1]


def environment(**variables):
    """This process's environment without the developer's own Googol and proxy settings."""
    own = {k: v for k, v in os.environ.items() if not k.startswith("GOOGOL_") and not k.lower().endswith("_proxy")}
    # Only the tests of search by meaning load the model.
    own["GOOGOL_EMBEDDING_MODEL"] = "off"
    return own | {name: str(value) for name, value in variables.items()}


def with_limits(area, **limits):
    """What to run in place of GOOGOL for a process with some of `rmi.limits.<area>` replaced."""
    patch = f"from rmi.limits import {area}; vars({area}).update({limits})"
    return [sys.executable, "-c", f"{patch}; from googol_tui.cli.main import main; main()"]


PATIENT_GOOGOL = with_limits("fetching", SILENCE_SECONDS=120, FETCH_SECONDS=120)
"""For proving that a command does not wait for a stalled request: the request outlasts the test's own deadline."""


def googol(*arguments, env=None, **options):
    """Runs one command to its end."""
    command = [*GOOGOL, *map(str, arguments)]
    return subprocess.run(command, env=environment(**env or {}), capture_output=True, text=True, timeout=120, **options)


def crawled(gateway, url, settings=None):
    """Crawls a site and returns the crawl once it is searchable."""
    return finished(gateway, gateway.enqueue(url, settings).id)


def finished(gateway, crawl):
    return until(lambda: (info := gateway.watch_crawl(str(crawl))).state == "done" and info, "the crawl to end", 120)


class Up:
    """`googol up --headless` on a data folder: `gateway` is a client of it, and `web` its base URL."""

    def __init__(self, data, *flags, env=None):
        from rmi.client import connect
        from rmi.discovery import Cluster

        self.data = data
        self.cluster = Cluster(data)
        self.gateway = connect(self.cluster)
        command = [*GOOGOL, "up", "--headless", "--data", str(data), "--port", "0", *map(str, flags)]
        self.process = subprocess.Popen(command, env=environment(**env or {}), stdout=subprocess.PIPE, text=True)
        ready = self.process.stdout.readline()
        found = re.search(r"https?://[^/\s]+", ready)
        assert found, f"googol up did not start: {ready!r}"
        self.web = found[0]

    def bearer(self, role="admin"):
        """The HTTP header that has one of the web server's tokens."""
        from rmi.tokens import read_token

        return {"Authorization": f"Bearer {read_token(self.data, role)}"}

    def crawl(self, url, settings=None):
        return crawled(self.gateway, url, settings)

    def run(self, *arguments, env=None, **options):
        """Runs a command against this cluster."""
        return googol(*arguments, env={"GOOGOL_DATA": self.data} | (env or {}), **options)

    def json(self, *arguments):
        return json.loads(self.run(*arguments, "--json").stdout)

    def stop(self, sign=signal.SIGINT):
        self.process.send_signal(sign)
        self.process.communicate(timeout=60)
        return self.process.returncode

    def __enter__(self):
        return self

    def __exit__(self, *error):
        if self.process.poll() is None:
            self.stop()
