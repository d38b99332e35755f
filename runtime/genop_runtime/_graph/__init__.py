"""The backend that adds nodes to a graph, and the sessions that run it."""
