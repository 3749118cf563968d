"""The database's passwords and the proxy's authority.

They are made in the cluster, once. A template would make new ones each time that Argo CD renders it.
"""

import secrets
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from grantry.kube.client import SECRETS, Kube
from grantry.store.schema import CLERK_ROLE, GATEWAY_ROLE, PROXY_ROLE

_ROLES = {"controller": "grantry", "gateway": GATEWAY_ROLE, "proxy": PROXY_ROLE, "clerk": CLERK_ROLE}
_SIGNS_CERTIFICATES = x509.KeyUsage(
    digital_signature=True,
    content_commitment=False,
    key_encipherment=False,
    data_encipherment=False,
    key_agreement=False,
    key_cert_sign=True,
    crl_sign=True,
    encipher_only=False,
    decipher_only=False,
)


def passwords(host: str) -> dict[str, str]:
    data = {}
    for program, role in _ROLES.items():
        password = data[f"{program}Password"] = secrets.token_hex(24)
        data[f"{program}Url"] = f"postgresql://{role}:{password}@{host}:5432/grantry"
    return data


def authority() -> dict[str, str]:
    key, now = rsa.generate_private_key(65537, 2048), datetime.now(UTC)
    name, public = x509.Name.from_rfc4514_string("CN=Grantry egress proxy"), key.public_key()
    lifetime = now - timedelta(days=2), now + timedelta(days=3650)  # a node's clock may be behind
    certificate = (
        x509.CertificateBuilder(name, name, public, x509.random_serial_number(), *lifetime)
        .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
        .add_extension(_SIGNS_CERTIFICATES, critical=True)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(public), critical=False)
        .sign(key, hashes.SHA256())
    )
    return {
        "tls.crt": certificate.public_bytes(Encoding.PEM).decode(),
        "tls.key": key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()).decode(),
    }


async def make_secrets(kube: Kube, namespace: str, database: str | None, proxy: str | None) -> None:
    async def make(name: str, kind: str, data: dict[str, str]) -> None:
        # Without the release's label, by which Argo CD would prune it.
        metadata = {"name": name, "namespace": namespace, "labels": {"app.kubernetes.io/name": "grantry"}}
        made = await kube.create(SECRETS, {"metadata": metadata, "type": kind, "stringData": data})
        print(f"Made the Secret {name}." if made else f"Kept the Secret {name}.")

    if database:
        await make(database, "Opaque", passwords(f"{database}.{namespace}.svc"))
    if proxy:
        await make(proxy, "kubernetes.io/tls", authority())
