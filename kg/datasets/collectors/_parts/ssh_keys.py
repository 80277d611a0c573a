"""Private keys in the formats of OpenSSH, PEM and PuTTY. Appendix C of PuTTY's manual describes the last."""

import hmac
import re
from base64 import b64decode
from hashlib import sha1
from io import StringIO
from typing import Any

import paramiko
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.kdf import argon2

from sericin.kg.model.errors import InvalidInputError

type _Key = rsa.RSAPrivateKey | ec.EllipticCurvePrivateKey | ed25519.Ed25519PrivateKey

_CURVES = {"nistp256": ec.SECP256R1(), "nistp384": ec.SECP384R1(), "nistp521": ec.SECP521R1()}
_CURVES_BY_OID = dict(
    zip(map(bytes.fromhex, ["2a8648ce3d030107", "2b81040022", "2b81040023"]), _CURVES.values(), strict=True)
)
_SEC1_START = re.compile(rb"\x30\x81?.\x02\x01\x01\x04(.)", re.DOTALL)  # a sequence, its version, the secret's size
_MAX_ARGON2_WORK = 2**24  # kilobytes times passes; PuTTY's own keys take about a hundredth
_WRONG = "it is damaged, or its passphrase is missing or wrong."
_UNUSUAL = "it is not an RSA, ECDSA or Ed25519 key."


def load_key(data: bytes, passphrase: str) -> paramiko.PKey:
    data = data.removeprefix(b"\xef\xbb\xbf").strip()
    try:
        if data.startswith(b"PuTTY-User-Key-File-"):
            key: object = _putty_key(data.decode("latin-1"), passphrase.encode())
        elif b"PRIVATE KEY-----" not in data:
            raise InvalidInputError("it is no private key in the format of OpenSSH, PEM or PuTTY.")
        elif data.startswith(b"-----BEGIN EC PRIVATE KEY"):
            key = _sec1_key(data.decode("latin-1"), passphrase)
        else:
            key = _pem_key(data, passphrase.encode())
    except ValueError, TypeError, KeyError, paramiko.SSHException:
        raise InvalidInputError(_WRONG) from None
    except UnsupportedAlgorithm:
        raise InvalidInputError(_UNUSUAL) from None
    if not isinstance(key, rsa.RSAPrivateKey | ec.EllipticCurvePrivateKey | ed25519.Ed25519PrivateKey):
        raise InvalidInputError(_UNUSUAL)
    text = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.OpenSSH, serialization.NoEncryption()
    )
    if isinstance(key, ed25519.Ed25519PrivateKey):
        return paramiko.Ed25519Key.from_private_key(StringIO(text.decode()))
    if isinstance(key, rsa.RSAPrivateKey):
        return paramiko.RSAKey(key=key)
    return paramiko.ECDSAKey(vals=(key, key.public_key()))


def _pem_key(data: bytes, passphrase: bytes) -> object:
    load = serialization.load_ssh_private_key if b"OPENSSH" in data else serialization.load_pem_private_key
    try:
        return load(data, None)
    except TypeError:  # it is encrypted
        return load(data, passphrase or None)


def _sec1_key(text: str, passphrase: str) -> _Key:
    """PuTTYgen drops the leading zeros of the secret number, and `cryptography` then refuses the key."""
    reader: Any = paramiko.PKey()
    der = reader._read_private_key("EC", StringIO(text, newline=None), passphrase or None)[1]
    if not (start := _SEC1_START.match(der)):
        raise ValueError
    secret = der[start.end() : (end := start.end() + start[1][0])]
    if not (curve := next((each for oid, each in _CURVES_BY_OID.items() if der.startswith(oid, end + 4)), None)):
        raise InvalidInputError(_UNUSUAL)
    return ec.derive_private_key(int.from_bytes(secret), curve)


def _putty_key(text: str, passphrase: bytes) -> _Key:
    fields = dict(re.findall(r"^([\w-]+): ([^\r\n]*)", text, re.MULTILINE))
    is_old = "PuTTY-User-Key-File-3" not in fields
    kind = fields["PuTTY-User-Key-File-2" if is_old else "PuTTY-User-Key-File-3"]
    public, private = map(b64decode, re.findall(r"-Lines: \d+\s+((?:[A-Za-z0-9+/=]+\s+)+)", text))
    is_encrypted = fields["Encryption"] != "none"
    cipher_key, vector, mac_key = _putty_secrets(fields, passphrase if is_encrypted else b"", is_old)
    if is_encrypted:
        private = Cipher(algorithms.AES(cipher_key), modes.CBC(vector)).decryptor().update(private)
    signed = paramiko.Message()
    for part in (
        *(each.encode("latin-1") for each in (kind, fields["Encryption"], fields["Comment"])),
        public,
        private,
    ):
        signed.add_string(part)
    if hmac.new(mac_key, signed.asbytes(), "sha1" if is_old else "sha256").hexdigest() != fields["Private-MAC"].strip():
        raise InvalidInputError(_WRONG)
    return _key_of(paramiko.Message(public), paramiko.Message(private))


def _putty_secrets(fields: dict[str, str], passphrase: bytes, is_old: bool) -> tuple[bytes, bytes, bytes]:
    """The cipher's key and initial vector, and the key of the checksum."""
    if is_old:
        halves = b"".join(sha1(number.to_bytes(4) + passphrase).digest() for number in (0, 1))
        return halves[:32], bytes(16), sha1(b"putty-private-key-file-mac-key" + passphrase).digest()
    if "Key-Derivation" not in fields:
        return b"", b"", b""
    memory, passes, lanes = (int(fields[f"Argon2-{name}"]) for name in ("Memory", "Passes", "Parallelism"))
    if memory * passes > _MAX_ARGON2_WORK or memory > 2**20:
        raise InvalidInputError("its passphrase would take too long to check.")
    flavour: Any = {"Argon2id": argon2.Argon2id, "Argon2i": argon2.Argon2i, "Argon2d": argon2.Argon2d}[
        fields["Key-Derivation"]
    ]
    salt = bytes.fromhex(fields["Argon2-Salt"])
    derived = flavour(salt=salt, length=80, iterations=passes, lanes=lanes, memory_cost=memory).derive(passphrase)
    return derived[:32], derived[32:48], derived[48:]


def _key_of(public: paramiko.Message, private: paramiko.Message) -> _Key:
    kind = public.get_text()
    if kind == "ssh-ed25519":
        return ed25519.Ed25519PrivateKey.from_private_bytes(private.get_string().ljust(32, b"\0"))
    if kind.startswith("ecdsa-sha2-"):
        return ec.derive_private_key(private.get_mpint(), _CURVES[public.get_text()])
    if kind != "ssh-rsa":
        raise InvalidInputError(_UNUSUAL)
    numbers = rsa.RSAPublicNumbers(public.get_mpint(), public.get_mpint())
    d, p, q, inverse = (private.get_mpint() for _ in range(4))
    return rsa.RSAPrivateNumbers(p, q, d, d % (p - 1), d % (q - 1), inverse, numbers).private_key()
