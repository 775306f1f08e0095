"""The walk-through "Search your intranet": its files are written and its commands are run, against local sites.

Paths and host names are replaced. The installation is left out, and a script stands in for `systemctl`: it runs the
units' own command lines, and the real nginx.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from configparser import ConfigParser
from pathlib import Path
from urllib.parse import parse_qs

import pytest

from tests.processes import ROOT, environment, free_port
from tests.site import Reply, html, pdf, redirect
from tests.tornado_web.clients import nginx_command, write_certificate

pytestmark = pytest.mark.skipif(
    not all(map(shutil.which, ("nginx", "curl", "systemd-analyze"))), reason="nginx, curl or systemd is not installed"
)
FORM = '<form method="post"><input name="user"><input name="password" type="password"><button>In</button></form>'


def wiki(request):
    if request.path == "/login" and request.command == "POST":
        fields = parse_qs(request.rfile.read(int(request.headers["Content-Length"])).decode())
        if fields == {"user": ["crawler"], "password": ["correct horse"]}:
            return Reply(status=303, headers={"Location": "/", "Set-Cookie": "session=1"})
    if request.path == "/login":
        return html("Sign in", FORM)
    if request.path != "/":
        return Reply(status=404)
    return html("Rota", "Who is on-call") if request.headers["Cookie"] == "session=1" else redirect("/login", 302)


def command_of(unit_file, key):
    """A shell command that does what systemd does for one of a service's `Exec` keys."""
    unit = ConfigParser(interpolation=None)
    unit.read(unit_file)
    service = unit["Service"]
    secrets = f". {service['EnvironmentFile']};" if "EnvironmentFile" in service else ""
    command = service[key].replace("$$", "$").replace("%%", "%")
    return f"(set -a; {secrets} {service['Environment']}; exec {command})"


@pytest.mark.slow
def test_the_walk_through_works(tmp_path, serve):
    handbook = serve(
        {
            "/": html("Handbook", "We run kubernetes.", ["/travel", "/old/menu"]),
            "/travel": html("Travel", "What a day abroad may cost."),
        }
    )
    share = serve({"/shared/": html("Index", "", ["a.pdf"]), "/shared/a.pdf": Reply(pdf(), type="application/pdf")})
    front, units = free_port(), tmp_path / "etc/systemd/system"
    stand_ins = {
        "https://handbook.example.org": handbook.origin,
        "https://files.example.org": share.origin,
        "https://wiki.example.org": serve(default=wiki).origin,
        "https://search.example.org": f"https://localhost:{front}",
        "listen 443": f"listen 127.0.0.1:{front}",
        "8080": str(free_port()),
        "/opt/googol/bin": str(Path(sys.executable).parent),
        "-R googol:": f"-R {os.getuid()}",
    } | {folder: f"{tmp_path}{folder}" for folder in ("/etc/", "/var/")}
    page = (ROOT / "docs/intranet.md").read_text().partition("## 2.")[2]
    page = re.sub("|".join(map(re.escape, stand_ins)), lambda found: stand_ins[found[0]], page)
    for name, content in re.findall(r"(?ms)^`(/[^`]+)`.*?```\w+\n(.*?)```", page):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(content)
    (tmp_path / "var/backups/googol").mkdir(parents=True)
    certificate, _ = write_certificate(tmp_path / "etc/googol")
    verified = subprocess.run(["systemd-analyze", "verify", *units.iterdir()], capture_output=True, text=True)
    assert verified.returncode == 0 and str(units) not in verified.stderr, verified.stderr

    nginx = shlex.join(nginx_command(tmp_path, f"include {tmp_path}/etc/nginx/conf.d/*.conf;"))
    script = f"""
        set -eo pipefail
        trap 'kill $(jobs -p); wait' EXIT
        systemctl() {{ case "$*" in
            "enable --now googol" | "start googol") {command_of(units / "googol.service", "ExecStart")} & service=$! ;;
            "reload googol") {command_of(units / "googol.service", "ExecReload")} ;;
            "stop googol") kill $service; wait $service ;;
            "reload nginx") {nginx} & curl -fs --retry 60 --retry-all-errors https://localhost:{front}/health ;;
            "enable --now googol-backup.timer") ;;
            "start googol-backup.service") {command_of(units / "googol-backup.service", "ExecStart")} ;;
            *) false ;;
        esac; }}
        curl() {{ command curl "$@"; echo; }}
    """ + "".join(re.findall(r"(?s)```sh\n(.*?)```", page))
    run = subprocess.run(
        ["bash", "-c", script], env=environment(CURL_CA_BUNDLE=certificate), capture_output=True, text=True, timeout=150
    )
    assert run.returncode == 0, run.stdout + run.stderr
    lines = run.stdout.splitlines()
    assert sum(" done: " in line for line in lines) == 3 and lines.count("Nothing to change.") == 3
    assert any(line.startswith(handbook.url("/travel\t")) for line in lines) and "It matches --exclude" in run.stdout
    for_guest, for_reader = (json.loads(line)["results"] for line in lines if '"results"' in line)
    assert [result["title"] for result in for_guest + for_reader] == ["Handbook", "Rota"]
    assert "Restored 5 pages" in run.stdout and "healthy · 5 pages" in run.stdout
    assert "correct horse" not in run.stdout + run.stderr
