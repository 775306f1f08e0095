"""The cluster's condition on the status page, in real Chromium."""

import os
import signal
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

pytestmark = [pytest.mark.own_cluster, pytest.mark.slow]


@contextmanager
def frozen(pid):
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


def test_the_status_is_not_healthy_while_a_node_is_frozen(page, up, http):
    status, level = up.gateway.status(), page.locator("#health")
    page.goto("/status")
    expect(level).to_have_text("healthy")
    with frozen(status.barrels[0].pid), frozen(status.downloaders[0].pid):
        expect(page.locator("#problems p")).to_contain_text(["No downloader is online", "barrel-0-1 is offline"])
        expect(level).to_have_text("degraded")
        assert up.run("status").stdout.startswith("degraded") and up.gateway.status().healthy
        assert "googol_problems 2" in http.get("/metrics").text
    expect(level).to_have_text("healthy")
    with frozen(status.gateway.pid):
        # Sooner than an ordinary call would time out.
        expect(level).to_have_text("offline", timeout=20_000)
    expect(level).to_have_text("healthy")
