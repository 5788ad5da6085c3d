from collections.abc import Sequence

from ._arguments import ArrowArray, ArrowStream

DATAFUSION_VERSION: str

def call_scalar(
    name: str,
    constants: Sequence[ArrowArray | None],
    columns: ArrowStream,
    *,
    idx_type: str | None = None,
    style: str | None = None,
    axis: int | None = None,
) -> ArrowStream: ...
def scalar_capsules() -> list[object]: ...
def table_diff(x: ArrowStream, y: ArrowStream, idx_type: str) -> ArrowStream: ...
def graph_dfs(edges: ArrowStream, sources: ArrowStream, order_by: str | None) -> ArrowStream: ...
def graph_toposort(
    edges: ArrowStream, sources: ArrowStream | None, on_cycle: str | None, style: str
) -> ArrowStream: ...
def graph_cycles(edges: ArrowStream) -> ArrowStream: ...
