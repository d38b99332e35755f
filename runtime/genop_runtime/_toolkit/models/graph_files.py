"""Loading a graph file, such as a frozen graph."""

from ..._binding import Graph, protos
from ..._binding.base.errors import Error
from ..._binding.base.paths import AnyPath, as_path
from ..._binding.graphs.state import GraphState
from ..formats.file_kinds import identify, wrong_file_error
from .loading import import_graph


def load_graph(path: AnyPath) -> Graph:
    """Load the graph in a GraphDef or MetaGraphDef file, binary or text."""
    file = as_path(path)
    found = identify(file)
    message = found.message if found else None
    graph_def = getattr(message, "graph_def", message)
    if not isinstance(graph_def, protos.GraphDef):
        raise wrong_file_error(file, found, "a GraphDef or a MetaGraphDef")
    try:
        return import_graph(graph_def, GraphState())
    except Error as error:
        raise error.within(f"cannot load {path}") from None
