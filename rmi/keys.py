"""Makes the cluster key: one self-signed certificate with its private key. Whoever has the file is a member.

Run by `googol key`, by the first node that starts on a data folder, and by the name server.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from rmi.errors import CannotStart
from rmi.files import sync


def write_key(path: Path) -> None:
    """Raises FileExistsError rather than replace a key. Nodes that start together see a whole file or none."""
    with tempfile.NamedTemporaryFile(dir=path.parent) as draft:
        draft.write(_run_certificates())
        draft.flush()
        sync(draft.fileno())
        os.link(draft.name, path)


def host_certificate(key_file: Path, hosts: Iterable[str]) -> bytes:
    """A certificate for the same key that names hosts, which stock Pyro5 tools check and Googol does not."""
    return _run_certificates(str(key_file), *hosts)


def _run_certificates(*arguments: str) -> bytes:
    run = subprocess.run([sys.executable, "-P", "-m", "rmi.certificates", *arguments], capture_output=True, check=False)
    if run.returncode:
        cause = run.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise CannotStart(f"Cannot make a certificate: {cause or f'its process ended with status {run.returncode}'}")
    return run.stdout
