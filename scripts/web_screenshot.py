"""Makes docs/images/web.png again, from a running Googol that has crawled Python's manual. Needs `chromium`.

python scripts/web_screenshot.py [DATA_FOLDER]
"""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

from rmi.discovery import Cluster
from rmi.tokens import sign_in_link

IMAGE = Path(__file__).parent.parent / "docs" / "images" / "web.png"


def main(cluster: Cluster) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1000, "height": 680}, device_scale_factor=1.5)
        page.goto(sign_in_link(cluster))
        page.goto(f"{page.url}?words=asyncio+queue")
        page.locator(".results").wait_for()
        page.screenshot(path=IMAGE)


if __name__ == "__main__":
    if len(sys.argv) > 2:
        sys.exit(__doc__)
    main(Cluster(*map(Path, sys.argv[1:])))
