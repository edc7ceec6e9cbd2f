"""Temporal Cloud's settings, against the embedded server behind a TLS proxy on loopback."""

import asyncio
import datetime
import socket
import ssl
from contextlib import asynccontextmanager, suppress

import hpack
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from remit.errors import InvalidInput, Unavailable
from remit.temporal import connect_temporal

NAME = "temporal.test"


@pytest.fixture(scope="module")
def pems(tmp_path_factory):
    folder, now, day = tmp_path_factory.mktemp("tls"), datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    keys = {name: ec.generate_private_key(ec.SECP256R1()) for name in ("ca", "other-ca", "server", "client")}
    for name, key in keys.items():
        issuer = name if name.endswith("ca") else "ca"
        names = [x509.Name.from_rfc4514_string(f"CN={each}") for each in (issuer, name)]
        certificate = (
            x509.CertificateBuilder(*names, key.public_key(), x509.random_serial_number(), now - day, now + day)
            .add_extension(x509.BasicConstraints(ca=issuer == name, path_length=None), critical=True)
            .add_extension(x509.SubjectAlternativeName([x509.DNSName(NAME)]), critical=False)
            .sign(keys[issuer], hashes.SHA256())
        )
        pem = serialization.Encoding.PEM
        (folder / f"{name}.pem").write_bytes(certificate.public_bytes(pem))
        secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        (folder / f"{name}.key").write_bytes(secret)
    return folder


@asynccontextmanager
async def tls_proxy(address, pems, *, mutual=False):
    """Gives the settings that reach it, and the headers of each request that it passes on."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pems / "server.pem", pems / "server.key")
    context.set_alpn_protocols(["h2"])
    if mutual:
        context.verify_mode = ssl.CERT_REQUIRED
        context.load_verify_locations(pems / "ca.pem")
    requests, writers = [], []

    async def upward(reader, writer):
        decoder = hpack.Decoder()
        writer.write(await reader.readexactly(24))
        while head := await reader.readexactly(9):
            body = await reader.readexactly(int.from_bytes(head[:3]))
            if head[3] == 1:
                requests.append(dict(decoder.decode(body)))
            writer.write(head + body)

    async def downward(reader, writer):
        while data := await reader.read(65_536):
            writer.write(data)

    async def serve(reader, writer):
        behind = await asyncio.open_connection(*address.split(":"))
        writers.extend([writer, behind[1]])
        await asyncio.gather(upward(reader, behind[1]), downward(behind[0], writer), return_exceptions=True)

    async with await asyncio.start_server(serve, "127.0.0.1", 0, ssl=context) as server:
        env = {
            "TEMPORAL_ADDRESS": f"127.0.0.1:{server.sockets[0].getsockname()[1]}",
            "TEMPORAL_TLS_SERVER_CA_CERT_PATH": str(pems / "ca.pem"),
            "TEMPORAL_TLS_SERVER_NAME": NAME,
        }
        try:
            yield env, requests
        finally:
            for writer in writers:
                with suppress(OSError):
                    writer.transport.abort()


async def test_an_api_key_and_the_namespace_go_with_each_request_over_tls(remit_services, pems):
    async with tls_proxy(remit_services.temporal_address, pems) as (env, requests):
        client = await connect_temporal(env | {"TEMPORAL_API_KEY": "a-key", "TEMPORAL_NAMESPACE": "default"})
        await client.count_workflows()
    assert {request["authorization"] for request in requests} == {"Bearer a-key"}
    assert requests[-1]["temporal-namespace"] == "default"


async def test_an_api_key_is_not_sent_to_a_server_without_tls(remit_services):
    with pytest.raises(Unavailable, match="an API key turns TLS on") as raised:
        await connect_temporal({"TEMPORAL_ADDRESS": remit_services.temporal_address, "TEMPORAL_API_KEY": "a-key"})
    assert "a-key" not in str(raised.value)


async def test_a_client_certificate_opens_a_server_that_demands_one(remit_services, pems):
    own = {
        "TEMPORAL_TLS_CLIENT_CERT_PATH": str(pems / "client.pem"),
        "TEMPORAL_TLS_CLIENT_KEY_PATH": str(pems / "client.key"),
    }
    async with tls_proxy(remit_services.temporal_address, pems, mutual=True) as (env, requests):
        with pytest.raises(Unavailable, match="TEMPORAL_TLS"):
            await connect_temporal(env)
        assert not requests
        await (await connect_temporal(env | own)).count_workflows()
    assert requests[-1][":path"].endswith("/CountWorkflowExecutions")


async def test_an_untrusted_certificate_is_named_as_the_cause(remit_services, pems):
    async with tls_proxy(remit_services.temporal_address, pems) as (env, requests):
        with pytest.raises(Unavailable, match="certificate is not trusted"):
            await connect_temporal(env | {"TEMPORAL_TLS_SERVER_CA_CERT_PATH": str(pems / "other-ca.pem")})
    assert not requests


async def test_a_profile_in_temporals_own_file_is_used(remit_services, tmp_path):
    file = tmp_path / "temporal.toml"
    file.write_text(f'[profile.live]\naddress = "{remit_services.temporal_address}"\nnamespace = "shop"\n')
    client = await connect_temporal({"TEMPORAL_CONFIG_FILE": str(file), "TEMPORAL_PROFILE": "live"})
    assert client.namespace == "shop"


async def test_a_missing_certificate_file_is_one_line(remit_services, tmp_path):
    env = {"TEMPORAL_ADDRESS": remit_services.temporal_address, "TEMPORAL_TLS_SERVER_CA_CERT_PATH": str(tmp_path / "x")}
    with pytest.raises(InvalidInput, match="settings cannot be read"):
        await connect_temporal(env)


async def test_a_closed_port_is_one_line():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        with pytest.raises(Unavailable, match="connection refused"):
            await connect_temporal({"TEMPORAL_ADDRESS": f"127.0.0.1:{held.getsockname()[1]}"})
