"""Content digests, on which all work is keyed."""

import hashlib
import json
from typing import Any

_LENGTH = 32  # hexadecimal digits of SHA-256


def digest_bytes(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:_LENGTH]


def digest_values(*values: Any) -> str:
    """Of anything that JSON can hold."""
    return digest_bytes(json.dumps(values, sort_keys=True).encode())
