"""A barrel's folder: which partition it is for, and where its index and any damaged one are."""

import hashlib
import secrets
import shutil

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from rmi.discovery import Cluster
from rmi.errors import CannotStart, StorageFailed
from rmi.files import write_atomically


class Identity(Struct, frozen=True):
    """Stored as barrel.json."""

    identity: str
    owner: str
    """Names the cluster where several share an engine. Made from its key, and kept if the key changes."""
    partition: int
    partitions: int | None = None


class BarrelFolder:
    def __init__(self, cluster: Cluster, name: str, partition: int | None) -> None:
        """With no `partition`, it is the one that the folder already has, or else 0."""
        self._path = cluster.data / "barrels" / name
        self.index = self._path / "index"
        self.incoming = self._path / "copy"
        """Where a peer's files are copied to."""
        shutil.rmtree(self.incoming, ignore_errors=True)
        try:
            self.identity = msgspec.json.decode((self._path / "barrel.json").read_bytes(), type=Identity)
        except (FileNotFoundError, msgspec.DecodeError):
            self.set_index_aside()
            owner = hashlib.sha256(cluster.key.read_bytes()).hexdigest()[:8]
            self.identity = Identity(secrets.token_hex(8), owner, partition or 0)
        if partition not in (None, self.identity.partition):
            raise CannotStart(
                f"{self._path} is for partition {self.identity.partition}, not {partition}. "
                "Give this barrel another --name."
            )

    def create(self, partitions: int) -> None:
        """Does nothing where the folder exists."""
        try:
            self.index.mkdir(parents=True, exist_ok=True)
            if self.identity.partitions is None:
                identity = replace(self.identity, partitions=partitions)
                write_atomically(self._path / "barrel.json", msgspec.json.encode(identity))
                self.identity = identity
        except OSError as error:
            raise StorageFailed(f"Cannot write to {self._path}: {error.strerror}.") from error

    def set_index_aside(self) -> None:
        if self.index.exists():
            self.delete_damaged()
            self.index.rename(self._path / "damaged")

    def delete_damaged(self) -> None:
        shutil.rmtree(self._path / "damaged", ignore_errors=True)

    def use_incoming(self) -> None:
        shutil.rmtree(self.index)
        self.incoming.rename(self.index)
