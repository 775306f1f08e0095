"""Calls that wait on the event loop, against a real gateway."""

import asyncio
import os
import signal
import subprocess
from contextlib import contextmanager

import pytest

from rmi.async_client import AsyncClient
from rmi.documents import Document
from rmi.errors import GatewayUnavailable, NotFound
from rmi.pages import StoredPage
from tests.processes import until

pytestmark = pytest.mark.own_cluster


@pytest.fixture
async def call(up):
    """With one open connection, so that the next call takes no thread."""
    pool = up.cluster.gateway_pool(30)
    client = AsyncClient(pool, 1)

    def call(remote, *arguments, **keywords):
        return client.call(remote.__name__, arguments, keywords)

    call.pool = pool
    await call(up.gateway.status)
    return call


@contextmanager
def frozen_gateway(up):
    pid = up.gateway.status().gateway.pid
    os.kill(pid, signal.SIGSTOP)
    try:
        # The signal takes a moment to stop every thread.
        until(lambda: subprocess.check_output(["ps", "-o", "stat=", "-p", str(pid)]).strip().startswith(b"T"))
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


async def test_small_and_large_calls_answers_and_errors_share_a_connection(up, call):
    pages = [StoredPage(f"http://a.test/{'long' * 100}{number}", Document("A", "text")) for number in range(500)]
    (crawl,) = await call(up.gateway.import_pages, pages)
    with pytest.raises(NotFound):
        await call(up.gateway.crawl, "999")
    assert await call(up.gateway.crawl_urls, str(crawl)) == [page.url for page in pages]
    assert await call(up.gateway.import_pages, pages, replace=False) == []


async def test_the_answer_of_a_cancelled_call_reaches_no_other(up, call):
    with frozen_gateway(up):
        left = asyncio.create_task(call(up.gateway.why, "http://b.test/first"))
        await asyncio.sleep(0)
        left.cancel()
        await asyncio.wait([left])
    assert (await call(up.gateway.why, "http://b.test/second")).url == "http://b.test/second"


async def test_a_silent_gateway_is_given_up_on(up, call, monkeypatch):
    with monkeypatch.context() as hurried, frozen_gateway(up), pytest.raises(GatewayUnavailable, match="in time"):
        hurried.setattr(call.pool, "seconds", 0.05)
        await call(up.gateway.status)
    assert (await call(up.gateway.status)).gateway.pid


async def test_the_first_call_after_a_restart_is_answered(up, call):
    old = up.gateway.status().gateway.pid
    os.kill(old, signal.SIGKILL)
    until(lambda: up.gateway.status().gateway.pid != old)
    assert (await call(up.gateway.status)).gateway.pid != old
