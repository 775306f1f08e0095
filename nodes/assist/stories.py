"""The client of the Hacker News API, in the gateway."""

import html
import re
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import msgspec
from msgspec import Struct

from nodes.assist.services import Service
from rmi.errors import ServiceUnavailable
from rmi.limits import assist as limits
from rmi.text import single_line

OFFICIAL_API = "https://hacker-news.firebaseio.com/v0/"

# Only the tags that the site writes. Titles often contain a bare "<", as in "Vec<T>", which an HTML parser would eat.
_BLOCK_TAGS = re.compile(r"</?(?:p|pre|br)\s*/?>", re.IGNORECASE)
_INLINE_TAGS = re.compile(r"</?(?:i|b|u|em|strong|code|a)>|<a\s[^<>]*>")


class Story(Struct, frozen=True):
    """Its title and text are plain text."""

    id: int
    title: str
    text: str
    url: str | None

    @property
    def discussion(self) -> str:
        return discussion_url(self.id)

    @property
    def note(self) -> str:
        return f"{self.title}\n{self.text}".strip()


class FailedStory(Struct, frozen=True):
    """A story that the API did not deliver."""

    id: int
    reason: str


class _Item(Struct):
    type: str | None = None
    title: str | None = None
    text: str | None = None
    url: str | None = None
    deleted: bool | None = None
    dead: bool | None = None


def discussion_url(story: int) -> str:
    return f"https://news.ycombinator.com/item?id={story}"


def plain_text(markup: str) -> str:
    """One block to a line, with no control characters."""
    blocks = (html.unescape(_INLINE_TAGS.sub("", block)) for block in _BLOCK_TAGS.split(markup))
    return "\n".join(filter(None, map(single_line, blocks)))


class StoryApi:
    def __init__(self, url: str | None) -> None:
        self._service = Service("Hacker News", url or OFFICIAL_API, "GOOGOL_HACKERNEWS_URL", limits.STORY_SECONDS)

    def close(self) -> None:
        self._service.close()

    def top_ids(self) -> list[int]:
        ids = self._get("/topstories.json", list[int | None])
        return [story for story in dict.fromkeys(ids) if story is not None][: limits.STORIES]

    def read(self, ids: list[int]) -> Generator[Story | FailedStory | None, None, None]:
        """One answer for each id, in order: None for an item that is gone. Raises when the API stops answering."""
        pool = ThreadPoolExecutor(limits.STORY_REQUESTS)
        try:
            failures = 0
            for story in pool.map(self._story, ids):
                failures = failures + 1 if isinstance(story, FailedStory) else 0
                if isinstance(story, FailedStory) and failures == min(limits.STORY_FAILURES, len(ids)):
                    raise ServiceUnavailable(story.reason)
                yield story
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def _story(self, story: int) -> Story | FailedStory | None:
        try:
            item = self._get(f"/item/{story}.json", _Item | None)
        except ServiceUnavailable as error:
            return FailedStory(story, str(error))
        if item is None or item.deleted or item.dead or item.type in ("comment", "pollopt"):
            return None
        title = plain_text(item.title or "").replace("\n", " ")
        return Story(story, title, plain_text(item.text or ""), (item.url or "").strip() or None)

    def _get(self, path: str, shape: Any, attempts: int = limits.STORY_ATTEMPTS) -> Any:
        try:
            with self._service.request(path) as response:
                if response.status_code != 200:
                    raise self._service.failure(f"answered HTTP {response.status_code} for {path}.")
                body = b"".join(self._service.chunks(response, limits.STORY_BYTES, limits.STORY_SECONDS))
        except ServiceUnavailable:
            if attempts > 1:
                return self._get(path, shape, attempts - 1)
            raise
        try:
            return msgspec.json.decode(body, type=shape)
        except (ValueError, RecursionError):
            raise self._service.failure(f"sent something for {path} that its API never sends.") from None
