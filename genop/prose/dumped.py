"""The ops' prose as the records of a dump, so that reading it needs no wheel."""

from collections.abc import Iterable, Iterator

from ..ops.dumps import Record
from ..ops.model import Formula
from .record import Prose
from .reference import Reference


def to_records(reference: Reference, op_names: Iterable[str]) -> Iterator[Record]:
    """Yield for each op the wheel's prose, the same completed, and its notice."""
    for name in op_names:
        if prose := reference.wheel.get(name):
            yield {"op": name, "from_wheel": True, **_fields(prose)}
        if prose := reference.completed.get(name):
            yield {"op": name, **_fields(prose)}
        if notice := reference.notices.get(name):
            yield {"op": name, "notice": notice}


def from_records(records: Iterable[Record]) -> Reference:
    wheel, completed, notices = {}, {}, {}
    for record in records:
        if "notice" in record:
            notices[record["op"]] = record["notice"]
        elif record.get("from_wheel"):
            wheel[record["op"]] = _prose(record)
        else:
            completed[record["op"]] = _prose(record)
    return Reference(wheel, completed, notices, frozenset(wheel))


def _fields(prose: Prose) -> Record:
    fields = vars(prose) | {"formulas": [(f.text, f.tex) for f in prose.formulas]}
    return {key: value for key, value in fields.items() if value}


def _prose(record: Record) -> Prose:
    return Prose(
        record.get("summary", ""),
        record.get("description", ""),
        record.get("members", {}),
        record.get("outputs", {}),
        tuple(Formula(*pair) for pair in record.get("formulas", ())),
    )
