//! The rows that pass from the probing tasks to the one that renumbers them.

use std::sync::Arc;

use datafusion::arrow::compute::SortOptions;
use datafusion::arrow::datatypes::{DataType, Field};
use datafusion::physical_expr::expressions::Column;
use datafusion::physical_expr::{LexOrdering, PhysicalSortExpr};

/// The columns that lead each probed row: its part, its position there, and on a closing row the
/// number of parts, which is otherwise 0. A closing row's position is its part's length.
pub(super) fn leading_fields() -> [Field; 3] {
    let field = |(name, data_type)| Field::new(name, data_type, false);
    [
        ("part", DataType::UInt64),
        ("position", DataType::Int64),
        ("parts", DataType::UInt64),
    ]
    .map(field)
}

pub(super) fn part_order() -> LexOrdering {
    let key = |name, index| {
        PhysicalSortExpr::new(Arc::new(Column::new(name, index)), SortOptions::default())
    };
    [key("part", 0), key("position", 1)].into()
}
