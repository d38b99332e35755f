"""The backend that runs each op immediately."""
