"""A worker of TensorFlow's own distributed runtime."""

import os
import re
import socket
import stat
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path

from ..._binding import protos
from ..._binding.base.errors import (
    InvalidArgumentError,
    PermissionDeniedError,
    UnimplementedError,
)
from ..._binding.c.jobs import unattended
from ..._binding.c.ownership import CWrapper
from ..._binding.op_defs.attrs import as_list
from ..._binding.running.config import Config, encode_config
from ..._binding.values.fields import ServerDef
from ..._binding.values.names import device_name
from ..._binding.values.wire import nested
from ..c.tf_server import start_server

# In /proc/net/tcp: established or half open; 127.*, ::ffff:127.* or ::1.
_CONNECTED = "01", "03"
_LOOPBACK = re.compile(r"(0{16}FFFF0000)?.{6}7F|0{24}01000000")


class Server(CWrapper):
    """Starts one task of a cluster, which serves until the process ends.

    A server runs any graph that it is sent, **without authentication**. With an address
    on loopback, such as `localhost:2222`, it listens there alone. With any other, it
    listens on every interface: start one only on a network that you trust.

    Args:
        cluster: For each job, the "host:port" of each of its tasks.
    """

    def __init__(
        self,
        cluster: Mapping[str, Sequence[str]],
        job: str,
        task: int,
        *,
        config: Config | bytes | None = None,
    ) -> None:
        server_def = protos.new("ServerDef", protocol="grpc")
        for name, addresses in cluster.items():
            device_name(f"/job:{name}")
            tasks = dict(enumerate(map(_address, as_list(addresses))))
            server_def.cluster.job.add(name=name, tasks=tasks)
        if job not in cluster or task not in range(len(cluster[job])):
            sizes = {name: len(addresses) for name, addresses in cluster.items()}
            raise InvalidArgumentError(
                f"the cluster has no task {task!r} in job {job!r}; it has {sizes}"
            )
        server_def.job_name, server_def.task_index = job, task
        encoded = encode_config(config, place_pruned_graph=False)
        default_config = nested(ServerDef.default_session_config, encoded)
        host = cluster[job][task].rpartition(":")[0]
        prepare = _confine_to_loopback if _is_loopback(host) else lambda _: None
        self.target = start_server(
            server_def.SerializeToString() + default_config, prepare
        )
        """The value to pass as a Session's `target`."""
        unattended.add(id(Server))  # It outlives this object.

    def join(self) -> None:
        """Serve until the process is interrupted."""
        threading.Event().wait()

    def __repr__(self) -> str:
        return f"<Server {self.target}>"


def _address(address: object) -> str:
    host, _, port = str(address).rpartition(":")
    if not (host and port.isdecimal() and int(port) < 2**16):
        raise InvalidArgumentError(f"{address!r} is not an address such as 'host:2222'")
    return str(address)


def _is_loopback(host: str) -> bool:
    """Whether a name or an address means this machine alone."""
    if f".{host.lower().rstrip('.')}".endswith(".localhost"):
        return True
    try:
        found = socket.getaddrinfo(host.strip("[]"), None)
    except (OSError, UnicodeError):
        return False
    addresses = (ip_address(each[4][0]) for each in found)
    return all((getattr(x, "ipv4_mapped", None) or x).is_loopback for x in addresses)


def _confine_to_loopback(target: str) -> None:
    """Restrict a server's sockets, which TensorFlow binds to every interface."""
    port, confined = int(target.rpartition(":")[2]), False
    for each in _sockets_on(port):
        with suppress(OSError, AttributeError):  # Only Linux has this option.
            if each.getsockopt(socket.SOL_SOCKET, socket.SO_ACCEPTCONN):
                confined = False
                each.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"lo")
                confined = True
    if not confined:
        raise UnimplementedError(
            "this system cannot keep a server on loopback: to listen on every "
            f"interface, give it the address 0.0.0.0:{port}"
        )
    if _has_outside_connection(port):
        for each in _sockets_on(port):
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
        raise PermissionDeniedError(
            f"another machine connected to port {port} before it could be confined"
        )


def _sockets_on(port: int) -> Iterator[socket.socket]:
    """Yield a copy of each of this process's TCP sockets that has this local port."""
    for descriptor in map(int, os.listdir("/dev/fd")):
        with suppress(OSError):
            if stat.S_ISSOCK(os.fstat(descriptor).st_mode):
                with socket.socket(fileno=os.dup(descriptor)) as each:
                    is_ip = each.family in (socket.AF_INET, socket.AF_INET6)
                    if is_ip and each.getsockname()[1] == port:
                        yield each


def _has_outside_connection(port: int) -> bool:
    """Whether the system has one to the port, even if it is not yet accepted."""
    for table in filter(Path.exists, map(Path, ["/proc/net/tcp", "/proc/net/tcp6"])):
        for row in table.read_text().splitlines()[1:]:
            _, local, _, state, *_ = row.split()
            address, its_port = local.split(":")
            is_connected = int(its_port, 16) == port and state in _CONNECTED
            if is_connected and not _LOOPBACK.fullmatch(address):
                return True
    return False
