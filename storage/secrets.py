"""Credentials, kept out of whatever is logged or recorded."""

import os
import re

_IN_URLS = (
    (re.compile(r"(?<=://)[^/\s@\"'<>]+(?=@)"), "***"),
    (re.compile(r"(://[^\s\"'<>?]+\?)[^\s\"'<>\\]+"), r"\1***"),  # a signed URL's query is its key
)
_SECRET_NAME = re.compile(r"(AWS|AZURE|GOOGLE|FSSPEC|HF)_.*(SECRET|TOKEN|PASSWORD|KEY)")
_SHORTEST = 8


def scrubbed(text: str) -> str:
    for pattern, replacement in _IN_URLS:
        text = pattern.sub(replacement, text)
    for name, value in os.environ.items():
        if _SECRET_NAME.match(name) and len(value) >= _SHORTEST:
            text = text.replace(value, "***")
    return text
