import hashlib
import json
import os
import pickle

import pytest

from genop.cache import VARIABLE, cached, store
from genop.ops.model import Formula
from genop.prose.record import Prose
from tests.support import snapshot


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv(VARIABLE, str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_a_result_is_kept_until_its_source_changes(folder, tmp_path):
    (source := tmp_path / "source").write_text("old")
    assert cached([source], source.read_text) == cached([source], pytest.fail) == "old"
    before = source.stat()
    while source.stat().st_ctime_ns == before.st_ctime_ns:
        source.write_text("new")
    os.utime(source, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert cached([source], source.read_text) == "new"


def test_it_is_bounded_and_never_in_the_way(folder, tmp_path, monkeypatch):
    for number in range(20):
        (source := tmp_path / str(number)).touch()
        cached([source], dict)
    assert len([*folder.iterdir()]) == 16
    for entry in folder.iterdir():
        entry.write_bytes(b"damaged")
    assert cached([source], lambda: 1) == 1
    assert cached([tmp_path / "absent"], lambda: 2) == 2
    for place in source / "in a file", "":
        monkeypatch.setenv(VARIABLE, str(place))
        assert [cached([source], lambda: 3), cached([source], lambda: 4)] == [3, 4]


def test_an_entry_in_use_is_kept(folder):
    cached([], lambda: "kept")
    for number in range(20):
        for entry in folder.iterdir():
            os.utime(entry, (0, entry.stat().st_mtime - 1))
        assert cached([], pytest.fail) == "kept"
        store(str(number), number)


def test_the_output_does_not_depend_on_it(cli, folder, tmp_path):
    for name in "cold", "warm":
        cli("generate", "--include", "S[pv][ld]*", "--out", name)
    assert snapshot(tmp_path / "cold") == snapshot(tmp_path / "warm")
    assert len([*folder.iterdir()]) >= 2  # The registry and the prose.


def test_containers_and_dataclasses_come_back_as_they_were(folder):
    prose = Prose("é", members={"type": "a"}, formulas=(Formula("x", "\\x"),))
    value = {"items": (prose, frozenset("ab"), None, 1.5)}
    assert cached([], lambda: value) == cached([], pytest.fail) == value


class Touch:
    def __reduce__(self):
        return os.mkdir, ("ran",)


def with_checksum(record):
    data = json.dumps(record).encode()
    return hashlib.sha256(data).hexdigest()[:32].encode() + b"\n" + data


@pytest.mark.parametrize(
    "planted",
    [
        pickle.dumps(Touch()),
        with_checksum({"type": ["os", "mkdir"], "items": ["ran"]}),
        with_checksum({"type": ["genop.cache", "Path"], "items": ["ran"]}),
        with_checksum("valid").replace(b"valid", b"other"),
    ],
    ids=["pickle", "function", "class", "edited"],
)
def test_an_entry_is_only_data(cli, folder, planted):
    cached([], lambda: "first")
    [entry] = folder.iterdir()
    entry.write_bytes(planted)
    assert cached([], lambda: "again") == "again" and not os.path.exists("ran")


def test_another_users_entry_is_not_used(folder, give_away):
    cached([], lambda: "theirs")
    give_away(*folder.iterdir())
    assert cached([], lambda: "mine") == "mine"


@pytest.mark.parametrize("home, entries", [("{}/home", 1), ("home", 0)])
def test_a_relative_folder_is_ignored(cli, tmp_path, monkeypatch, home, entries):
    monkeypatch.delenv(VARIABLE)
    monkeypatch.setenv("XDG_CACHE_HOME", "relative")
    monkeypatch.setenv("HOME", home.format(tmp_path))
    cached([], dict)
    found = [path.parent for path in tmp_path.rglob("*.genop-cache")]
    assert found == [tmp_path / "home" / ".cache" / "genop"] * entries
