"""A thread pool for the blocking calls of the console and the web server, which both run an event loop."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from queue import SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")


class Pool:
    """Unlike ThreadPoolExecutor's, its threads are daemons, so a long poll never delays the exit of the process.

    They never end: Pyro imports greenlet where it is installed, and greenlet scans the heap whenever a thread ends.
    """

    def __init__(self, threads: int) -> None:
        self.calls = 0
        """Running or queued. A cancelled call counts until a thread takes it from the queue."""
        self._max_threads = threads
        self._threads = 0
        self._lock = threading.Lock()
        self._queue: SimpleQueue[tuple[Callable[[], Any], Future[Any]]] = SimpleQueue()

    def submit(self, call: Callable[[], T]) -> Future[T]:
        """Cancelling the future drops a call that has not begun."""
        answer: Future[T] = Future()
        with self._lock:
            self.calls += 1
            if self._threads < min(self.calls, self._max_threads):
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
        except BaseException as error:
            settle = partial(answer.set_exception, error)
        # Decrement first, so that the caller who gets the result has room for another call.
        with self._lock:
            self.calls -= 1
        if settle:
            settle()
