"""Meilisearch: settings before documents, batches that it may merge, and only the snippet sent back."""

import json
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager

from benchmarks.load import request
from benchmarks.peers.engine import Engine
from benchmarks.processes import free_port, program, running, until


class Meilisearch(Engine):
    name = "Meilisearch"
    feed_path = "/indexes/pages/documents?primaryKey=id"

    def empty(self) -> None:
        self.call("DELETE", "/indexes/pages")
        self.call("PATCH", "/indexes/pages/settings", {"searchableAttributes": ["title", "headings", "text"]})
        self.settle()

    def settle(self) -> int:
        until(lambda: not self.call("GET", "/tasks?statuses=enqueued,processing&limit=1")["results"], pause=0.05)
        return int(self.call("GET", "/indexes/pages/stats")["numberOfDocuments"])

    def search(self, words: str) -> bytes:
        body = {
            "q": words,
            "limit": 10,
            "matchingStrategy": "all",
            "attributesToRetrieve": ["url", "title"],
            "attributesToCrop": ["text:30"],
            "attributesToHighlight": ["text"],
        }
        return request("/indexes/pages/search", body)

    def results(self, answer: bytes) -> int:
        return len(json.loads(answer)["hits"])


def find(given: str | None) -> str:
    return program("meilisearch", "Install conda-forge's meilisearch, and name the program with --meilisearch.", given)


@contextmanager
def start(binary: str) -> Iterator[Meilisearch]:
    with tempfile.TemporaryDirectory(prefix="googol-meilisearch-") as home:
        port, started = free_port(), time.perf_counter()
        command = [binary, "--no-analytics", "--http-addr", f"127.0.0.1:{port}", "--log-level", "OFF"]
        with running(command, cwd=home, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            engine = Meilisearch(process.pid, port)
            until(lambda: engine.call("GET", "/health"), process)
            engine.seconds_to_start = time.perf_counter() - started
            yield engine
