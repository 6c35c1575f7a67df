"""Ports that nobody else takes, and times of arrival that a busy machine does not blur."""

import socket
import ssl
import struct
import sys
import time

# Below the ports that Linux and macOS hand out by themselves.
_PORTS, _BLOCK = range(11_000, 32_700), 100
_SO_TIMESTAMP = 29  # On Linux. Python has no name for it, and macOS stamps no TCP.
_TIMEVAL = struct.Struct("ll")


def _bound_to(port):
    holder = socket.socket()
    try:
        holder.bind(("127.0.0.1", port))
    except OSError:
        holder.close()
        return None
    return holder


def _own_ports():
    """A block belongs to the process that holds its first port, for as long as that lives."""
    locks = []
    for first in _PORTS[::_BLOCK]:
        if lock := _bound_to(first):
            locks.append(lock)
            for port in range(first + 1, first + _BLOCK):
                if probe := _bound_to(port):
                    probe.close()
                    yield port


_ports = _own_ports()


def unused_port():
    return next(_ports)


def stamp_arrivals(listener):
    if sys.platform == "linux":
        listener.setsockopt(socket.SOL_SOCKET, _SO_TIMESTAMP, 1)


def next_arrival(connection):
    """When the kernel got the next unread byte, on the monotonic clock; None if it won't say."""
    if isinstance(connection, ssl.SSLSocket):
        return None
    _, stamps, *_ = connection.recvmsg(1, socket.CMSG_SPACE(_TIMEVAL.size), socket.MSG_PEEK)
    if not stamps:
        return None
    seconds, microseconds = _TIMEVAL.unpack(stamps[0][2])
    # A stall between two readings can only lower their difference.
    offset = max(time.time() - time.monotonic() for _ in range(3))
    return seconds + microseconds / 1e6 - offset
