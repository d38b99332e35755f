"""Module attributes that are imported on first use, to keep start-up short."""

import sys
from collections.abc import Mapping, Sequence


def import_on_first_use(
    module: str, package: str, imports: Mapping[str, Sequence[str]]
) -> list[str]:
    """Give `module` a `__getattr__` for the names in `imports`, and return them.

    `{"a": ["b"]}` stands for `from package.a import b`.
    """
    sources = {name: source for source, names in imports.items() for name in names}
    namespace = vars(sys.modules[module])

    def load(name: str) -> object:
        if name not in sources:
            raise AttributeError(f"module {module!r} has no attribute {name!r}")
        source = __import__(f"{package}.{sources[name]}", fromlist=[name])
        namespace[name] = getattr(source, name)
        return namespace[name]

    namespace["__getattr__"] = load
    return list(sources)
