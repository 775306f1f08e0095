"""Keeps a long-running node near the size of what it holds, rather than of the most that it ever held."""

import ctypes
import gc
import time

from nodes.runtime.process import critical_thread

_TRIM_SECONDS = 1.0
_YOUNG_OBJECTS = 20_000
_M_ARENA_MAX = -8


def tune_memory(arenas: int) -> None:
    """Call it before any other thread starts. Each of glibc's `arenas` spares a busy thread some waiting."""
    gc.freeze()
    gc.set_threshold(_YOUNG_OBJECTS)
    libc = ctypes.CDLL(None)
    if not hasattr(libc, "malloc_trim"):
        return
    libc.mallopt(_M_ARENA_MAX, arenas)

    def trim() -> None:
        time.sleep(_TRIM_SECONDS)
        libc.malloc_trim(0)

    critical_thread(trim)
