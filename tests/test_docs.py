"""The manual says what the product does."""

import os
import re
import shlex
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from scripts import limits_page
from tests.processes import ROOT, environment, free_port, googol, until
from tests.site import html


def readme_commands():
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    lines = [line.partition("  #")[0].strip() for block in blocks for line in block.splitlines()]
    # The set-up that precedes the first command has been done by whoever runs this test.
    return [re.sub(r"^python3 -m venv .* --no-dev ", "", line) for line in lines if not line.endswith("pytest")]


@pytest.mark.slow
def test_the_readmes_commands_work_on_a_local_site(tmp_path, serve):
    docs = serve(
        {
            "/3/": html("Manual", "asyncio", ["library/asyncio.html"]),
            "/3/library/asyncio.html": html("asyncio", "An asyncio queue", ["../"]),
        }
    )
    blog = serve({"/": html("Blog")})
    (tmp_path / "urls.txt").write_text(docs.url("/3/"))
    (tmp_path / "my-html-folder").mkdir()
    (tmp_path / "my-html-folder/note.html").write_text(html("Note", "offline"))
    stand_ins = {"docs.python.org": docs.origin, "blog.example.org": blog.origin, "8000": str(free_port())}
    data = tmp_path / "data"
    env = environment(GOOGOL_DATA=data, GOOGOL_PORT=0, PATH=f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    printed = {}

    def background(stack, words):
        process = stack.enter_context(subprocess.Popen(words, cwd=tmp_path, env=env, stdout=subprocess.PIPE))
        stack.callback(process.send_signal, signal.SIGTERM)
        return process

    with ExitStack() as servers, ExitStack() as cluster:
        for line in readme_commands():
            words = shlex.split(re.sub("|".join(map(re.escape, stand_ins)), lambda m: stand_ins[m[0]], line))
            if words[-1] == "&":
                background(servers, words[:-1])
            elif words[1] == "up":
                cluster.close()
                assert b"http://127.0.0.1" in background(cluster, words).stdout.readline()
                assert googol("enqueue", words[-1], "--wait", "--data", data).returncode == 0
            else:
                run = subprocess.run(words, cwd=tmp_path, env=env, capture_output=True, text=True, timeout=60)
                assert run.returncode in (0, 1) and run.stdout + run.stderr, (line, run.stderr)
                assert "Traceback" not in run.stderr, (line, run.stderr)
                printed[words[1]] = run.stdout
        assert "note.html" in until(lambda: googol("search", "offline", "--data", data).stdout)
    for command in ("search", "links", "sitemap"):
        assert docs.url("/3/library/asyncio.html") in printed[command]
    assert printed["backlinks"].split() == printed["grep"].split() == [docs.url("/3/")]
    assert "links to it" in printed["why"] and blog.origin in printed["status"]


def test_the_limits_page_is_that_of_the_code():
    assert limits_page.PAGE.read_text() == limits_page.page(), "run python scripts/limits_page.py"


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
def test_links_between_pages_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(), flags=re.DOTALL)
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
