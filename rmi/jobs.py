"""The records of jobs: AI answers and Hacker News runs, which the gateway runs and a client follows."""

from msgspec import Struct

from rmi.searches import Passage


class ChatService(Struct, frozen=True):
    """An OpenAI-compatible chat API."""

    url: str
    model: str
    key: str | None = None


class _Event(Struct, frozen=True, tag=str.lower):
    pass


class Sources(_Event, frozen=True):
    """What an answer is grounded in. The answer cites the first as [1]."""

    passages: list[Passage]


class Words(_Event, frozen=True):
    """The next piece of an answer."""

    text: str


class Discard(_Event, frozen=True):
    """The words so far were the model's thinking. The answer begins with the next ones."""


class Progress(_Event, frozen=True):
    stage: str
    done: int
    total: int


class Added(_Event, frozen=True):
    """A story that is now searchable."""

    url: str
    title: str


class Missed(_Event, frozen=True):
    """A story that could not be read or indexed."""

    url: str
    title: str
    reason: str


JobEvent = Sources | Words | Discard | Progress | Added | Missed


class JobFeed(Struct, frozen=True):
    events: list[JobEvent]
    cursor: int
    done: bool
