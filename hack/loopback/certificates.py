"""Throwaway certificate authorities, and server certificates from them."""

import ipaddress
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from grantry.network.urls import is_address

_MAY_SIGN = x509.KeyUsage(False, False, False, False, False, True, True, False, False)


class Authority:
    """`certificate` and `key` are PEM text."""

    def __init__(self, name: str) -> None:
        self._name = x509.Name.from_rfc4514_string(f"CN={name}")
        self._key = rsa.generate_private_key(65537, 2048)
        self.certificate = self._sign(self._name, x509.BasicConstraints(True, None), _MAY_SIGN)
        self.key = self._key.private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        ).decode()

    def issue(self, *hosts: str) -> str:
        """A server's key and certificate, in one text."""
        names = [x509.IPAddress(ipaddress.ip_address(h)) if is_address(h) else x509.DNSName(h) for h in hosts]
        return self.key + self._sign(x509.Name([]), x509.SubjectAlternativeName(names))

    def _sign(self, subject: x509.Name, *extensions: x509.ExtensionType) -> str:
        now, public = datetime.now(UTC), self._key.public_key()
        day = timedelta(days=1)
        builder = x509.CertificateBuilder(
            self._name, subject, public, x509.random_serial_number(), now - day, now + day
        )
        builder = builder.add_extension(x509.SubjectKeyIdentifier.from_public_key(public), critical=False)
        builder = builder.add_extension(
            x509.AuthorityKeyIdentifier.from_issuer_public_key(public), critical=False
        )
        for extension in extensions:
            builder = builder.add_extension(extension, critical=True)
        return builder.sign(self._key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM).decode()
