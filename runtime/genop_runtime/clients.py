"""What generated clients import. Within a package format, none of this changes."""

from ._toolkit.models.clients import *  # noqa: F403
