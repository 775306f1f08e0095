"""What the tests in real Chromium share. Their fixtures are in conftest.py."""

import shutil

import pytest
from playwright.sync_api import expect

from tests.marks import slow_but_the_first

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
OFFLINE = [
    "--disable-background-networking",
    "--no-proxy-server",
    "--host-resolver-rules=MAP intranet.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
LEAN = [
    *("--disable-gpu", "--disable-software-rasterizer", "--in-process-gpu"),
    # Each window would load the address bar's pop-ups and a spare renderer, which cost more than most tests do.
    # Chromium reads only the last such flag, so this one repeats those of Playwright's that the tests rely on.
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,SpareRendererForSitePerProcess,RenderDocument,"
    "HttpsUpgrades,HttpsFirstBalancedModeAutoEnable,PaintHolding,DestroyProfileOnBrowserClose,AimEnabled,"
    "AvoidUnnecessaryBeforeUnloadCheckSync,MediaRouter,OptimizationHints,NetworkTimeServiceQuerying",
]
SIZES = {"desktop": {"width": 1280, "height": 800}, "phone": {"width": 360, "height": 740}}

both_sizes = pytest.mark.parametrize("page", slow_but_the_first(SIZES), indirect=True)
expect.set_options(timeout=60_000)


def assert_fits(page):
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()
