"""The data folder: its format version, its key, and the locks that keep two processes off one part of it."""

import contextlib
import fcntl
import os
from collections.abc import Iterator
from pathlib import Path

from rmi.discovery import Cluster
from rmi.errors import CannotStart
from rmi.files import write_atomically

FORMAT = 1
_MAY_PRECEDE = frozenset({"googol.toml", "cluster.pem"})


def prepare(cluster: Cluster) -> None:
    """Makes the folder and the key on first use. A folder of a newer format is refused untouched."""
    os.umask(0o077)
    data = cluster.data
    try:
        data.mkdir(parents=True, exist_ok=True)
        marker = data / "format"
        if marker.exists():
            _check_format(marker)
        else:
            # A folder with other things in it is not ours to lock down. Our files in it are private all the same.
            if {entry.name for entry in data.iterdir()} <= _MAY_PRECEDE:
                data.chmod(0o700)
            # Nodes that start together take turns, since they would share one draft file.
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


def _check_format(marker: Path) -> None:
    text = marker.read_text(errors="replace").strip()
    if not text.isdecimal():
        raise CannotStart(f"{marker} holds no format version, so this is not a Googol data folder. Use --data.")
    if int(text) > FORMAT:
        raise CannotStart(
            f"{marker.parent} was written by a newer Googol (format {text}; this one reads {FORMAT}). Upgrade Googol."
        )
