"""AI answers and Hacker News: a job's events, streamed as lines of JSON. The job ends when its client leaves."""

import asyncio
from contextlib import suppress

import msgspec
from tornado.iostream import StreamClosedError

from rmi.client import chat_service, hackernews_networks
from rmi.errors import GoogolError, InvalidQuery
from rmi.settings import setting
from tornado_web.handler import Handler
from tornado_web.messages import error_message, message


class _Job(Handler):
    _relay: asyncio.Task[None] | None = None
    _left = False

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
        self.set_header("X-Accel-Buffering", "no")  # Or nginx would hold the stream back until its end.
        if not self._left:
            self._relay = asyncio.create_task(self._send_events(job))
            await asyncio.wait([self._relay])
        if self._left:
            with suppress(GoogolError):
                await self.call(self.gateway.cancel_job, job)

    async def _send_events(self, job: str) -> None:
        cursor, done = 0, False
        try:
            while not done:
                await self.flush()
                feed = await self.context.watch(self.gateway.follow_job, job, cursor)
                cursor, done = feed.cursor, feed.done
                self.write(msgspec.json.Encoder().encode_lines(feed.events))
            self.write(message("done") + b"\n")
        except GoogolError as error:
            self.write(error_message(error) + b"\n")
        except StreamClosedError:
            self._left = True

    def on_connection_close(self) -> None:
        self._left = True
        if self._relay:
            self._relay.cancel()


class Ask(_Job):
    async def start(self, words: str) -> str:
        return await self.call(self.gateway.ask, words, chat_service(self.context.cluster))


class HackerNews(_Job):
    async def start(self, words: str) -> str:
        cluster = self.context.cluster
        api_url = setting(cluster.data, "hackernews_url")
        return await self.call(self.gateway.hackernews, words, api_url, hackernews_networks(cluster))
