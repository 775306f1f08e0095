"""A real OpenSearch on loopback, from the conda environment that GOOGOL_TEST_OPENSEARCH names."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import httpx
import pytest

from tests.processes import environment, free_port, until


def installation():
    if not (prefix := os.environ.get("GOOGOL_TEST_OPENSEARCH")):
        pytest.skip("GOOGOL_TEST_OPENSEARCH does not name a conda environment with opensearch")
    return Path(prefix)


class Node:
    """Use it in a `with`."""

    def __init__(self, prefix):
        self._prefix = prefix
        # OpenSearch refuses to run as root.
        self._user = "nobody" if os.geteuid() == 0 else None
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.http = httpx.Client(base_url=self.url, trust_env=False, timeout=60)

    def __enter__(self):
        self._home = Path(tempfile.mkdtemp(prefix="googol-opensearch-"))
        installed = self._prefix / "libexec" / "opensearch"
        # It writes into its own home, so it gets a copy, with only the modules that Googol needs.
        for name in ("agent", "bin", "config", "lib", *(f"modules/{name}" for name in _MODULES)):
            shutil.copytree(installed / name, self._home / name)
        for name in ("logs", "plugins"):
            (self._home / name).mkdir()
        if self._user:
            for path in [self._home, *self._home.rglob("*")]:
                shutil.chown(path, self._user)
        self.start()
        return self

    def start(self):
        settings = {
            "discovery.type": "single-node",
            "network.host": "127.0.0.1",
            "http.port": self.port,
            "cluster.routing.allocation.disk.threshold_enabled": "false",
        }
        variables = environment(
            OPENSEARCH_HOME=self._home,
            OPENSEARCH_PATH_CONF=self._home / "config",
            OPENSEARCH_TMPDIR=self._home,
            OPENSEARCH_JAVA_HOME=self._prefix / "lib" / "jvm",
            OPENSEARCH_JAVA_OPTS="-Xms512m -Xmx512m -XX:TieredStopAtLevel=1",
        )
        command = [self._home / "bin" / "opensearch", *(f"-E{name}={value}" for name, value in settings.items())]
        self.process = subprocess.Popen(
            command, env=variables, cwd=self._home, user=self._user, stdout=subprocess.DEVNULL
        )

    def wait(self):
        until(self._healthy, "OpenSearch to start", 180)
        return self

    def _healthy(self):
        assert self.process.poll() is None, "OpenSearch ended"
        try:
            return self.http.get("/_cluster/health?wait_for_status=yellow&timeout=5s").is_success
        except httpx.TransportError:
            return False

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __exit__(self, *error):
        self.kill()
        self.http.close()
        shutil.rmtree(self._home)


_MODULES = ("analysis-common", "lang-painless", "reindex", "transport-netty4")
