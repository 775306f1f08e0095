"""Makes docs/images/web.png again, from a running Googol that has crawled Python's manual. Needs `chromium`.

python scripts/web_screenshot.py http://127.0.0.1:8080
"""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

IMAGE = Path(__file__).parent.parent / "docs" / "images" / "web.png"


def main(base_url: str) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1000, "height": 680}, device_scale_factor=1.5)
        page.goto(f"{base_url.rstrip('/')}/?words=asyncio+queue")
        page.locator(".results").wait_for()
        page.screenshot(path=IMAGE)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
