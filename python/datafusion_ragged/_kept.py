"""What the rest of the package needs to know of a `Graph`."""

from . import _native


class Kept:
    """A table that the engine holds."""

    _native: _native.Graph
