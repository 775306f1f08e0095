"""Service discovery, in every process. The flags or the data folder name the name server, which knows the nodes."""

import logging
import socket
import ssl
import threading
import time
from pathlib import Path
from typing import NoReturn
from urllib.parse import urlsplit

from rmi.backoff import Backoff
from rmi.errors import GatewayUnavailable, GoogolError, InvalidRequest, Unavailable
from rmi.limits import cluster as limits
from rmi.pool import ConnectionPool
from rmi.settings import data_folder, setting
from rmi.transport import tls_context

NAMESERVER_NAME = "Pyro.NameServer"
NAMESERVER_PORT = 9090
GATEWAY_NAME = "googol.gateway"

log = logging.getLogger(__name__)


class Cluster:
    """Where a cluster is, and its key. What is not given comes from the environment, then from the data folder."""

    def __init__(self, data: Path | None = None, nameserver: str | None = None, key: Path | None = None) -> None:
        self.data = data_folder(data)
        nameserver = nameserver or setting(self.data, "nameserver")
        self.nameserver = _checked_address(nameserver) if nameserver else None
        """None for the cluster that runs from the data folder."""
        named_key = key or setting(self.data, "key")
        self.own_key = named_key is None
        self.key = Path(named_key or self.data / "cluster.pem").expanduser().absolute()
        self._context: ssl.SSLContext | None = None
        self._names = ConnectionPool(
            NAMESERVER_NAME, self._nameserver_address, self.context, self._no_nameserver, limits.CONNECT_SECONDS
        )

    def context(self) -> ssl.SSLContext:
        """The TLS context for outgoing connections."""
        if self._context is None:
            if self.own_key and self.nameserver and not self.key.exists():
                raise InvalidRequest(f"The cluster at {self.nameserver} needs its key. Give the file with --key.")
            self._context = tls_context(self.key, server=False)
        return self._context

    def gateway_pool(self, seconds: float) -> ConnectionPool:
        return ConnectionPool(GATEWAY_NAME, self._gateway_address, self.context, self._no_gateway, seconds)

    def announce(self, name: str, address: str) -> None:
        """Keeps a name registered for as long as the process lives, whenever the name server starts or returns."""
        threading.Thread(target=self._keep_registered, args=(name, address), name="announce", daemon=True).start()

    def publish(self, role: str, address: str) -> None:
        """Writes the name server's or the gateway's address to the data folder, for this machine's clients."""
        draft = self.data / f"{role}.address.new"
        draft.write_text(address)
        draft.replace(self.data / f"{role}.address")

    def facing_host(self) -> str:
        """This machine's address on the way to the name server. No packet is sent."""
        if self.nameserver is None:
            return "127.0.0.1"
        place = urlsplit(f"//{self.nameserver}")
        try:
            family, kind, _, _, target = socket.getaddrinfo(place.hostname, place.port, type=socket.SOCK_DGRAM)[0]
            with socket.socket(family, kind) as probe:
                probe.connect(target)
                return str(probe.getsockname()[0])
        except OSError as error:
            raise Unavailable(f"There is no route to the name server {self.nameserver}: {error.strerror}.") from error

    def _published(self, role: str) -> str | None:
        try:
            return (self.data / f"{role}.address").read_text()
        except (FileNotFoundError, NotADirectoryError):
            return None

    def _nameserver_address(self) -> str:
        address = self.nameserver or self._published("nameserver")
        if address is None:
            raise self._no_nameserver("", "")
        return address

    def _gateway_address(self) -> str:
        try:
            uri = self._names("lookup", GATEWAY_NAME)
        except Unavailable:
            if self.nameserver is None and (address := self._published("gateway")):
                return address
            raise
        if uri is None and (self.nameserver or not self._published("gateway")):
            raise GatewayUnavailable("The name server knows no gateway yet. Start one with: googol node gateway")
        return str(uri.location if uri else self._published("gateway"))

    def _no_nameserver(self, address: str, cause: str) -> Unavailable:
        if self.nameserver:
            return GatewayUnavailable(f"Cannot reach the name server at {address}: {cause}. Is the cluster running?")
        return GatewayUnavailable(f"No cluster is running from {self.data}. Start one there with: googol up")

    def _no_gateway(self, address: str, cause: str) -> Unavailable:
        try:
            self._names("ping")
        except Unavailable as error:
            return error
        return GatewayUnavailable(f"Cannot reach the gateway at {address}: {cause}. It may be restarting.")

    def _keep_registered(self, name: str, address: str) -> NoReturn:
        backoff = Backoff()
        while True:
            try:
                self._names("register", name, f"PYRO:{name}@{address}")
            except GoogolError as error:
                log.debug("not registered: %s", error)
                time.sleep(backoff.next())
            else:
                backoff.reset()
                time.sleep(limits.RECONNECT_SECONDS)


def address_of(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def _checked_address(typed: str) -> str:
    try:
        place = urlsplit(f"//{typed.strip()}")
        if place.hostname and not place.path and place.username is None and " " not in place.hostname:
            return address_of(place.hostname, place.port or NAMESERVER_PORT)
    except ValueError:
        pass
    raise InvalidRequest(f"{typed!r} is not a name server's address. Write it as HOST:PORT.")
