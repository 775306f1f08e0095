"""OpenSearch: one shard and no replica, no refresh while it loads, and the fast vector highlighter on stored fields.

The default highlighter looks for the ends of sentences, which makes a search three times as slow.
"""

import json
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.load import request
from benchmarks.peers.engine import Engine
from benchmarks.processes import environment, free_port, program, running, until

_WORDS = {"type": "text", "analyzer": "english"}
_INDEX = {
    "settings": {"number_of_shards": 1, "number_of_replicas": 0, "refresh_interval": -1},
    "mappings": {
        "_source": {"enabled": False},
        "properties": {
            "url": {"type": "keyword", "index": False, "doc_values": False, "store": True},
            "title": _WORDS | {"store": True},
            "headings": _WORDS,
            "text": _WORDS | {"store": True, "term_vector": "with_positions_offsets"},
        },
    },
}


class OpenSearch(Engine):
    name = "OpenSearch"
    feed_path = "/pages/_bulk?filter_path=errors"

    def empty(self) -> None:
        self.call("DELETE", "/pages?ignore_unavailable=true")
        self.call("PUT", "/pages", _INDEX)

    def settle(self) -> int:
        self.call("POST", "/pages/_refresh")
        return int(self.call("GET", "/pages/_count")["count"])

    def best(self, question: str, fields: list[str], most: int) -> list[str]:
        """The URLs of the best pages by the sum of the fields' BM25, which need only some of the words."""
        match = {"query": question, "fields": fields, "type": "most_fields"}
        body = {"query": {"multi_match": match}, "stored_fields": ["url"], "size": most}
        return [hit["fields"]["url"][0] for hit in self.call("POST", "/pages/_search", body)["hits"]["hits"]]

    def search(self, words: str) -> bytes:
        match = {"query": words, "fields": ["title^3", "headings^2", "text"], "type": "cross_fields", "operator": "and"}
        body = {
            "query": {"multi_match": match},
            "stored_fields": ["url", "title"],
            "highlight": {"fields": {"text": {"type": "fvh", "number_of_fragments": 1, "fragment_size": 200}}},
        }
        return request("/pages/_search", body)

    def results(self, answer: bytes) -> int:
        return len(json.loads(answer)["hits"]["hits"])


def find(given: str | None) -> str:
    return program("opensearch", "Install conda-forge's opensearch, and name the program with --opensearch.", given)


@contextmanager
def start(launcher: str) -> Iterator[OpenSearch]:
    installed = Path(launcher).resolve().parents[1]
    # OpenSearch refuses to run as root.
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory(prefix="googol-opensearch-") as name:
        home, port = Path(name), free_port()
        _configure(installed, home, port)
        if user:
            for path in [home, *home.rglob("*")]:
                shutil.chown(path, user)
        variables = {"OPENSEARCH_HOME": name, "OPENSEARCH_PATH_CONF": str(home / "config"), "OPENSEARCH_TMPDIR": name}
        # Where the maker's archive and conda-forge keep their Java.
        for java in filter(Path.is_dir, (installed / "jdk", installed.parent.parent / "lib" / "jvm")):
            variables.setdefault("OPENSEARCH_JAVA_HOME", str(java))
        started = time.perf_counter()
        command, env = [home / "bin" / "opensearch"], environment(**variables)
        with running(command, env=env, cwd=home, user=user, stdout=subprocess.DEVNULL) as process:
            engine = OpenSearch(process.pid, port)
            until(lambda: engine.call("GET", "/_cluster/health?wait_for_status=green"), process, pause=0.1)
            engine.seconds_to_start = time.perf_counter() - started
            yield engine


def _configure(installed: Path, home: Path, port: int) -> None:
    """OpenSearch writes into its own home, so it gets a copy."""
    for folder in ("agent", "bin", "config", "lib", "modules"):
        if (installed / folder).is_dir():
            shutil.copytree(installed / folder, home / folder)
    (home / "logs").mkdir()
    settings = {
        "discovery.type": "single-node",
        "network.host": "127.0.0.1",
        "http.port": port,
        "transport.port": free_port(),
        "cluster.routing.allocation.disk.threshold_enabled": False,
    }
    (home / "config" / "opensearch.yml").write_text(json.dumps(settings, indent=1))
