"""Servers, in a network namespace of their own."""

import fcntl
import socket
import struct
import subprocess
import sys
import time

import pytest

import genop_ops as ops
import genop_runtime as rt
from genop_runtime._toolkit.sessions import server as servers
from tests.runtime.toolkit.control_flow.test_devices import (
    PROGRAMS,
    check_order,
    differentiate_in_graph,
)
from tests.support import run

CLUSTER = {"worker": ["localhost:2222", "localhost:2223"]}


def raise_loopback():
    set_flags, up = 0x8914, 1
    with socket.socket() as handle:
        fcntl.ioctl(handle, set_flags, struct.pack("16sH22x", b"lo", up))


def run_cluster():
    raise_loopback()
    command = f"import genop_runtime as rt; rt.Server({CLUSTER}, 'worker', "
    workers = [
        subprocess.Popen([sys.executable, "-c", f"{command}{task}).join()"])
        for task in range(2)
    ]
    try:
        s = rt.Scope()
        first, second = (s.with_device(f"/job:worker/task:{task}") for task in range(2))
        x = ops.placeholder(first, rt.float32)
        y = ops.add_v2(second, ops.square(first, x, name="square"), x, name="add")
        with rt.Session(s.graph, target="grpc://localhost:2222") as session:
            for _ in range(100):  # Until the first worker listens.
                try:
                    value, metadata = session.trace(y, {x: 3}, timeout=30)
                    break
                except rt.UnavailableError:
                    time.sleep(0.3)
        devices = metadata.step_stats.dev_stats
        ran = {node.node_name: d.device for d in devices for node in d.node_stats}
        assert value == 12
        assert "task:0" in ran["square"] and "task:1" in ran["add"]
    finally:
        for worker in workers:
            worker.kill()
            worker.wait()

    # The peer is gone: a filter keeps a run from waiting for it. The exit is clean.
    server = rt.Server({"solo": ["localhost:2224"], **CLUSTER}, "solo", 0)
    alone = rt.Scope()
    config = rt.Config(device_filters=["/job:solo"])
    with rt.Session(alone.graph, target=server.target, config=config) as session:
        assert session.run(ops.neg(alone, 1), timeout=30) == -1


def run_parameter_servers():
    raise_loopback()
    cluster = {"ps": CLUSTER["worker"], "worker": ["localhost:2224"]}
    for task in range(2):
        rt.Server(cluster, "ps", task)
    target = rt.Server(cluster, "worker", 0).target
    tasks = ["/job:ps/task:0", "/job:ps/task:1", "/job:worker/task:0"]

    def new_session(graph):
        return rt.Session(graph, target=target)

    for program, expected in PROGRAMS.items():
        assert differentiate_in_graph(program, tasks, new_session) == expected, program
    for seed in range(4):
        check_order(seed, tasks, new_session)


def run_on_loopback():
    raise_loopback()
    for command in (
        "link add outer type veth peer name other",
        "address add 192.0.2.1/24 dev outer",
        "link set outer up",
        "link set other up",
    ):
        run("ip", *command.split())
    hosts = (
        "localhost",
        "127.0.0.1",
        "127.1",
        "[::1]",
        "LocalHost",
        "192.0.2.1",
        "0.0.0.0",
    )
    for port, host in enumerate(hosts, 3000):
        s, server = rt.Scope(), rt.Server({"solo": [f"{host}:{port}"]}, "solo", 0)
        assert rt.Session(s.graph, target=server.target).run(ops.neg(s, 1)) == -1
        with socket.socket() as outsider:
            is_open = not outsider.connect_ex(("192.0.2.1", port))
        assert is_open == (host in hosts[-2:]), host

    confine = servers._confine_to_loopback

    def connect_first(target):
        with socket.create_connection(("192.0.2.1", 4000)):
            confine(target)

    servers._confine_to_loopback = connect_first
    with pytest.raises(rt.PermissionDeniedError, match="connected to port 4000"):
        rt.Server({"solo": ["localhost:4000"]}, "solo", 0)
    with socket.socket() as client:
        assert client.connect_ex(("127.0.0.1", 4000))


def run_with_a_late_task():
    raise_loopback()
    s, target = rt.Scope(), rt.Server(CLUSTER, "worker", 0).target
    y = ops.neg(s.with_device("/job:worker/task:1"), 1)
    with rt.Session(s.graph, target=target) as session:
        with pytest.raises(rt.DeadlineExceededError):
            session.run(y, timeout=0.2)
        rt.Server(CLUSTER, "worker", 1)
        assert session.run(y) == -1


@pytest.mark.slow
@pytest.mark.parametrize(
    "main", [run_cluster, run_parameter_servers, run_on_loopback, run_with_a_late_task]
)
def test_a_cluster(main):
    unshare = "unshare", "--map-root-user", "--net"
    if run("sh", "-c", f"{' '.join(unshare)} true", status=None).returncode:
        pytest.skip("no network namespace can be made")
    code = f"import {__name__} as test; test.{main.__name__}()"
    proxies = dict.fromkeys(["grpc_proxy", "http_proxy", "https_proxy"])
    run(*unshare, sys.executable, "-c", code, env=proxies, timeout=120)


@pytest.mark.parametrize(
    "cluster, job, task, message",
    [
        (CLUSTER, "ps", 0, "no task 0 in job 'ps'"),
        (CLUSTER, "worker", 2, "no task 2"),
        ({"worker": ["localhost"]}, "worker", 0, "not an address"),
        ({"a b": ["localhost:1"]}, "a b", 0, "not a device name"),
    ],
)
def test_a_bad_cluster_is_refused_before_anything_listens(cluster, job, task, message):
    with pytest.raises(rt.InvalidArgumentError, match=message):
        rt.Server(cluster, job, task)
