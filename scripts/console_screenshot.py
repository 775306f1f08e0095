"""Makes docs/images/console.svg: the console, searching a site while a real cluster crawls it.

The picture in the docs shows Python's manual, from Debian's package python3.11-doc:

    python -m http.server 8101 --bind 127.0.0.1 --directory /usr/share/doc/python3.11/html &
    python scripts/console_screenshot.py 127.0.0.1:8101 "asyncio queue"
"""

import asyncio
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import click

from googol_tui.console.app import ConsoleApp
from rmi.discovery import Cluster

_PICTURE = Path(__file__).parent.parent / "docs" / "images" / "console.svg"
_SIZE = (156, 36)
_CRAWLED_SHARE = 0.8
_TIMEOUT_SECONDS = 300


@click.command()
@click.argument("url")
@click.argument("words")
def main(url: str, words: str) -> None:
    with tempfile.TemporaryDirectory() as data:
        command = [sys.executable, "-m", "googol_tui", "up", url, "--headless", "--data", data, "--port", "0"]
        with subprocess.Popen([*command, "--delay", "0.02"], stdout=subprocess.PIPE) as up:
            try:
                if not (up.stdout and up.stdout.readline()):
                    raise click.ClickException("The cluster did not start.")
                picture = asyncio.run(asyncio.wait_for(_screenshot(Cluster(Path(data)), words), _TIMEOUT_SECONDS))
            finally:
                up.terminate()
    _PICTURE.write_text(_self_contained(picture), encoding="utf-8")
    click.echo(f"Wrote {_PICTURE}")


async def _screenshot(cluster: Cluster, words: str) -> str:
    app = ConsoleApp(cluster)
    async with app.run_test(size=_SIZE) as pilot:
        while not _nearly_crawled(app):
            await pilot.pause(0.2)
        app.action_search_for(words)
        await pilot.press("enter")
        await pilot.pause(1)
        while app.query("Footer.-notice"):
            await pilot.pause(0.2)
        return app.export_screenshot(title="googol up", simplify=True)


def _nearly_crawled(app: ConsoleApp) -> bool:
    if not app.status:
        return False
    [crawl] = app.status.crawls
    return crawl.state == "done" or app.status.pages > max(100, _CRAWLED_SHARE * (crawl.visited + crawl.queued))


def _self_contained(svg: str) -> str:
    """Without the web font that Rich asks for, so that showing the picture makes no request."""
    svg = re.sub(r"\s*(@font-face\s*\{.*?\}|<!--.*?-->)", "", svg, flags=re.DOTALL)
    return svg.replace("Fira Code, monospace", "Menlo, Consolas, DejaVu Sans Mono, monospace")


if __name__ == "__main__":
    main()
