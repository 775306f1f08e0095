"""All tuning of the interpreter and the allocator: garbage collection, thread switching and malloc, for any process."""

import gc
import os
import sys
import threading
import time
from typing import NamedTuple

_YOUNG_OBJECTS = 20_000
"""Allocations between collections. Servers make millions of small objects with no cycles."""
_TRIM_SECONDS = 1.0
_M_ARENA_MAX = -8


class Profile(NamedTuple):
    switch_seconds: float | None = None
    """How long a busy thread may keep the GIL. A search waits this long after each system call or engine call."""
    malloc_arenas: int | None = None
    """Fewer glibc arenas waste less memory; more let threads allocate without waiting. None leaves malloc alone."""


GATEWAY = Profile(switch_seconds=0.001, malloc_arenas=1)
BARREL = Profile(switch_seconds=0.0005, malloc_arenas=4)
DOWNLOADER = Profile(malloc_arenas=1)
EMBEDDER = Profile(switch_seconds=0.0005, malloc_arenas=2)
WEB = Profile(switch_seconds=0.0005)


def tune(profile: Profile) -> None:
    """Tunes a long-running process. Call it before any other thread starts."""
    # NumPy's linear algebra would start a thread, with its buffers, for each core.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    freeze_heap()
    gc.set_threshold(_YOUNG_OBJECTS)
    if profile.switch_seconds:
        sys.setswitchinterval(profile.switch_seconds)
    if profile.malloc_arenas:
        _tune_malloc(profile.malloc_arenas)


def freeze_heap() -> None:
    """Exempts every existing object from garbage collection. Call it after imports, or after loading lasting state."""
    gc.freeze()


def disable_collector() -> None:
    """For a short-lived command that builds large structures with no cycles."""
    gc.disable()


def _tune_malloc(arenas: int) -> None:
    """Limits glibc's arenas and keeps returning freed memory, so that a process shrinks again after a peak."""
    import ctypes

    libc = ctypes.CDLL(None)
    if not hasattr(libc, "malloc_trim"):
        return
    libc.mallopt(_M_ARENA_MAX, arenas)

    def trim() -> None:
        while True:
            time.sleep(_TRIM_SECONDS)
            libc.malloc_trim(0)

    threading.Thread(target=trim, name="malloc_trim", daemon=True).start()
