"""The data folder: its format version, its key, and the locks that keep two processes off one part of it."""

import contextlib
import fcntl
import os
import re
from collections.abc import Iterator
from pathlib import Path

from rmi.discovery import Cluster
from rmi.errors import CannotStart
from rmi.files import write_atomically

FORMAT = 2
MAY_PRECEDE = frozenset({"googol.toml", "cluster.pem"})
"""Files that a user may put into a data folder before its first use."""


def prepare(cluster: Cluster) -> None:
    """Makes the folder and the key on first use. A folder of a newer format is refused untouched."""
    os.umask(0o077)
    data = cluster.data
    try:
        data.mkdir(parents=True, exist_ok=True)
        marker = data / "format"
        if not marker.exists() or check_format(marker.read_text(errors="replace"), data) < FORMAT:
            # A folder with other things in it is not ours to lock down. Our files in it are private all the same.
            if {entry.name for entry in data.iterdir()} <= MAY_PRECEDE:
                data.chmod(0o700)
            # Each node migrates its own files as it opens them. The marker goes first, so that no older release opens
            # a folder that is half migrated. Nodes that start together take turns, as they share one draft file.
            with _locked(data):
                write_atomically(marker, f"{FORMAT}\n".encode())
        if cluster.own_key and cluster.nameserver is None and not cluster.key.exists():
            from rmi.keys import write_key

            with contextlib.suppress(FileExistsError):
                write_key(cluster.key)
    except OSError as error:
        cause = "it is a file" if isinstance(error, FileExistsError) else error.strerror
        raise CannotStart(f"Cannot use {data} as the data folder: {cause}. Choose another with --data.") from error
    cluster.context()


def settings_files(data: Path) -> list[Path]:
    """The files of a data folder that a backup keeps as they are."""
    return sorted(file for file in data.iterdir() if is_settings_file(file.name))


def is_settings_file(name: str) -> bool:
    return name in (*MAY_PRECEDE, "layout.json") or re.fullmatch(r"\w+\.token", name) is not None


def claim(cluster: Cluster, name: str) -> int:
    """Takes the lock of that name, until the process ends or closes the descriptor that is returned."""
    locks = cluster.data / "locks"
    locks.mkdir(exist_ok=True)
    descriptor = os.open(locks / name, os.O_RDWR | os.O_CREAT)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        raise CannotStart(
            f"The data folder {cluster.data} is in use by a running {name}. Stop that, or choose another with --data."
        ) from None
    return descriptor


@contextlib.contextmanager
def _locked(folder: Path) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def check_format(text: str, source: Path) -> int:
    """The format version of a data folder or a backup. Raises CannotStart unless this release can read it."""
    if not text.strip().isdecimal():
        raise CannotStart(f"{source} has no valid format version, so Googol did not write it. Choose another.")
    if int(text) > FORMAT:
        raise CannotStart(
            f"{source} was written by a newer Googol (format {int(text)}; this one reads {FORMAT}). Upgrade Googol."
        )
    return int(text)
