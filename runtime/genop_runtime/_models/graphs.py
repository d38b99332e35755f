"""Loading a graph file, such as a frozen graph."""

from .. import Graph, protos
from ..errors import Error
from ..protos.files import AnyPath, as_path, identify, wrong_file_error
from .restoring import import_graph


def load_graph(path: AnyPath) -> Graph:
    """Load the graph in a GraphDef or MetaGraphDef file, binary or text."""
    file = as_path(path)
    found = identify(file)
    message = found.message if found else None
    graph_def = getattr(message, "graph_def", message)
    if not isinstance(graph_def, protos.GraphDef):
        raise wrong_file_error(file, found, "a GraphDef or a MetaGraphDef")
    try:
        return import_graph(graph_def)
    except Error as error:
        raise error.within(f"cannot load {path}") from None
