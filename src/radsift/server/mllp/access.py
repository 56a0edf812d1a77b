"""Who may connect. MLLP has no sign-in, so a sender is known by its address, or by its certificate."""

import ssl
from collections.abc import Sequence
from dataclasses import dataclass
from ipaddress import IPv4Network, IPv6Network, ip_address, ip_network
from pathlib import Path

from radsift.core.errors import InputError


@dataclass(frozen=True)
class Access:
    """With no `senders`, the address is the loopback, and all of this machine's programs are allowed."""

    address: tuple[str, int]
    senders: tuple[IPv4Network | IPv6Network, ...] = ()
    tls: ssl.SSLContext | None = None

    def allows(self, sender: str) -> bool:
        address = ip_address(sender)
        return any(address in network for network in self.senders) if self.senders else address.is_loopback


def make_access(
    address: tuple[str, int],
    allowed: Sequence[str],
    certificate: Path | None,
    key: Path | None,
    ca: Path | None,
) -> Access:
    host = "127.0.0.1" if address[0] == "localhost" else address[0]
    try:
        is_loopback = ip_address(host).is_loopback
    except ValueError:
        raise InputError(f"--mllp-host takes an IP address of this machine, and {host!r} is none.") from None
    try:
        senders = tuple(ip_network(part.strip()) for each in allowed for part in each.split(","))
    except ValueError as error:
        raise InputError(
            f"--mllp-allow takes IP addresses, or networks such as 10.1.2.0/24: {error}."
        ) from None
    if not (is_loopback or senders):
        raise InputError(
            f"MLLP has no sign-in, so anyone who can reach {host} could add or cancel reports. "
            "Name the allowed senders with --mllp-allow."
        )
    if (key or ca) and not certificate:
        raise InputError("--mllp-key and --mllp-ca need --mllp-cert.")
    return Access((host, address[1]), senders, _tls(certificate, key, ca) if certificate else None)


def _tls(certificate: Path, key: Path | None, ca: Path | None) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        # Without a password of any kind, OpenSSL would wait for one on the terminal.
        context.load_cert_chain(certificate, key, password="")
    except OSError as error:
        raise InputError(
            f"--mllp-cert and --mllp-key must be a certificate and its key, in PEM and without a password "
            f"({error.strerror})."
        ) from None
    if ca:
        context.verify_mode = ssl.CERT_REQUIRED
        try:
            context.load_verify_locations(ca)
        except OSError as error:
            raise InputError(f"--mllp-ca must be certificates in PEM ({error.strerror}).") from None
    return context
