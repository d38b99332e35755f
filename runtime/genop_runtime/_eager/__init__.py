"""The backend that runs each op at once."""
