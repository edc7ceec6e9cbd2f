"""Encrypting what Temporal stores, with keys that can be rotated."""

import base64
import binascii
import hashlib
import secrets
from collections.abc import Sequence
from dataclasses import replace

from temporalio.api.common.v1 import Payload
from temporalio.converter import (
    DataConverter,
    DefaultFailureConverter,
    DefaultFailureConverterWithEncodedAttributes,
    PayloadCodec,
)

from remit.core.settings import Settings
from remit.errors import InvalidInput

__all__ = ["data_converter"]

ENCODING = "binary/remit-encrypted"
_KEY_BYTES = 32
_NONCE_BYTES = 12


class UnreadablePayload(InvalidInput):
    """A payload that none of this process's keys opens."""


def data_converter(base: DataConverter = DataConverter.default, *, keys: str | None = None) -> DataConverter:
    """`base`, made to encrypt payloads and failure messages. With no keys it is `base` itself.

    `keys` defaults to REMIT_ENCRYPTION_KEYS: base64, separated by commas. The first encrypts, and all decrypt.
    """
    keys = Settings.load().encryption_keys if keys is None else keys
    if not keys:
        return base
    failures = base.failure_converter_class
    if failures is DefaultFailureConverter:
        failures = DefaultFailureConverterWithEncodedAttributes
    return replace(base, payload_codec=_Codec(_parsed(keys), base.payload_codec), failure_converter_class=failures)


def require(converter: DataConverter, keys: str | None) -> None:
    """Refuse a Temporal client that would write plaintext although keys are set."""
    if keys and not isinstance(converter.payload_codec, _Codec):
        raise InvalidInput(
            "REMIT_ENCRYPTION_KEYS is set, but this Temporal client does not encrypt. "
            "Connect it with data_converter=remit.encryption.data_converter()."
        )


def _parsed(keys: str) -> list[bytes]:
    found = []
    for number, text in enumerate(keys.replace(",", " ").split() or [""], 1):
        try:
            key = base64.b64decode(text.rstrip("=") + "=", altchars=b"-_", validate=True)
        except (binascii.Error, ValueError):
            key = b""
        if len(key) != _KEY_BYTES:
            raise InvalidInput(
                f"Key {number} of REMIT_ENCRYPTION_KEYS is not {_KEY_BYTES} bytes in base64. "
                f"Make one with `openssl rand -base64 {_KEY_BYTES}`."
            )
        found.append(key)
    return found


class _Codec(PayloadCodec):
    """AES-256-GCM over the whole payload. A payload that was never encrypted passes through."""

    def __init__(self, keys: Sequence[bytes], inner: PayloadCodec | None) -> None:
        try:
            from cryptography.exceptions import InvalidTag
            from cryptography.hazmat.primitives.ciphers.aead import AESGCM
        except ImportError:
            raise InvalidInput(
                'REMIT_ENCRYPTION_KEYS needs the encryption extra. In Remit\'s folder, run: pip install ".[encryption]"'
            ) from None
        self._ciphers = {hashlib.sha256(key).hexdigest()[:12].encode(): AESGCM(key) for key in keys}
        self._inner = inner
        self._invalid = InvalidTag

    async def encode(self, payloads: Sequence[Payload]) -> list[Payload]:
        return [self._sealed(each) for each in (await self._inner.encode(payloads) if self._inner else payloads)]

    async def decode(self, payloads: Sequence[Payload]) -> list[Payload]:
        opened = [self._opened(each) for each in payloads]
        return await self._inner.decode(opened) if self._inner else opened

    def _sealed(self, payload: Payload) -> Payload:
        key_id, cipher = next(iter(self._ciphers.items()))
        nonce = secrets.token_bytes(_NONCE_BYTES)
        return Payload(
            metadata={"encoding": ENCODING.encode(), "encryption-key-id": key_id},
            data=nonce + cipher.encrypt(nonce, payload.SerializeToString(), None),
        )

    def _opened(self, payload: Payload) -> Payload:
        if payload.metadata.get("encoding") != ENCODING.encode():
            return payload
        key_id = payload.metadata.get("encryption-key-id", b"")
        named = key_id[:12].decode("ascii", "replace")
        if key_id not in self._ciphers:
            raise UnreadablePayload(
                f"A payload was encrypted with the key {named}, which is not in REMIT_ENCRYPTION_KEYS. Add it there."
            )
        try:
            nonce, sealed = payload.data[:_NONCE_BYTES], payload.data[_NONCE_BYTES:]
            return Payload.FromString(self._ciphers[key_id].decrypt(nonce, sealed, None))
        except (self._invalid, ValueError):
            raise UnreadablePayload(f"A payload encrypted with the key {named} is damaged or was altered.") from None
