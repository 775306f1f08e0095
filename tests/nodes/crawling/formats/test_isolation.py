import asyncio
import signal

import pytest

from nodes.crawling.formats import isolation
from nodes.crawling.formats.registry import CSV
from nodes.crawling.parsed import Source
from rmi.limits import fetching as limits

SOURCE = Source("http://a.org/", b"a,b")


async def waiting_process():
    """Parses a file, and returns the subprocess that did it."""
    assert (await isolation.parse_isolated(CSV, SOURCE)).document.text == "a\nb"
    return isolation._idle[CSV.memory_bytes][-1].process


async def test_a_subprocess_is_reused_until_it_dies_or_idles(monkeypatch):
    first = await waiting_process()
    assert await waiting_process() is first
    first.kill()
    first.wait()
    monkeypatch.setattr(limits, "PARSER_IDLE_SECONDS", 0)
    assert await asyncio.to_thread((await waiting_process()).wait, 60) == -signal.SIGKILL


@pytest.mark.parametrize(
    ("sign", "cause"), [(signal.SIGALRM, "limit of 60 seconds"), (signal.SIGKILL, "SIGKILL"), (None, "")]
)
async def test_a_subprocess_that_ends_or_is_cancelled_costs_only_its_file(sign, cause):
    process = await waiting_process()
    process.send_signal(signal.SIGSTOP)
    parsing = asyncio.create_task(isolation.parse_isolated(CSV, SOURCE))
    await asyncio.sleep(0)
    if sign:
        process.send_signal(sign)
        process.send_signal(signal.SIGCONT)
        assert cause in (await parsing).detail
    else:
        parsing.cancel()
        await asyncio.wait([parsing])
    assert process.poll() is not None and await waiting_process() is not process
