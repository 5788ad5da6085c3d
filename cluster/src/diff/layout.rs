//! The rows that pass between the steps of a difference.
//!
//! Each has its part of `x` and its position there, and then the columns that the query wants. A part also
//! has one *closing* row, which holds its length.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, Int64Array, RecordBatch, new_null_array};
use datafusion::arrow::compute::SortOptions;
use datafusion::arrow::datatypes::{DataType, Field, FieldRef, Schema, SchemaRef};
use datafusion::common::Result;
use datafusion::physical_expr::expressions::Column;
use datafusion::physical_expr::{LexOrdering, PhysicalSortExpr};

pub(super) const PART: usize = 0;
pub(super) const POSITION: usize = 1;
/// NULL but in a closing row.
pub(super) const LENGTH: usize = 2;
pub(super) const LEADING: usize = 3;

/// The last column, where rows are split by hash.
pub(super) const KEY: &str = "key";

/// The columns of rows that carry these `fields`, which are renamed so that no two names can clash.
pub(super) fn schema(fields: &[FieldRef], key_type: Option<DataType>) -> SchemaRef {
    let leading = [("part", false), ("position", false), ("length", true)];
    let leading = leading.map(|(name, is_nullable)| Field::new(name, DataType::Int64, is_nullable));
    let carried = fields.iter().map(|field| {
        Field::clone(field)
            .with_name(format!("x.{}", field.name()))
            .with_nullable(true)
    });
    let key = key_type.map(|key_type| Field::new(KEY, key_type, true));
    Arc::new(Schema::new(Vec::from_iter(
        leading.into_iter().chain(carried).chain(key),
    )))
}

/// The column of the result that a carried `field` stands for.
pub(super) fn uncarried(field: &FieldRef) -> FieldRef {
    Arc::new(Field::clone(field).with_name(field.name().strip_prefix("x.").unwrap_or_default()))
}

pub(super) fn part_order() -> LexOrdering {
    let key = |name, index| {
        PhysicalSortExpr::new(Arc::new(Column::new(name, index)), SortOptions::default())
    };
    [key("part", PART), key("position", POSITION)].into()
}

/// Rows of `part`, whose `columns` start with their positions.
pub(super) fn rows(
    schema: &SchemaRef,
    part: usize,
    mut columns: Vec<ArrayRef>,
) -> Result<RecordBatch> {
    let len = columns[0].len();
    columns.insert(PART, Arc::new(Int64Array::from_value(part as i64, len)));
    columns.insert(LENGTH, new_null_array(&DataType::Int64, len));
    Ok(RecordBatch::try_new(Arc::clone(schema), columns)?)
}

/// A closing row that sorts as `[part, position]` does.
pub(super) fn closing_row(
    schema: &SchemaRef,
    [part, position]: [i64; 2],
    length: usize,
) -> Result<RecordBatch> {
    let leading = [part, position, length as i64].map(|n| Arc::new(Int64Array::from(vec![n])) as _);
    let others = schema.fields()[LEADING..]
        .iter()
        .map(|field| new_null_array(field.data_type(), 1));
    Ok(RecordBatch::try_new(
        Arc::clone(schema),
        leading.into_iter().chain(others).collect(),
    )?)
}
