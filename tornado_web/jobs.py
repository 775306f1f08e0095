"""The routes for AI answers and Hacker News, in the web server.

Each streams its job's events as newline-delimited JSON, and cancels the job when the client disconnects.
"""

import asyncio
from contextlib import suppress

import msgspec
from tornado.iostream import StreamClosedError

from rmi.client import chat_service, hackernews_networks, hackernews_url, job_events
from rmi.errors import GoogolError, InvalidQuery
from rmi.jobs import JobEvent
from rmi.queries import FILTER_KINDS
from tornado_web.handler import Handler
from tornado_web.problems import Problem, problem_for
from tornado_web.search_request import read_search


class JobRequest(msgspec.Struct):
    words: str


class JobDone(msgspec.Struct, tag="done"):
    pass


class JobFailed(Problem, frozen=True, tag="error"):
    pass


Event = JobEvent | JobDone | JobFailed


class _Job(Handler):
    _relay: asyncio.Task[None] | None = None
    _disconnected = False

    async def start(self, words: str) -> str:
        """Returns the job's id."""
        raise NotImplementedError

    async def post(self) -> None:
        fields = self.fields()
        words = fields.get("words") or fields.get("question")
        if not isinstance(words, str):
            raise InvalidQuery('Give the words as text, such as {"words": "asyncio queue"}.')
        job = await self.start(words)
        self.set_header("Content-Type", "application/x-ndjson")
        self.set_header("X-Accel-Buffering", "no")  # Or nginx would buffer the stream until its end.
        if not self._disconnected:
            self._relay = asyncio.create_task(self._send_events(job))
            await asyncio.wait([self._relay])
        if self._disconnected:
            with suppress(GoogolError):
                await self.call(self.gateway.cancel_job, job)

    async def _send_events(self, job: str) -> None:
        events = job_events(self.gateway, job)
        try:
            await self.flush()
            while event := await self.context.watch(lambda: next(events, None)):
                self._write_event(event)
                await self.flush()
            self._write_event(JobDone())
        except GoogolError as error:
            self._write_event(JobFailed(error.code, problem_for(self.role, error).message))
        except StreamClosedError:
            self._disconnected = True

    def _write_event(self, event: Event) -> None:
        self.write(msgspec.json.encode(event) + b"\n")

    def on_connection_close(self) -> None:
        self._disconnected = True
        if self._relay:
            self._relay.cancel()


class Ask(_Job):
    async def start(self, words: str) -> str:
        within = read_search({kind: self.get_arguments(kind) for kind in FILTER_KINDS})
        return await self.call(self.gateway.ask, words, chat_service(self.context.cluster), within)


class HackerNews(_Job):
    async def start(self, words: str) -> str:
        cluster = self.context.cluster
        return await self.call(self.gateway.hackernews, words, hackernews_url(cluster), hackernews_networks(cluster))
