"""The indexes of the released data folder of format 1."""

import sqlite3
import tarfile
from contextlib import closing

import msgspec

from tests.processes import ROOT

GUIDE = "http://127.0.0.1:18642/docs/guide"
PARTITIONS = 2


def unpack(target):
    """The index folder of each partition."""
    with tarfile.open(ROOT / "tests" / "formats" / "1.0.0.tar.gz") as archive:
        archive.extractall(target, filter="data")
    barrels = target.glob("barrels/*/barrel.json")
    return {msgspec.json.decode(file.read_bytes())["partition"]: file.parent / "index" for file in barrels}


def stored_rows(folder):
    with closing(sqlite3.connect(folder / "text" / "pages.sqlite")) as store:
        return store.execute("SELECT id, page FROM pages").fetchall()
