import ipaddress
import ssl
from datetime import UTC, datetime, timedelta

import pytest
from aiohttp import web
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from remit.models import ModelError


def self_signed(path):
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=scripted")
    now, day = datetime.now(UTC), timedelta(days=1)
    hosts = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day).add_extension(hosts, False)
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(builder.sign(key, hashes.SHA256()).public_bytes(pem) + private)
    return str(path)


async def test_certificates_are_checked_and_ssl_cert_file_is_trusted(wire, tmp_path, monkeypatch):
    certificate = self_signed(tmp_path / "server.pem")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate)
    runner = web.ServerRunner(web.Server(wire.serve), shutdown_timeout=0.05)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0, ssl_context=context).start()
    url = f"https://127.0.0.1:{runner.addresses[0][1]}/v1"
    try:
        with pytest.raises(ModelError, match=r"certificate.*SSL_CERT_FILE") as caught:
            await wire.ask(base_url=url)
        assert not caught.value.retryable
        await wire.endpoints.close()
        monkeypatch.setenv("SSL_CERT_FILE", certificate)
        assert (await wire.ask(base_url=url)).message.text == "ok"
    finally:
        await wire.endpoints.close()
        await runner.cleanup()


async def test_a_missing_certificate_file_is_one_line(wire, tmp_path, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "missing.pem"))
    with pytest.raises(ModelError, match="SSL_CERT_FILE"):
        await wire.ask(base_url=wire.url.replace("http:", "https:"))


async def test_the_environments_proxy_is_used_except_for_localhost(wire, monkeypatch):
    monkeypatch.setenv("http_proxy", wire.url.replace("//", "//a:b@").removesuffix("/v1"))
    monkeypatch.setenv("no_proxy", "")
    await wire.ask(base_url=wire.url.replace("127.0.0.1", "127.0.0.2"))
    await wire.ask()
    assert [request.headers.get("Proxy-Authorization") for request in wire.requests] == ["Basic YTpi", None]
