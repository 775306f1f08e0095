"""Starts a barrel process, and passes the gateway's queries to its index."""

from collections.abc import Callable
from typing import Any

from msgspec import Struct

from nodes.barrel.folder import BarrelFolder
from nodes.barrel.replica import Replica
from nodes.runtime.data_dir import claim
from nodes.runtime.process import ListenAddress, Ready, critical_thread, listen
from rmi import tuning
from rmi.contracts import Barrel
from rmi.discovery import Cluster
from rmi.errors import BarrelsUnavailable, CorruptIndex
from rmi.stubs import servant_for


class BarrelOptions(Struct, frozen=True):
    name: str
    partition: int | None = None
    """None: the one that its folder is for, or else 0."""
    opensearch: str | None = None


def run(cluster: Cluster, place: ListenAddress, options: BarrelOptions, ready: Ready) -> None:
    claim(cluster, f"barrel {options.name}")
    tuning.tune(tuning.BARREL)
    listener, address = listen(cluster, place)
    folder = BarrelFolder(cluster, options.name, options.partition)
    replica = Replica(cluster, options.name, address, folder, options.opensearch)
    listener.serve(f"googol.barrel.{options.name}", servant_for(Barrel, _Queries(replica)))
    cluster.announce(f"googol.barrel.{options.name}", address)
    ready(address)
    critical_thread(replica.send_heartbeat)
    replica.run()


class _Queries:
    """Passes each query to whichever index is open now."""

    def __init__(self, replica: Replica) -> None:
        self._replica = replica

    def __getattr__(self, name: str) -> Callable[..., Any]:
        def query(*arguments: object) -> Any:
            index = self._replica.index
            if index is None or not self._replica.serving:
                raise BarrelsUnavailable("The barrel is not ready.")
            try:
                return getattr(index, name)(*arguments)
            except CorruptIndex as error:
                self._replica.damage = error
                raise BarrelsUnavailable(str(error)) from error

        return query
