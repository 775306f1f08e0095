"""Small pages that JavaScript fills."""

import shutil

import pytest

from tests.site import Reply

needs_chromium = pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not installed")
PROSE = "A sentence that is long enough to be content. " * 6

_ROUTER = """
const route = location.hash.slice(2).split("?")[0] || "home";
fetch(`/app/${route}.txt`).then(async (reply) => show(reply.ok ? await reply.text() : "404 - Not found"));
"""


def shell(code="", head=""):
    """An empty page with a script, in which `show(markup)` fills it."""
    show = "const show = (markup) => { document.getElementById('app').innerHTML = markup; };"
    return f"<!doctype html><head>{head}</head><body><div id=app></div><script>{show}{code}</script>"


def script(code):
    return Reply(code, type="text/javascript")


def text(body, **headers):
    return Reply(body, type="text/plain", headers={name.replace("_", "-"): value for name, value in headers.items()})


def hash_app(**routes):
    """The files of an app at `/app/`, whose route `#/NAME` shows the markup in `/app/NAME.txt`."""
    page = shell(head="<link rel=canonical href=/app/><script defer src=router.js></script>")
    files = {f"/app/{name}.txt": text(markup) for name, markup in routes.items()}
    return {"/app/": page, "/app/router.js": script(_ROUTER), **files}
