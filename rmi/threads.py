"""Threads for the blocking calls of a client that runs an event loop."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from queue import SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")


class Pool:
    """Unlike ThreadPoolExecutor's, its threads are daemons, so a long poll never holds up the end of the process.

    They never end: where greenlet is installed Pyro uses it, and the end of a thread then makes the main one walk the
    heap.
    """

    def __init__(self, threads: int) -> None:
        self.calls = 0
        """Running or in the queue, where a cancelled one stays until its turn."""
        self._most_threads = threads
        self._threads = 0
        self._counting = threading.Lock()
        self._queue: SimpleQueue[tuple[Callable[[], Any], Future[Any]]] = SimpleQueue()

    def submit(self, call: Callable[[], T]) -> Future[T]:
        """Cancelling the future drops a call that has not begun."""
        answer: Future[T] = Future()
        with self._counting:
            self.calls += 1
            if self._threads < min(self.calls, self._most_threads):
                self._threads += 1
                threading.Thread(target=self._serve, daemon=True).start()
        self._queue.put((call, answer))
        return answer

    def _serve(self) -> None:
        while True:
            self._run(*self._queue.get())

    def _run(self, call: Callable[[], T], answer: Future[T]) -> None:
        try:
            settle = partial(answer.set_result, call()) if answer.set_running_or_notify_cancel() else None
        except Exception as error:
            settle = partial(answer.set_exception, error)
        # Counted off first, so that whoever has the answer finds room for a next call.
        with self._counting:
            self.calls -= 1
        if settle:
            settle()
