"""A graph's TF_Graph together with its function library and name prefixes."""

from .. import protos
from ..c.tf_graph import CGraph
from ..op_defs.function import Function


class GraphState(CGraph):
    """The state of a `Graph`, shared with its backends, operations and sessions."""

    def __init__(self) -> None:
        super().__init__()
        self.root: object = None
        """For a function body's graph, the owner of the outermost enclosing backend."""
        self.traced: dict[str, Function] = {}
        self.imported: set[str] = set()
        """The names of the functions that came with a GraphDef."""
        self.parsed: dict[str, Function] = {}
        """Those functions, once one has been asked for."""
        self.uses_other_devices = False
        """Whether a node or a function names a device other than the first CPU."""
        self.shape_revision = 0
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

    def check_import(self, graph_def: "protos.GraphDef") -> None:
        """Raise if this graph must not take these nodes."""

    def has_function(self, name: str) -> bool:
        return name in self.traced or name in self.imported
