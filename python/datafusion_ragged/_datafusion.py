"""The scalar functions in the SQL of DataFusion's Python package."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from . import _native

if TYPE_CHECKING:
    from datafusion import SessionContext


@dataclass
class _Exported:
    capsule: object

    def __datafusion_scalar_udf__(self) -> object:
        return self.capsule


def register_all(ctx: "SessionContext") -> None:
    """Add the scalar functions to a `datafusion.SessionContext`.

    Table functions and named arguments cannot cross into that package's SQL: use this module's
    `sql`, which takes its DataFrames as tables.

    >>> from datafusion import SessionContext
    >>> ctx = SessionContext()
    >>> register_all(ctx)
    >>> ctx.sql("SELECT list_diff([8, 3], [3]) AS kept").to_pydict()
    {'kept': [[8]]}
    """
    import datafusion

    # The two libraries share structs whose layout changes between major versions.
    needed = _native.DATAFUSION_VERSION.split(".")[0]
    if datafusion.__version__.split(".")[0] != needed:
        raise ImportError(
            f"datafusion_ragged needs datafusion {needed}.x, but {datafusion.__version__} is installed: "
            f"pip install 'datafusion=={needed}.*'"
        )
    if not isinstance(ctx, datafusion.SessionContext):
        raise TypeError(f"register_all: `ctx` must be a datafusion.SessionContext, got {type(ctx).__name__}")
    for capsule in _native.scalar_capsules():
        ctx.register_udf(datafusion.ScalarUDF.from_pycapsule(_Exported(capsule)))
