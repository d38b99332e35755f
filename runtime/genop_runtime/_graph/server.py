"""A worker of TensorFlow's own distributed runtime."""

import threading
from collections.abc import Mapping, Sequence

from .. import protos
from .._c.ownership import CWrapper
from .._c.process import start_server
from .._core.attrs import as_list
from .._core.config import Config, encode_config
from .._values.fields import ServerDef
from .._values.names import device_name
from .._values.wire import nested
from ..errors import InvalidArgumentError


class Server(CWrapper):
    """Starts one task of a cluster, which serves until the process ends.

    The server listens on **every network interface, without authentication**, whatever
    host its address names, and runs any graph that it is sent. Start one only on a
    network that you trust.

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
        self.target = start_server(server_def.SerializeToString() + default_config)
        """The value to pass as a Session's `target`."""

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
