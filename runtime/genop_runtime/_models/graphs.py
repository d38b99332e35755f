"""Loading a graph that stands alone, such as a frozen one."""

from .._graph.graph import Graph
from ..errors import Error
from ..protos.files import AnyPath, Kind, as_path, identify, misplaced
from .restoring import import_graph


def load_graph(path: AnyPath) -> Graph:
    """The graph in a GraphDef or MetaGraphDef file, binary or text."""
    file = as_path(path)
    found = identify(file)
    if not found or found.kind not in (Kind.GRAPH, Kind.META_GRAPH):
        raise misplaced(file, found, "a GraphDef or a MetaGraphDef")
    try:
        return import_graph(getattr(found.message, "graph_def", found.message))
    except Error as error:
        raise error.within(f"cannot load {path}") from None
