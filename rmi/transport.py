"""Pyro5 over mutual TLS with msgpack, in every process. The only module that uses Pyro's private interfaces.

- Pyro keeps one TLS context for the process and trusts the system's authorities in it. Ours trust only a cluster's key.
- Pyro lets the client choose the serializer. All but msgpack are replaced with ones that refuse to decode.
- Pyro does the TLS handshake in its accept loop, where one silent client blocks all others. `Listener` accepts in its
  place, and passes Pyro only authenticated connections.
- Pyro reads each request from the socket in three pieces. `Listener` gives it a buffer to read from.
- A Pyro proxy blocks until the reply and closes on a timeout. `Connection` sends and receives Pyro's messages in
  separate steps, so that an event loop can wait for the reply, and a caller can extend the timeout.
"""

import contextlib
import contextvars
import selectors
import socket
import ssl
import threading
import time
from collections.abc import Callable
from functools import partial
from io import BufferedReader
from pathlib import Path
from typing import Any

from Pyro5 import client, config, errors, protocol, serializers, socketutil

from rmi.errors import CannotStart, Forbidden, InvalidRequest
from rmi.limits import cluster as limits

_MSGPACK = serializers.serializers["msgpack"]
_HEADER_BYTES = protocol._header_size
_TLS_RECORD_BYTES = 16_384
_client_context: contextvars.ContextVar[ssl.SSLContext] = contextvars.ContextVar("client_context")
_served = threading.local()
"""The connection that the current thread serves."""


class _Refusing:
    def __init__(self, refused: Any) -> None:
        self.serializer_id = refused.serializer_id
        self.dumps = refused.dumps

    def loads(self, data: bytes) -> None:
        raise errors.SerializeError("Googol speaks msgpack only: set PYRO_SERIALIZER=msgpack")

    loadsCall = loads


config.SSL = True
config.SERIALIZER = "msgpack"
config.SOCK_NODELAY = True
config.MAX_RETRIES = 0
config.MAX_MESSAGE_SIZE = limits.MESSAGE_BYTES
config.ITER_STREAMING = False
socketutil.get_ssl_context = lambda **_: _client_context.get()
for _name, _serializer in serializers.serializers.items():
    if _name != "msgpack":
        serializers.serializers_by_id[_serializer.serializer_id] = _Refusing(_serializer)


class Unreachable(Exception):
    """A node did not answer. The message is the cause, in a few words."""

    def __init__(self, error: Exception) -> None:
        below = error.__cause__
        self.timed_out = isinstance(error, errors.TimeoutError | TimeoutError) or isinstance(below, TimeoutError)
        if self.timed_out:
            cause = "no answer in time"
        elif isinstance(below, OSError) and below.strerror:
            cause = below.strerror.lower()
        elif isinstance(error, errors.ConnectionClosedError | OSError):
            cause = "the connection was lost"
        else:
            cause = str(error).split(": ")[-1]
        super().__init__(cause)


def tls_context(key: Path, *, server: bool, certificate: Path | None = None) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER if server else ssl.PROTOCOL_TLS_CLIENT)
    context.minimum_version = ssl.TLSVersion.TLSv1_3
    # Only members can present this certificate, so the name of their host adds nothing.
    context.check_hostname = False
    context.verify_mode = ssl.CERT_REQUIRED
    if server:
        context.num_tickets = 0
    try:
        context.load_verify_locations(key)
        context.load_cert_chain(certificate or key, key)
    except ssl.SSLError as error:
        raise InvalidRequest(f"{key} is not a cluster key. Copy the cluster's own key file here.") from error
    except OSError as error:
        raise InvalidRequest(f"Cannot read the cluster key {key}: {error.strerror}.") from error
    return context


class Connection:
    """One connection to a Pyro object, for one call at a time. Drop it after any Unreachable."""

    def __init__(self, name: str, address: str, context: ssl.SSLContext, seconds: float) -> None:
        self._proxy = client.Proxy(f"PYRO:{name}@{address}")
        self._proxy._pyroTimeout = min(seconds, limits.CONNECT_SECONDS)
        _client_context.set(context)
        try:
            self._proxy._pyroBind()
        except errors.PyroError as error:
            if isinstance(error.__cause__, ssl.SSLCertVerificationError):
                raise Forbidden(f"The node at {address} has another cluster's key. Use its key file.") from error
            raise Unreachable(error) from error
        self._seconds = seconds
        self._name = name
        self._socket: ssl.SSLSocket = self._proxy._pyroConnection.sock
        self._header: Any = None
        self._received = bytearray()

    def call(self, method: str, *arguments: object, alive: Callable[[], bool] | None = None) -> Any:
        """Blocks until the reply. The timeout is extended for as long as `alive` is true, up to SLOW_QUERY_SECONDS."""
        began = time.monotonic()
        self.send(method, arguments, self._seconds)
        while True:
            try:
                if self.receive():
                    return self.result()
            except Unreachable as error:
                if not (error.timed_out and alive and alive() and time.monotonic() - began < limits.SLOW_QUERY_SECONDS):
                    raise
                self._socket.settimeout(limits.HEARTBEAT_SECONDS / 2)

    def fileno(self) -> int:
        return self._socket.fileno()

    def send(self, method: str, arguments: tuple[object, ...], timeout: float) -> None:
        """Sends a request. `timeout` also applies to each `receive` of its reply, and with 0 neither blocks."""
        call = _MSGPACK.dumpsCall(self._name, method, arguments, {})
        try:
            if self._socket.gettimeout() != timeout:
                self._socket.settimeout(timeout)
            self._socket.sendall(protocol.SendingMessage(protocol.MSG_INVOKE, 0, 0, _MSGPACK.serializer_id, call).data)
        except (OSError, errors.CommunicationError) as error:
            raise Unreachable(error) from error

    def receive(self) -> bool:
        """Reads one TLS record of the reply, and returns whether the reply is now complete."""
        try:
            # Bytes of a record that stayed in the TLS buffer would not make the socket readable again.
            if not (record := self._socket.recv(_TLS_RECORD_BYTES)):
                raise errors.ConnectionClosedError
            self._received += record
            if self._header is None and len(self._received) >= _HEADER_BYTES:
                self._header = protocol.ReceivingMessage(self._received[:_HEADER_BYTES])
                del self._received[:_HEADER_BYTES]
        except ssl.SSLWantReadError:
            return False
        except (OSError, errors.CommunicationError) as error:
            raise Unreachable(error) from error
        header = self._header
        return header is not None and len(self._received) >= header.annotations_size + header.data_size

    def result(self) -> Any:
        """Decodes a complete reply. None stands for a name that the name server does not have."""
        message, self._header = self._header, None
        message.add_payload(self._received)
        self._received = bytearray()
        reply = _MSGPACK.loads(message.data)
        if not message.flags & protocol.FLAGS_EXCEPTION:
            return reply
        if isinstance(reply, errors.NamingError):
            return None
        raise Unreachable(reply) if isinstance(reply, errors.CommunicationError) else reply


