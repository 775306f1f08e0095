"""The Hacker News job, in the gateway: indexes the top stories whose title, text or linked page has some words."""

import time
from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import chain
from typing import Protocol
from urllib.parse import urlencode

from msgspec.structs import replace

from nodes.assist.stories import FailedStory, Story, StoryApi, discussion_url
from nodes.crawling.text import missing_word
from nodes.crawling.urls import normalize
from nodes.searching.query.parser import parse
from rmi.crawls import CrawlInfo, UrlState
from rmi.documents import Document
from rmi.errors import InvalidQuery
from rmi.jobs import Added, JobEvent, Missed, Progress
from rmi.limits import assist as limits
from rmi.pages import StoredPage

_PROGRESS_STEP = 10
_PUNCTUATION = "\"'()[],;:!?"


class CrawlService(Protocol):
    """What the job needs of the gateway."""

    def enqueue_urls(
        self, label: str, notes: dict[str, str], must_contain: tuple[str, ...], allow_network: tuple[str, ...]
    ) -> CrawlInfo:
        """A crawl, listed as `label`, of just these URLs. Each is indexed with its note if they have the words."""

    def watch_crawl(self, crawl: str) -> CrawlInfo: ...

    def final_state(self, crawl: int, url: str) -> tuple[UrlState, str, str]:
        """The state, reason code and sentence at the end of a pick's redirects. A duplicate counts as indexed."""

    def import_pages(self, pages: list[StoredPage]) -> list[int]: ...


def index_stories(
    words: str, api_url: str | None, allow_network: tuple[str, ...], crawls: CrawlService
) -> Iterator[JobEvent]:
    """Blocks, and ends once what it added is searchable. Raises ServiceUnavailable when the API is down."""
    wanted = wanted_words(words)
    stories = yield from _read_stories(api_url)
    yield from _index_texts([story for story in stories if not story.url], wanted, crawls)
    linked: dict[str, list[Story]] = {}
    for story in stories:
        if story.url and (url := normalize(story.url)):
            linked.setdefault(url, []).append(story)
        elif story.url:
            yield Missed(story.discussion, story.title, "Its link is not a web address.")
    if linked:
        # A crawl for each set of words, so that one topic can be forgotten and two jobs never mix their words.
        label = "https://news.ycombinator.com/news?" + urlencode({"about": " ".join(wanted)})
        notes = {url: "\n".join(story.note for story in posts) for url, posts in linked.items()}
        crawl = crawls.enqueue_urls(label, notes, wanted, allow_network)
        for event in _follow(crawl, {url: posts[0].title or url for url, posts in linked.items()}, crawls):
            if isinstance(event, Missed) and missing_word(notes[event.url], wanted) is None:
                event = replace(event, reason=f"It matches, but was not read. {event.reason}")
            yield event


def wanted_words(typed: str) -> tuple[str, ...]:
    """The words of a search, without its quotes, exclusions and filters. Alternatives stay together, as `a OR b`."""
    wanted: list[str] = []
    for group in parse(typed).required:
        choices = [words for clause in group if clause.kind in ("words", "phrase") and (words := _words(clause.text))]
        wanted += [" OR ".join(map(" ".join, choices))] if len(choices) > 1 else chain.from_iterable(choices)
    if not wanted:
        raise InvalidQuery("Give at least one word to look for in the stories.")
    return tuple(dict.fromkeys(wanted))


def _words(text: str) -> list[str]:
    stripped = (word.strip(_PUNCTUATION).rstrip(".") for word in text.lower().split())
    return [word for word in stripped if any(map(str.isalnum, word))]


def _read_stories(api_url: str | None) -> Generator[JobEvent, None, list[Story]]:
    stories = []
    with closing(StoryApi(api_url)) as api:
        ids = api.top_ids()
        yield Progress("Reading stories", 0, len(ids))
        with closing(api.read(ids)) as answers:
            for done, story in enumerate(answers, 1):
                if isinstance(story, FailedStory):
                    yield Missed(discussion_url(story.id), f"Story {story.id}", story.reason)
                elif story:
                    stories.append(story)
                if done % _PROGRESS_STEP == 0 or done == len(ids):
                    yield Progress("Reading stories", done, len(ids))
    return stories


def _index_texts(stories: list[Story], wanted: tuple[str, ...], crawls: CrawlService) -> Iterator[JobEvent]:
    """Stories with no link are indexed as the API gave them, so the site itself is never fetched."""
    matches = [story for story in stories if missing_word(story.note, wanted) is None]
    if not matches:
        return
    owners = crawls.import_pages([StoredPage(story.discussion, Document(story.title, story.note)) for story in matches])
    deadline = time.monotonic() + limits.LINKED_PAGES_SECONDS
    for crawl in owners:
        while crawls.watch_crawl(str(crawl)).state == "running" and time.monotonic() < deadline:
            yield Progress("Indexing stories", 0, len(matches))
    yield from (Added(story.discussion, story.title) for story in matches)


def _follow(crawl: CrawlInfo, titles: dict[str, str], crawls: CrawlService) -> Iterator[JobEvent]:
    waiting = dict(titles)
    deadline = time.monotonic() + limits.LINKED_PAGES_SECONDS
    last = False
    while not last:
        yield Progress("Reading linked pages", len(titles) - len(waiting), len(titles))
        last = crawls.watch_crawl(str(crawl.id)).state != "running" or time.monotonic() > deadline
        for url in list(waiting):
            state, reason, sentence = crawls.final_state(crawl.id, url)
            if state in ("queued", "unknown") and not last:
                continue
            title = waiting.pop(url)
            if state == "indexed":
                yield Added(url, title)
            elif state == "queued":
                yield Missed(url, title, f"It has not been read yet, and stays queued in crawl {crawl.id}.")
            elif reason == "private_address":
                yield Missed(url, title, "It is on a private network. GOOGOL_HACKERNEWS_ALLOW_NETWORK can allow that.")
            elif reason != "no_match":
                yield Missed(url, title, sentence)
    yield Progress("Reading linked pages", len(titles), len(titles))
