"""Makes docs/images/web.png and widget.png again. Needs `chromium`, and a running Googol that has crawled Python's
manual and has its origin in GOOGOL_ALLOW_ORIGINS.

python scripts/web_screenshot.py [DATA_FOLDER]
"""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

from rmi.discovery import Cluster
from rmi.tokens import sign_in_link

IMAGES = Path(__file__).parent.parent / "docs" / "images"


def main(cluster: Cluster) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1000, "height": 680}, device_scale_factor=1.5)
        page.goto(sign_in_link(cluster))
        web = page.url
        page.goto(f"{web}?words=asyncio+queue")
        page.locator(".results").wait_for()
        page.screenshot(path=IMAGES / "web.png")

        page.locator(".results h2 a").first.click()
        page.wait_for_load_state()
        page.add_script_tag(url=f"{web}widget.js")
        page.keyboard.press("Control+k")
        page.keyboard.type("cancel a task")
        page.locator("googol-search [role=listbox]:not([aria-busy]) mark").first.wait_for()
        page.screenshot(path=IMAGES / "widget.png")


if __name__ == "__main__":
    if len(sys.argv) > 2:
        sys.exit(__doc__)
    main(Cluster(*map(Path, sys.argv[1:])))
