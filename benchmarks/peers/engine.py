"""What the benchmark asks of a peer's search engine."""

import subprocess
import sys
from abc import ABC, abstractmethod
from typing import Any, ClassVar

import httpx

from benchmarks.processes import environment

SPIDER = [sys.executable, "-m", "benchmarks.peers.spider"]


class Engine(ABC):
    name: ClassVar[str]
    feed_path: ClassVar[str]

    def __init__(self, pid: int, port: int) -> None:
        self.pid, self.port = pid, port
        self.seconds_to_start = 0.0
        self._http = httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=600, trust_env=False)

    def call(self, method: str, path: str, body: object = None) -> Any:
        try:
            return self._http.request(method, path, json=body).raise_for_status().json()
        except httpx.TransportError as error:
            raise ConnectionError(f"{self.name} does not answer: {error}") from error

    def crawl(self, urls: list[str]) -> set[str]:
        """Runs Scrapy into the index, and returns the pages' URLs once all are searchable."""
        command = [*SPIDER, self.name.lower(), str(self._http.base_url.join(self.feed_path)), *urls]
        pages = set(subprocess.check_output(command, env=environment(), text=True).splitlines())
        if (indexed := self.settle()) != len(pages):
            raise SystemExit(f"Scrapy read {len(pages)} pages, but {self.name} has {indexed}.")
        return pages

    @abstractmethod
    def empty(self) -> None:
        """Makes the index anew."""

    @abstractmethod
    def settle(self) -> int:
        """Waits until all that was fed is searchable, and counts it."""

    @abstractmethod
    def search(self, words: str) -> bytes:
        """The request for the ten best pages that have all the words, each with title, URL and a marked snippet."""

    @abstractmethod
    def results(self, answer: bytes) -> int: ...
