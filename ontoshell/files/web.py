"""A file at a web address, from hosts that the user has allowed and no others."""

import http.client
import urllib.error
import urllib.request
from collections.abc import Callable, Collection
from typing import IO, Any
from urllib.parse import quote, urlsplit

from ontoshell.model.errors import StatementError, Unsupported

_PATIENCE = 30  # seconds of silence
_CHUNK = 1 << 16
_PORTS = {"http": 80, "https": 443}


def shown(url: str) -> str:
    """Without a password or a query, which may hold a token."""
    scheme, _, rest = url.partition("://")
    place, slash, path = rest.partition("?")[0].partition("#")[0].partition("/")
    return f"{scheme}://{place.rpartition('@')[2]}{slash}{path}"


def download(
    url: str, hosts: Collection[str], target: IO[bytes], on_progress: Callable[[int, int], None]
) -> None:
    """Each of `hosts` is a name, for any port, or `name:port`."""

    class Redirects(urllib.request.HTTPRedirectHandler):
        def redirect_request(self, *arguments: Any) -> urllib.request.Request | None:
            _require_allowed(arguments[-1], hosts, f"{shown(url)} redirects to {shown(arguments[-1])}. ")
            return super().redirect_request(*arguments)

    try:
        _require_allowed(url, hosts)
        request = urllib.request.Request(
            quote(url, safe="%/:?#[]@!$&'()*+,;="), headers={"User-Agent": "ontoshell"}
        )
        with urllib.request.build_opener(Redirects).open(request, timeout=_PATIENCE) as response:
            size = response.length
            while chunk := response.read1(_CHUNK):
                target.write(chunk)
                on_progress(target.tell(), size or target.tell())
            if size is not None and target.tell() < size:
                raise http.client.IncompleteRead(b"")
    except urllib.error.HTTPError as error:
        error.close()
        raise StatementError(f"Cannot read {shown(url)}: the server answered {error.code}.") from None
    except http.client.IncompleteRead:
        raise StatementError(f"Cannot read {shown(url)}: the download was cut off.") from None
    except (ValueError, http.client.InvalidURL):
        raise StatementError(f"{shown(url)} is not a valid web address.") from None
    except (OSError, http.client.HTTPException) as error:
        reason = getattr(error, "reason", error)
        raise StatementError(
            f"Cannot read {shown(url)}: {getattr(reason, 'strerror', '') or reason}."
        ) from None
    target.flush()


def _require_allowed(url: str, hosts: Collection[str], lead: str = "") -> None:
    parts = urlsplit(url)
    if parts.scheme not in _PORTS:
        raise Unsupported(f"{lead}LOAD CSV reads files and http or https addresses, not {parts.scheme} ones.")
    if "@" in parts.netloc:
        raise Unsupported(f"{lead}LOAD CSV takes no user or password in an address. Download the file first.")
    if not parts.hostname:
        raise ValueError(url)
    host = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname
    if {host, f"{host}:{parts.port or _PORTS[parts.scheme]}"}.isdisjoint(each.lower() for each in hosts):
        raise Unsupported(
            f"{lead}LOAD CSV reads from the web only where you allow it: add --allow-host {host}, "
            "or download the file first."
        )
