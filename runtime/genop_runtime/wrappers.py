"""What generated packages import. Within a package format, none of this changes."""

from ._binding.wrappers import *  # noqa: F403
