"""Finds the machine's Chrome or Chromium, and starts it with no network. It runs in downloaders and site tools."""

import os
import shutil
from pathlib import Path
from typing import TYPE_CHECKING

from rmi.errors import InvalidRequest
from rmi.limits import rendering as limits
from rmi.settings import data_folder, setting

if TYPE_CHECKING:
    from playwright.async_api import Browser, Playwright

_NAMES = (
    *("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome"),
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
)
_FLAGS = (
    # No name and no IP address resolves, so whatever is not handed to the fetcher goes nowhere: WebSockets,
    # WebTransport, prefetching, shared workers, and the browser's own calls home.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    # WebRTC sends UDP without the resolver. The flag has one name in Chrome and another in its headless shell.
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-gpu",
    "--blink-settings=imagesEnabled=false",
    "--disable-remote-fonts",
    f"--js-flags=--max-old-space-size={limits.RENDER_MEMORY_BYTES // 2**20}",
)
_INSTALL_BROWSER = "playwright install --with-deps chromium"
_ADVICE = (
    "Name a browser in GOOGOL_BROWSER, or install one for the extra googol[render] with: "
    f"pip install playwright && {_INSTALL_BROWSER}"
)


class NoBrowser(Exception):
    """Its text is the rest of a sentence, with what to do about it."""


async def start_playwright(installed: str | None) -> "Playwright":
    """`installed` is what `installed_browser` found."""
    try:
        from playwright.async_api import async_playwright
    except ImportError:
        also = "" if installed else f" && {_INSTALL_BROWSER}"
        raise NoBrowser(f"the extra googol[render] is not installed. To add it: pip install playwright{also}") from None
    return await async_playwright().start()


async def launch(playwright: "Playwright", installed: str | None) -> "Browser":
    from playwright.async_api import Error

    path = installed or shutil.which(playwright.chromium.executable_path)
    if path is None:
        raise NoBrowser(f"no Chrome or Chromium was found. {_ADVICE}")
    try:
        return await playwright.chromium.launch(
            executable_path=path,
            args=_FLAGS,
            ignore_default_args=["--disable-popup-blocking"],
            # Chromium refuses to run as root with its sandbox.
            chromium_sandbox=os.geteuid() != 0,
            handle_sigint=False,
            timeout=limits.BROWSER_SECONDS * 1000,
        )
    except Error as error:
        if "sandboxing failed" in error.message or "No usable sandbox" in error.message:
            advice = "Allow user namespaces, or install the package chromium-sandbox."
            raise NoBrowser(f"{path} cannot start its sandbox here. {advice}") from None
        raise NoBrowser(f"{path} did not start as a browser. {_ADVICE}") from None


def installed_browser(data: Path | None) -> str | None:
    """The browser that the settings name, or else the first that has a usual name."""
    try:
        named = setting(data_folder(data), "browser")
    except InvalidRequest as error:
        raise NoBrowser(f"the browser's setting cannot be read: {error}") from None
    if named and not shutil.which(os.path.expanduser(named)):
        raise NoBrowser(f"GOOGOL_BROWSER names {named}, which is not a program. {_ADVICE}")
    return next(filter(None, map(shutil.which, [os.path.expanduser(named)] if named else _NAMES)), None)
