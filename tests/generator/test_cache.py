import os

import pytest

from genop.cache import VARIABLE, cached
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
        cached([source], list)
    assert len([*folder.iterdir()]) == 16
    for entry in folder.iterdir():
        entry.write_bytes(b"damaged")
    assert cached([source], lambda: 1) == 1
    assert cached([tmp_path / "absent"], lambda: 2) == 2
    for place in source / "in a file", "":
        monkeypatch.setenv(VARIABLE, str(place))
        assert [cached([source], lambda: 3), cached([source], lambda: 4)] == [3, 4]


def test_the_output_does_not_depend_on_it(cli, folder, tmp_path):
    for name in "cold", "warm":
        cli("generate", "--include", "S[pv][ld]*", "--out", name)
    assert snapshot(tmp_path / "cold") == snapshot(tmp_path / "warm")
    assert len([*folder.iterdir()]) == 2