def _read_exactly(received: BufferedReader, size: int) -> bytes:
    if len(data := received.read(size)) < size:
        raise errors.ConnectionClosedError("the connection was lost")
    return data


def on_disconnect(callback: Callable[[], None]) -> None:
    """In a remote method: runs the callback when the caller's connection closes. It replaces any earlier one."""
    _served.on_disconnect = callback


def caller_address() -> str:
    """In a remote method: the IP address of the caller. Elsewhere, the empty string."""
    return getattr(_served, "address", "")


class Listener:
    """Serves one Pyro object to members, with a thread for each of their connections."""

    def __init__(self, host: str, port: int, context: ssl.SSLContext) -> None:
        self._context = context
        try:
            family = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0][0]
            self._socket = socket.create_server((host, port), family=family, backlog=1024)
        except OSError as error:
            cause = (error.strerror or str(error)).partition(" (while")[0]
            raise CannotStart(f"Cannot listen on {host}:{port}: {cause}. Choose another --host or --port.") from error
        self._socket.setblocking(False)
        self.port: int = self._socket.getsockname()[1]
        self._selector = selectors.DefaultSelector()
        self._pending: dict[ssl.SSLSocket, float] = {}
        self._members: set[ssl.SSLSocket] = set()

    def serve(self, name: str, remote_object: object) -> None:
        """Returns at once, and serves until the process ends."""
        from Pyro5 import server

        # A daemon that is given a connection does not listen. This one is never used.
        near, self._far = socket.socketpair()
        unused = self._context.wrap_socket(near, server_side=True, do_handshake_on_connect=False)
        self._daemon = server.Daemon(connected_socket=unused)
        self._daemon.validateHandshake = self._check_capacity
        self._daemon.register(remote_object, name)
        self._selector.register(self._socket, selectors.EVENT_READ)
        threading.Thread(target=self._accept_loop, name="listener", daemon=True).start()

    def _accept_loop(self) -> None:
        while True:
            for key, _ in self._selector.select(1.0 if self._pending else None):
                if isinstance(key.fileobj, ssl.SSLSocket):
                    self._handshake(key.fileobj)
                else:
                    self._accept()
            for caller, deadline in list(self._pending.items()):
                if deadline > time.monotonic() and len(self._pending) <= limits.PENDING_CONNECTIONS:
                    break
                self._unregister(caller)
                caller.close()

    def _accept(self) -> None:
        try:
            plain, _ = self._socket.accept()
            plain.setblocking(False)
            plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            caller = self._context.wrap_socket(plain, server_side=True, do_handshake_on_connect=False)
        except OSError:
            return
        self._pending[caller] = time.monotonic() + limits.HANDSHAKE_SECONDS
        self._selector.register(caller, selectors.EVENT_READ)

    def _handshake(self, caller: ssl.SSLSocket) -> None:
        try:
            caller.do_handshake()
        except ssl.SSLWantReadError:
            self._selector.modify(caller, selectors.EVENT_READ)
        except ssl.SSLWantWriteError:
            self._selector.modify(caller, selectors.EVENT_WRITE)
        except OSError:
            self._unregister(caller)
            caller.close()
        else:
            self._unregister(caller)
            threading.Thread(target=self._serve_connection, args=(caller,), daemon=True).start()

    def _unregister(self, caller: ssl.SSLSocket) -> None:
        self._selector.unregister(caller)
        del self._pending[caller]

    def _serve_connection(self, member: ssl.SSLSocket) -> None:
        from Pyro5.svr_threads import ClientConnectionJob

        self._members.add(member)
        try:
            with contextlib.suppress(OSError):
                _served.address = member.getpeername()[0]
            member.settimeout(limits.IDLE_CONNECTION_SECONDS)
            job = ClientConnectionJob(member, None, self._daemon)
            with member.makefile("rb") as received:
                job.csock.recv = partial(_read_exactly, received)
                job()
        finally:
            self._members.discard(member)
            if callback := getattr(_served, "on_disconnect", None):
                callback()

    def _check_capacity(self, connection: object, handshake: object) -> str:
        if len(self._members) > limits.NODE_CONNECTIONS:
            raise errors.CommunicationError("it is busy, try again in a moment")
        return "hello"
