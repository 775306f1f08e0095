"""How the browser is started."""

import pytest

from nodes.crawling.render.launch import NoBrowser, installed_browser, launch, start_playwright


@pytest.mark.parametrize(("user", "sandboxed"), [(0, False), (1000, True)])
async def test_the_sandbox_is_on_unless_root_and_a_failed_start_is_explained(tmp_path, monkeypatch, user, sandboxed):
    program, flags = tmp_path / "browser", tmp_path / "flags"
    program.write_text(f'#!/bin/sh\necho "$@" > {flags}\n')
    program.chmod(0o700)
    monkeypatch.setenv("GOOGOL_BROWSER", str(program))
    monkeypatch.setattr("os.geteuid", lambda: user)
    playwright = await start_playwright(installed := installed_browser(tmp_path))
    try:
        with pytest.raises(NoBrowser, match="browser did not start"):
            await launch(playwright, installed)
    finally:
        await playwright.stop()
    assert ("--no-sandbox" not in flags.read_text().split()) == sandboxed
