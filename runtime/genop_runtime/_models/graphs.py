"""Loading a graph that stands alone, such as a frozen one."""

from .. import protos
from .._graph.graph import Graph
from ..errors import Error
from ..protos.files import AnyPath, as_path, identify, misplaced
from .restoring import import_graph


def load_graph(path: AnyPath) -> Graph:
    """The graph in a GraphDef or MetaGraphDef file, binary or text."""
    file = as_path(path)
    found = identify(file)
    message = found.message if found else None
    graph_def = getattr(message, "graph_def", message)
    if not isinstance(graph_def, protos.GraphDef):
        raise misplaced(file, found, "a GraphDef or a MetaGraphDef")
    try:
        return import_graph(graph_def)
    except Error as error:
        raise error.within(f"cannot load {path}") from None
