"""Who may use the server. Its answers hold people's histories and their children's ages."""

import hmac
import ipaddress
import re
from collections.abc import Mapping
from urllib.parse import urlsplit

from recbole_fine.errors import UsageError

TOKEN_VARIABLE = "RECBOLE_FINE_TOKEN"


def is_loopback(host: str) -> bool:
    """By its spelling alone: what a name resolves to is up to whoever owns it."""
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def check_address(host: str, token: str | None) -> None:
    if not (token or is_loopback(host)):
        raise UsageError(
            f"--host={host} lets other machines read histories and children's ages, so it needs a token. "
            f"Put a long random one in the environment variable {TOKEN_VARIABLE}."
        )
    if token and not re.fullmatch(r"[!-~]+", token):
        raise UsageError(f"{TOKEN_VARIABLE} must be ASCII without spaces, to fit in an HTTP header.")


def refusal(headers: Mapping[str, str], token: str | None) -> tuple[int, str] | None:
    """The status and the cause, if a request with these headers may not see any data."""
    if token:
        scheme, _, given = headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and hmac.compare_digest(given.encode(), token.encode()):
            return None
        return 401, "The token is missing or wrong. Send it as the header `Authorization: Bearer TOKEN`."
    # A web page can point its own name at 127.0.0.1 (DNS rebinding), but the browser still sends that name.
    try:
        local = is_loopback(urlsplit("//" + headers.get("host", "")).hostname or "")
    except ValueError:
        local = False
    return (
        None if local else (403, "Without a token, the Host header must be localhost or a loopback address.")
    )
