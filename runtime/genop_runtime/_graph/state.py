"""A graph's TF_Graph together with its function library and name prefixes."""

from functools import partial

from .. import dtypes, protos
from .._c import functions
from .._c.graphs import CGraph
from .._core.function import Function, FunctionLibrary
from .._values.op_traits import SAVED_GRADIENT
from ..protos.graphs import function_attrs


class GraphState(CGraph):
    """The state of a `Graph`, shared with its backends, operations and sessions."""

    def __init__(self) -> None:
        super().__init__()
        self.root: object = None
        """For a function body's graph, the owner of the outermost enclosing backend."""
        self.traced = FunctionLibrary()
        self.imported: set[str] = set()
        """The names of the functions that came with a GraphDef."""
        self.uses_other_devices = False
        """Whether a node or a function names a device other than the first CPU."""
        self.shape_revision = 0
        self._parsed = FunctionLibrary()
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
        """Return a traced or an imported function by name."""
        with self.lock:
            if name not in self.traced and name not in self._parsed:
                self._parsed = _parse_functions(functions.definitions(self))
            return self.traced.get(name) or self._parsed[name]


def _parse_functions(definitions: list[bytes]) -> FunctionLibrary:
    library, references = FunctionLibrary(), []
    for definition in definitions:
        function_def = protos.parse("FunctionDef", definition)
        signature, nodes = function_def.signature, function_def.node_def
        inputs, outputs = (
            tuple(dtypes.from_code(arg.type) for arg in args if arg.type)
            for args in (signature.input_arg, signature.output_arg)
        )
        callees: dict[str, Function] = {}  # Filled last: a function may call itself.
        names = [name for node in nodes for name in (node.op, *function_attrs(node))]
        saved = (n.attr[SAVED_GRADIENT] for n in nodes if SAVED_GRADIENT in n.attr)
        names += (attr.s.decode() for attr in saved)
        references.append((callees, names))
        library[signature.name] = Function(
            signature.name, inputs, outputs, definition, callees, signature.is_stateful
        )
    for callees, names in references:
        callees.update((name, library[name]) for name in names if name in library)
    return library
