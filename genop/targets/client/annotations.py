"""Type annotations for a model's inputs and outputs, and the classes they need."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeAlias

from genop_runtime import DType, TensorSpec, string
from genop_runtime._binding.base import dtypes
from genop_runtime._toolkit.formats.specs import Structure, as_dict, is_nest

from ...ops.spelling import pascal_case
from ..python.view import Class, Field
from .names import ClientNamespace, claim, identifier, python_names

Keys: TypeAlias = tuple[str, ...]

# For each dtype: the alias for any value of its kind, and the Python class.
_KINDS = {
    dtypes.bool: ("Bools", "bool"),
    **dict.fromkeys(dtypes.INTEGER | dtypes.QUANTIZED, ("Integers", "int")),
    **dict.fromkeys(dtypes.FLOATING, ("Floats", "float")),
    **dict.fromkeys(dtypes.COMPLEX, ("Complexes", "complex")),
}


class Annotator:
    """Builds a client's annotations. `nests` is a value's structure in each trace."""

    def __init__(self, names: ClientNamespace, taken: Iterable[str]) -> None:
        self.names = names
        self.typed_dicts: list[Class] = []
        """The TypedDicts, whose field names are string literals."""
        self.named_tuples: list[Class] = []
        self._taken = {*taken, "TypedDict"}

    def argument(self, nests: Sequence[Structure], label: str, casts: bool) -> str:
        """Return an argument's annotation; with `casts`, for any array of its kind."""
        options: list[str] = []
        groups: dict[object, list[Structure]] = defaultdict(list)
        for nest in nests:
            if isinstance(nest, TensorSpec):
                options += self._input(nest, casts)
            elif isinstance(nest, dict):
                groups[tuple(nest)].append(nest)
            elif is_nest(nest):
                groups[len(nest) if isinstance(nest, tuple) else list].append(nest)
        options += (self._container(group, label, casts) for group in groups.values())
        values = [x for x in nests if not (is_nest(x) or isinstance(x, TensorSpec))]
        return _union([*options, *self._choices(values)]) or self.names["Any"]

    def result(
        self, nests: Sequence[Structure], label: str
    ) -> tuple[str, dict[Keys, str]]:
        """Return a result's annotation, and the named tuple for each set of keys."""
        classes: dict[Keys, str] = {}
        records: dict[Keys, list[dict[str, Structure]]] = defaultdict(list)
        for path, record in (pair for x in nests for pair in records_in(x, label)):
            if (keys := tuple(record)) not in classes:
                classes[keys] = self._class_name(f"{path}_outputs")
            records[keys].append(record)
        for keys, same_keys in records.items():
            fields = tuple(
                Field(
                    name,
                    self._outputs([record[key] for record in same_keys], classes),
                    hides_method=name in ("count", "index"),
                )
                for key, name in field_names(keys).items()
            )
            self.named_tuples.append(
                Class(classes[keys], self.names["NamedTuple"], fields)
            )
        return self._outputs(nests, classes), classes

    def _input(self, spec: TensorSpec, casts: bool) -> list[str]:
        names, dtype = self.names, spec.dtype
        if spec.kind != "dense":
            rows = [f"{names['Sequence']}[{names['Any']}]"] * (spec.kind == "ragged")
            return [self._composite(spec), *rows]
        if not dtype or dtype.is_opaque:
            return [names["Any"]]
        if dtype is string:
            return [names["Strings"]]
        kind, python_class = _KINDS[dtype]
        if casts:
            return [self._array(dtype), names[kind]]
        return [f"{names['Only']}[{names.dtype(dtype)}, {names[python_class]}]"]

    def _container(self, group: Sequence[Structure], label: str, casts: bool) -> str:
        if isinstance(group[0], tuple):
            columns = zip(*group, strict=True)
            return self._tuple([self.argument(each, label, casts) for each in columns])
        if isinstance(group[0], list):
            items = self.argument([x for nest in group for x in nest], label, casts)
            return f"{self.names['Sequence']}[{items}]"
        fields = tuple(
            Field(repr(k), self.argument([x[k] for x in group], f"{label}_{k}", casts))
            for k in group[0]
        )
        name = self._class_name(f"{label}_dict")
        self.typed_dicts.append(Class(name, self.names["TypedDict"], fields))
        return name

    def _choices(self, values: Sequence[object]) -> list[str]:
        """Return the types of Python arguments, which a call must pass unchanged."""
        exact = [repr(x) for x in values if isinstance(x, int | str)]
        others = [self._class_of(x) for x in values if not isinstance(x, int | str)]
        if {*exact} == {"False", "True"}:
            return [self.names["bool"], *others]
        items = ", ".join(sorted({*exact}))
        return [f"{self.names['Literal']}[{items}]", *others] if exact else others

    def _outputs(self, nests: Iterable[Structure], classes: dict[Keys, str]) -> str:
        return _union(x for nest in nests for x in self._output(nest, classes))

    def _output(self, nest: Structure, classes: dict[Keys, str]) -> list[str]:
        names = self.names
        if isinstance(record := as_dict(nest), dict):
            return [classes[tuple(record)]]
        if is_nest(nest):
            return [self._tuple([self._outputs([item], classes) for item in nest])]
        if not isinstance(nest, TensorSpec):
            return [self._class_of(nest)]
        if nest.kind != "dense":
            return [self._composite(nest)]
        if not nest.dtype:
            return [names["Any"]]
        if nest.shape is None:  # Any covers a scalar, without forcing a check.
            return [self._array(nest.dtype), names["Any"]]
        if nest.shape:
            return [self._array(nest.dtype)]
        return [names["bytes"] if nest.dtype is string else names.dtype(nest.dtype)]

    def _array(self, dtype: DType) -> str:
        return f"{self.names['NDArray']}[{self.names.dtype(dtype)}]"

    def _composite(self, spec: TensorSpec) -> str:
        if spec.kind in ("ragged", "sparse"):
            return self.names[spec.kind.title()]
        return self._tuple([self.names["Any"]] * len(spec.components))

    def _tuple(self, items: Sequence[str]) -> str:
        return f"{self.names['tuple']}[{', '.join(items) or '()'}]"

    def _class_of(self, value: object) -> str:
        if value is None:
            return "None"
        is_plain = type(value) in (bool, int, float, str)
        return self.names[type(value).__name__ if is_plain else "Any"]

    def _class_name(self, label: str) -> str:
        name = identifier(pascal_case(identifier(label, "call")), "Call")
        return claim(name, self._taken)


def field_names(keys: Iterable[str]) -> dict[str, str]:
    return python_names(keys, "output", ["mro"])  # A field `mro` would break the class.


def records_in(
    nest: Structure, label: str
) -> Iterator[tuple[str, dict[str, Structure]]]:
    if isinstance(record := as_dict(nest), dict):
        yield label, record
        for key, item in record.items():
            yield from records_in(item, f"{label}_{key}")
    elif is_nest(nest):
        for item in nest:
            yield from records_in(item, label)


def _union(options: Iterable[str]) -> str:
    return " | ".join(dict.fromkeys(options))
