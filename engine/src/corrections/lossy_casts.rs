//! `CAST(d AS INT) = 1` is false for the decimal 1.2345.
//!
//! The optimizer casts the constant instead of the column, which is right only where the cast loses
//! nothing. <https://github.com/apache/datafusion/issues/23095>
//!
//! Any cast can come to stand in a comparison once filters are pushed down, so each lossy one is hidden.

use datafusion::arrow::datatypes::DataType;
use datafusion::common::{DFSchema, Result};
use datafusion::logical_expr::{Expr, ExprSchemable, LogicalPlan};

use super::opaque::hide;
use super::rule::{Rewritten, rewrite_expressions};

pub(super) fn correct(plan: LogicalPlan) -> Rewritten {
    rewrite_expressions(plan, |expr, schema| {
        hide(expr, |part| is_lossy(part, schema))
    })
}

fn is_lossy(expr: &Expr, schema: &DFSchema) -> Result<bool> {
    let (value, to, gives_null) = match expr {
        Expr::Cast(cast) => (&cast.expr, cast.field.data_type(), false),
        Expr::TryCast(cast) => (&cast.expr, cast.field.data_type(), true),
        _ => return Ok(false),
    };
    let from = value.get_type(schema)?;
    let (Some(from_scale), Some(to_scale)) = (scale(&from), scale(to)) else {
        return Ok(false);
    };
    // A value that does not fit becomes NULL, and then compares with nothing.
    Ok(to_scale < from_scale || gives_null && from != *to)
}

/// The digits after the point, in an exact number.
fn scale(data_type: &DataType) -> Option<i8> {
    use DataType::*;
    match data_type {
        Decimal32(_, scale) | Decimal64(_, scale) | Decimal128(_, scale) | Decimal256(_, scale) => {
            Some(*scale)
        }
        Dictionary(_, values) => scale(values),
        other => other.is_integer().then_some(0),
    }
}
