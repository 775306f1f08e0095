"""Calls made off the UI loop."""

import asyncio
import threading

import pytest

from googol_tui.console.remote import Remote
from rmi.discovery import Cluster
from rmi.limits import console as limits


async def test_calls_share_a_bounded_set_of_threads_that_stay(tmp_path):
    remote, gate = Remote(Cluster(tmp_path)), threading.Event()
    calls = [remote.begin(lambda: gate.wait() and threading.current_thread()) for _ in range(3 * limits.CONSOLE_CALLS)]
    gate.set()
    threads = set(await asyncio.gather(*map(asyncio.wrap_future, calls)))
    with pytest.raises(ValueError, match="twelve"):
        await remote.call(int, "twelve")
    assert len(threads) <= limits.CONSOLE_CALLS and all(thread.is_alive() for thread in threads)


async def test_a_call_that_is_given_up_while_it_waits_its_turn_is_never_made(tmp_path):
    remote, gate, made = Remote(Cluster(tmp_path)), threading.Event(), []
    for _ in range(limits.CONSOLE_CALLS):
        remote.begin(gate.wait)
    assert remote.begin(made.append, "stale").cancel()
    gate.set()
    await remote.call(made.append, "new")
    assert made == ["new"]
