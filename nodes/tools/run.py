"""Runs a site tool on a background thread, and hands its results to the caller's thread."""

import asyncio
import threading
from collections import deque
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import suppress
from typing import Generic, Self, TypeVar

import uvloop

from rmi.errors import GoogolError

T = TypeVar("T")

_POLL_SECONDS = 0.05


class Run(Generic[T]):
    """Starts at once, on a thread of its own. Iterating gives each result once, and blocks until the next or the end.

    An error that ends the work is raised by the iteration, after the results that came before it.
    """

    def __init__(self, work: Callable[["Run[T]"], Awaitable[None]]) -> None:
        self.done = 0
        """URLs finished so far."""
        self.total = 0
        """Those, and the ones that wait."""
        self.note: str | None = None
        """A sentence for the user: what is being waited for, or at the end which limit cut the work short."""
        self._results: deque[T] = deque()
        self._error: Exception | None = None
        self._stopping = threading.Event()
        self._ended = threading.Event()
        threading.Thread(target=self._main, args=(work,), name="site tool", daemon=True).start()

    def __iter__(self) -> Iterator[T]:
        for _ in self.ticks():
            while self._results:
                yield self._results.popleft()

    def ticks(self) -> Iterator[None]:
        """Yields many times a second, and once more after the end. For a caller that shows progress between `take`s."""
        while not self._ended.wait(_POLL_SECONDS):
            yield
        yield
        if self._error:
            raise self._error

    def take(self) -> list[T]:
        """The results that are ready. Never blocks."""
        return [self._results.popleft() for _ in range(len(self._results))]

    def stop(self) -> None:
        """Returns once no more requests will be made. What was found until then can still be read."""
        self._stopping.set()
        self._ended.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.stop()

    def add(self, results: Iterable[T]) -> None:
        """Called by the work with new results."""
        self._results.extend(results)

    def _main(self, work: Callable[["Run[T]"], Awaitable[None]]) -> None:
        async def until_stopped() -> None:
            working = asyncio.ensure_future(work(self))
            while not working.done() and not self._stopping.is_set():
                await asyncio.wait([working], timeout=_POLL_SECONDS)
            if working.cancel():
                with suppress(asyncio.CancelledError):
                    await working
            else:
                working.result()

        try:
            uvloop.run(until_stopped())
        except Exception as error:
            self._error = error
        except BaseException as error:  # A panic in a Rust library, for one, must not pass for the end of the work.
            self._error = GoogolError(f"The work stopped on an internal error ({type(error).__name__}).")
            self._error.__cause__ = error
        finally:
            self._ended.set()
