"""Runs jobs in the gateway. Each AI answer or Hacker News run has a thread, and keeps its events for its client."""

import logging
import secrets
import threading
import time
from collections.abc import Iterator

from msgspec.structs import replace

from nodes.gateway.crawl_service import CrawlService
from nodes.gateway.search_service import SearchService
from rmi.client import chat_service, hackernews_networks, hackernews_url
from rmi.discovery import Cluster
from rmi.errors import Busy, GoogolError, NotConfigured, NotFound, ServiceUnavailable
from rmi.jobs import ChatService, JobEvent, JobFeed
from rmi.limits import cluster as limits
from rmi.limits.assist import PASSAGES
from rmi.searches import SearchRequest

log = logging.getLogger(__name__)


class _Job:
    def __init__(self) -> None:
        self.events: list[JobEvent] = []
        self.changed = threading.Condition()
        self.done = False
        self.error: GoogolError | None = None
        self.followed_at = time.monotonic()

    @property
    def abandoned(self) -> bool:
        return time.monotonic() - self.followed_at > limits.UNWATCHED_JOB_SECONDS

    def run(self, events: Iterator[JobEvent]) -> None:
        """Only this thread refers to `events`, so the generator and its connection close when the thread ends."""
        try:
            for event in events:
                if self.done:
                    break
                if self.abandoned:
                    raise NotFound("Nobody followed that job for a while, so it was stopped. Start it again.")
                if len(self.events) >= limits.JOB_EVENTS:
                    raise ServiceUnavailable("The service's answer does not end, so it was cut off.")
                with self.changed:
                    self.events.append(event)
                    self.changed.notify_all()
        except GoogolError as error:
            self.error = error
        except BaseException as error:  # A Rust library panics with one that is no Exception.
            log.exception("A job failed")
            self.error = GoogolError(f"The job failed inside the gateway ({type(error).__name__}). Its log has more.")
        self.end()

    def end(self) -> None:
        with self.changed:
            self.done = True
            self.changed.notify_all()


class JobService:
    """The modules that do the work load on first use, since most gateways never need their HTTP client."""

    def __init__(self, cluster: Cluster, crawls: CrawlService, searches: SearchService) -> None:
        self._cluster = cluster
        self._crawls = crawls
        self._searches = searches
        self._jobs: dict[str, _Job] = {}
        self._lock = threading.Lock()

    def can_ask(self) -> bool:
        return chat_service(self._cluster) is not None

    def ask(self, question: str, service: ChatService | None, within: SearchRequest | None) -> str:
        from nodes.assist.answers import answer

        service = service or chat_service(self._cluster)
        if service is None:
            raise NotConfigured(
                "No AI service is set. Set GOOGOL_AI_URL, GOOGOL_AI_MODEL and, if it needs one, GOOGOL_AI_KEY to an "
                "OpenAI-compatible chat service, such as Ollama at http://localhost:11434/v1."
            )
        passages = self._searches.passages(replace(within or SearchRequest(""), words=question, limit=PASSAGES))
        return self._start(answer(question, service, passages))

    def hackernews(self, words: str, api_url: str | None, allow_network: tuple[str, ...]) -> str:
        from nodes.assist.hackernews import index_stories

        allowed = (*allow_network, *hackernews_networks(self._cluster))
        return self._start(index_stories(words, api_url or hackernews_url(self._cluster), allowed, self._crawls))

    def follow_job(self, job: str, cursor: int) -> JobFeed:
        found = self._jobs.get(job)
        if found is None:
            raise NotFound("That job is over, or the gateway has restarted. Start it again.")
        found.followed_at = time.monotonic()
        with found.changed:
            found.changed.wait_for(lambda: found.done or len(found.events) > cursor, limits.POLL_SECONDS)
            events = found.events[cursor:]
            if found.error and not events:
                raise found.error
            return JobFeed(events, cursor + len(events), found.done and not found.error)

    def cancel_job(self, job: str) -> None:
        if found := self._jobs.get(job):
            found.end()

    def _start(self, events: Iterator[JobEvent]) -> str:
        name, job = secrets.token_hex(8), _Job()
        with self._lock:
            self._jobs = {other: kept for other, kept in self._jobs.items() if not kept.abandoned}
            if sum(not other.done for other in self._jobs.values()) >= limits.JOBS:
                raise Busy(f"{limits.JOBS} answers and Hacker News runs are under way. Try again in a moment.")
            self._jobs[name] = job
        threading.Thread(target=job.run, args=(events,), name="job", daemon=True).start()
        return name
