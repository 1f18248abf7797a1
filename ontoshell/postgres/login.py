"""Logging in as psql does: libpq itself reads the service file and PG* variables, and chooses among hosts.

psycopg's `connect` would choose the host on its own, knowing nothing of services, and libpq's blocking call
would freeze every thread. libpq's non-blocking calls leave only `connect_timeout` to the caller.
"""

import math
import re
import select
import socket
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import zip_longest
from typing import NamedTuple

from psycopg import pq
from psycopg.conninfo import make_conninfo
from psycopg.pq.abc import PGconn

_DEFAULT_TIMEOUT_SECONDS = 10
_EVENTS = {pq.PollingStatus.READING: select.POLLIN, pq.PollingStatus.WRITING: select.POLLOUT}


class LoginFailed(Exception):
    def __init__(self, message: str, pgconn: PGconn) -> None:
        self.message = message
        self.needs_password = pgconn.needs_password
        self.used_password = pgconn.used_password
        # libpq puts two spaces after the severity of what a server said.
        self.refused_by_server = re.search(r"\S: {2}\S", message) is not None


class _Address(NamedTuple):
    host: str
    hostaddr: str
    port: str


def log_in(options: Mapping[str, str]) -> PGconn:
    timeouts = ""
    while True:
        pgconn = pq.PGconn.connect_start(make_conninfo(**options).encode())
        try:
            resolved = {each.keyword.decode(): (each.val or b"").decode() for each in pgconn.info}
            silent = _poll(pgconn, _timeout(resolved["connect_timeout"], pgconn))
            if pgconn.status == pq.ConnStatus.OK:
                pgconn.nonblocking = 1
                return pgconn
            if silent is None:
                raise LoginFailed(timeouts + pgconn.error_message.decode(errors="replace"), pgconn)
            timeouts += (
                f'connection to server at "{silent.host}", port {silent.port} failed: timeout expired\n'
            )
            others = list(_other_addresses(resolved, silent))
            if not others:
                raise LoginFailed(timeouts, pgconn)
        except BaseException:
            pgconn.finish()
            raise
        pgconn.finish()
        columns = map(",".join, zip(*others, strict=True))
        options = {**options, **dict(zip(_Address._fields, columns, strict=True))}


def _timeout(text: str, pgconn: PGconn) -> float:
    try:
        seconds = int(text or _DEFAULT_TIMEOUT_SECONDS)
    except ValueError:
        raise LoginFailed(f'connect_timeout is "{text}", and must be whole seconds', pgconn) from None
    return seconds if seconds > 0 else math.inf


def _poll(pgconn: PGconn, timeout: float) -> _Address | None:
    """Go on until the login succeeds or fails, or give the address that was silent for `timeout`."""
    status = pq.PollingStatus.WRITING
    address, deadline = None, math.inf
    while status in _EVENTS and pgconn.status != pq.ConnStatus.BAD:
        current = _Address(pgconn.host.decode(), pgconn.hostaddr.decode(), pgconn.port.decode())
        if current != address:
            address, deadline = current, time.monotonic() + timeout
        poller = select.poll()
        poller.register(pgconn.socket, _EVENTS[status])
        if poller.poll(100):
            status = pq.PollingStatus(pgconn.connect_poll())
        elif time.monotonic() >= deadline:
            return address
    return None


def _other_addresses(resolved: Mapping[str, str], silent: _Address) -> Iterator[_Address]:
    hosts, addresses, ports = (resolved[key].split(",") for key in _Address._fields)
    for number, (host, hostaddr) in enumerate(zip_longest(hosts, addresses, fillvalue="")):
        entry = _Address(host, hostaddr, ports[number if len(ports) > 1 else 0])
        is_silent_host = (host or hostaddr or silent.host) == silent.host
        if not is_silent_host or (entry.port or "5432") != (silent.port or "5432"):
            yield entry
        elif silent.hostaddr:  # the name may have further addresses
            with suppress(OSError):
                for *_, (found, *_) in socket.getaddrinfo(hostaddr or host, None, type=socket.SOCK_STREAM):
                    if found != silent.hostaddr:
                        yield entry._replace(hostaddr=str(found))
