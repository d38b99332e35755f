"""What a graph holds beside its nodes: functions, prefixes, and what is known of it."""

from functools import partial

from .. import dtypes, protos
from .._c import functions
from .._c.graphs import CGraph
from .._core.function import Function, Library
from ..protos.graphs import function_attrs


class Store(CGraph):
    """The state behind a `Graph`, which its backends, views and sessions share."""

    def __init__(self) -> None:
        super().__init__()
        self.root: object = None
        """For a body's graph, the owner of the outermost backend around it."""
        self.traced = Library()
        self.imported: set[str] = set()
        """The names of the functions that came with a GraphDef."""
        self.shape_revision = 0
        self._read = Library()
        self._prefixes: dict[str, int] = {}

    def fresh_prefix(self, base: str) -> str:
        with self.lock:
            prefix, suffix = base, self._prefixes.get(base, 0)
            while prefix in self._prefixes:
                suffix += 1
                prefix = f"{base}_{suffix}"
            self._prefixes[prefix] = 0
            self._prefixes[base] = suffix
            return prefix

    def add_function(self, function: Function) -> None:
        with self.lock:
            self.traced.add(function, partial(functions.add_function, self))

    def has_function(self, name: str) -> bool:
        return name in self.traced or name in self.imported

    def function(self, name: str) -> Function:
        """A traced or an imported function."""
        with self.lock:
            if name not in self.traced and name not in self._read:
                self._read = _read_functions(functions.definitions(self))
            return self.traced.get(name) or self._read[name]


def _read_functions(definitions: list[bytes]) -> Library:
    library, links = Library(), []
    for definition in definitions:
        function_def = protos.parse("FunctionDef", definition)
        signature, nodes = function_def.signature, function_def.node_def
        inputs, outputs = (
            tuple(dtypes.from_code(arg.type) for arg in args if arg.type)
            for args in (signature.input_arg, signature.output_arg)
        )
        callees: dict[str, Function] = {}  # Filled last: a function may call itself.
        links.append(
            (callees, [name for n in nodes for name in (n.op, *function_attrs(n))])
        )
        library[signature.name] = Function(
            signature.name, inputs, outputs, definition, callees, signature.is_stateful
        )
    for callees, names in links:
        callees.update((name, library[name]) for name in names if name in library)
    return library
