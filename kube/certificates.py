"""Creates self-signed certificates. A peer verifies one by trusting that same certificate."""

import ipaddress
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import NamedTuple


class TlsIdentity(NamedTuple):
    """A certificate and its private key, both in PEM format."""

    certificate: bytes
    key: bytes


def self_signed(
    name: str, more_addresses: Iterable[str] = (), more_names: Iterable[str] = ()
) -> TlsIdentity:
    """Create a certificate for a loopback server or a client, valid for ten years."""
    # The library takes 8 MB, and a manager needs it at most once.
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec
    from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

    key = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, name)])
    addresses = map(ipaddress.ip_address, ("127.0.0.1", *more_addresses))
    hosts = [*map(x509.DNSName, ("localhost", *more_names)), *map(x509.IPAddress, addresses)]
    purposes = [ExtendedKeyUsageOID.SERVER_AUTH, ExtendedKeyUsageOID.CLIENT_AUTH]
    now = datetime.now(UTC)
    certificate = (
        x509.CertificateBuilder(subject, subject, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - timedelta(hours=1))
        .not_valid_after(now + timedelta(days=3650))
        .add_extension(x509.SubjectAlternativeName(hosts), critical=False)
        .add_extension(x509.ExtendedKeyUsage(purposes), critical=False)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    return TlsIdentity(
        certificate.public_bytes(pem),
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()),
    )
