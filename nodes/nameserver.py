"""Pyro5's own name server, behind the cluster's TLS. It answers no broadcasts."""

import socket
import tempfile
import threading
from pathlib import Path

from Pyro5.nameserver import NameServer
from Pyro5.serializers import MsgpackSerializer

from nodes.runtime.data_dir import claim
from nodes.runtime.process import ListenAddress, Ready, listen
from rmi.discovery import NAMESERVER_NAME, Cluster
from rmi.keys import host_certificate


def run(cluster: Cluster, place: ListenAddress, ready: Ready) -> None:
    claim(cluster, "nameserver")
    hosts = [socket.gethostname(), place.host or "localhost"]
    with tempfile.NamedTemporaryFile() as certificate:
        certificate.write(host_certificate(cluster.key, hosts))
        certificate.flush()
        listener, address = listen(cluster, place, Path(certificate.name))
    # Listings carry frozensets, which Pyro's msgpack serializer does not know.
    MsgpackSerializer.register_type_replacement(frozenset, set)
    names = NameServer()
    names.register(NAMESERVER_NAME, f"PYRO:{NAMESERVER_NAME}@{address}")
    listener.serve(NAMESERVER_NAME, names)
    cluster.publish("nameserver", address)
    ready(address)
    threading.Event().wait()
