"""The key that opens the web page."""

from tests.googol_tui.console.driver import console
from tests.tornado_web.clients import client


async def test_a_key_opens_the_browser_signed_in(up, site, monkeypatch):
    opened = []
    monkeypatch.setenv("BROWSER", "true")
    monkeypatch.setattr("webbrowser.open", lambda url: opened.append(url) or True)
    async with console(up.cluster) as user:
        await user.press("f9")
        await user.until(lambda: opened)
    with client(up.web) as browser:
        browser.get(opened[0])
        assert browser.get("/api/v1/status").is_success
