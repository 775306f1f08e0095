"""Prints a new cluster key, or with `KEY_FILE HOST...` a certificate for those hosts.

`rmi.keys` runs this as a process of its own, since a node that imported `cryptography` would keep its memory.
"""

import contextlib
import datetime
import ipaddress
import secrets
import sys
from collections.abc import Iterable
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

_LOCAL_NAMES = ("localhost", "127.0.0.1", "::1")


def _new_key() -> bytes:
    key = ec.generate_private_key(ec.SECP256R1())
    name = _name(f"Googol cluster {secrets.token_hex(6)}")
    private = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    return _certificate(key, name, name, _LOCAL_NAMES) + private


def _for_hosts(key_file: Path, hosts: Iterable[str]) -> bytes:
    pem = key_file.read_bytes()
    key = serialization.load_pem_private_key(pem, None)
    assert isinstance(key, ec.EllipticCurvePrivateKey), f"`googol key` did not write {key_file}."
    issuer = x509.load_pem_x509_certificate(pem).subject
    return _certificate(key, _name("Googol node"), issuer, {*_LOCAL_NAMES, *hosts})


def _name(text: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, text)])


def _certificate(key: ec.EllipticCurvePrivateKey, subject: x509.Name, issuer: x509.Name, hosts: Iterable[str]) -> bytes:
    names: list[x509.GeneralName] = []
    for host in hosts:
        try:
            names.append(x509.IPAddress(ipaddress.ip_address(host)))
        except ValueError:
            with contextlib.suppress(ValueError):
                names.append(x509.DNSName(host))
    is_root = subject == issuer
    usage = x509.KeyUsage(True, False, False, False, False, is_root, False, False, False)
    certificate = (
        x509.CertificateBuilder()
        .subject_name(subject)
        .issuer_name(issuer)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        # Valid at any time: a wrong clock or an expiry must never split a cluster.
        .not_valid_before(datetime.datetime(2000, 1, 1))
        .not_valid_after(datetime.datetime(9999, 12, 31))
        .add_extension(x509.BasicConstraints(ca=is_root, path_length=None), critical=True)
        .add_extension(usage, critical=True)
        .add_extension(x509.SubjectAlternativeName(names), critical=False)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(key.public_key()), critical=False)
        .sign(key, hashes.SHA256())
    )
    return certificate.public_bytes(serialization.Encoding.PEM)


if __name__ == "__main__":
    sys.stdout.buffer.write(_for_hosts(Path(sys.argv[1]), sys.argv[2:]) if sys.argv[1:] else _new_key())
