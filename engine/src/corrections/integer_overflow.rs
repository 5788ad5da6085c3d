//! `+`, `-` and `*` on integers wrap around, so the INT 50000 times 60000 is negative.
//!
//! The physical expression has a switch for this, but no setting reaches it, constant folding ignores
//! it, and a plan loses it on its way to a cluster.
//! <https://github.com/apache/datafusion/issues/17539>
//!
//! So an operator becomes a function that checks, unless its operands are too small to overflow.

use std::ops::RangeInclusive;
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, Datum};
use datafusion::arrow::compute::kernels::numeric;
use datafusion::arrow::datatypes::{DataType, Field, FieldRef};
use datafusion::arrow::error::ArrowError;
use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::common::{DFSchema, DataFusionError, Result, ScalarValue, exec_datafusion_err};
use datafusion::logical_expr::{
    BinaryExpr, ColumnarValue, Expr, ExprSchemable, LogicalPlan, Operator, ReturnFieldArgs,
    ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature, Volatility, lit,
};
use datafusion::physical_expr_common::datum::apply;

use super::rule::{Rewritten, rewrite_expressions};

const OPERATORS: [Operator; 3] = [Operator::Plus, Operator::Minus, Operator::Multiply];

pub(super) fn functions() -> [ScalarUDF; 3] {
    OPERATORS.map(checked)
}

fn checked(operator: Operator) -> ScalarUDF {
    let signature = Signature::any(2, Volatility::Immutable);
    Checked {
        operator,
        signature,
    }
    .into()
}

/// An integer expression's type, and bounds on its value.
#[derive(Clone)]
struct Bounds {
    data_type: DataType,
    values: RangeInclusive<i128>,
}

impl Bounds {
    fn of_type(data_type: &DataType) -> Option<Self> {
        let bits = 8 * data_type
            .primitive_width()
            .filter(|_| data_type.is_integer())?;
        let values = match data_type.is_signed_integer() {
            true => -(1 << (bits - 1))..=(1 << (bits - 1)) - 1,
            false => 0..=(1 << bits) - 1,
        };
        let data_type = data_type.clone();
        Some(Self { data_type, values })
    }

    /// These bounds narrowed to `values`, if those lie within them.
    fn narrowed(&self, values: RangeInclusive<i128>) -> Option<Self> {
        (self.values.contains(values.start()) && self.values.contains(values.end())).then(|| Self {
            data_type: self.data_type.clone(),
            values,
        })
    }
}

pub(super) fn correct(plan: LogicalPlan) -> Rewritten {
    rewrite_expressions(plan, |expr, schema| {
        // The bounds of the operands that have been visited, and whose operator has not.
        let mut operands: Vec<Option<Bounds>> = Vec::new();
        expr.transform_up(|expr| {
            let mut count = 0;
            expr.apply_children(|_| {
                count += 1;
                Ok(TreeNodeRecursion::Continue)
            })?;
            let own = operands.split_off(operands.len() - count);
            let (expr, bounds) = correct_operator(expr, &own, schema)?;
            operands.push(bounds);
            Ok(expr)
        })
    })
}

fn correct_operator(
    expr: Expr,
    operands: &[Option<Bounds>],
    schema: &DFSchema,
) -> Result<(Transformed<Expr>, Option<Bounds>)> {
    let (operator, a, b) = match (&expr, operands) {
        (Expr::BinaryExpr(BinaryExpr { op, .. }), [Some(a), Some(b)])
            if OPERATORS.contains(op) && a.data_type == b.data_type =>
        {
            (*op, a.values.clone(), b)
        }
        (Expr::Negative(_), [Some(b)]) => (Operator::Minus, 0..=0, b),
        _ => {
            let bounds = bounds(&expr, operands, schema);
            return Ok((Transformed::no(expr), bounds));
        }
    };
    let result = |a: &i128, b: &i128| match operator {
        Operator::Plus => a + b,
        Operator::Minus => a - b,
        _ => a.saturating_mul(*b),
    };
    let mut ends = [a.start(), a.end()]
        .map(|a| [result(a, b.values.start()), result(a, b.values.end())])
        .concat();
    ends.sort();
    let all = Bounds::of_type(&b.data_type);
    if let Some(bounds) = all.as_ref().and_then(|all| all.narrowed(ends[0]..=ends[3])) {
        return Ok((Transformed::no(expr), Some(bounds)));
    }
    let arguments = match expr {
        Expr::BinaryExpr(BinaryExpr { left, right, .. }) => vec![*left, *right],
        Expr::Negative(value) => vec![lit(ScalarValue::new_zero(&b.data_type)?), *value],
        other => return Ok((Transformed::no(other), all)),
    };
    Ok((Transformed::yes(checked(operator).call(arguments)), all))
}

/// `None` if `expr` is no integer.
fn bounds(expr: &Expr, operands: &[Option<Bounds>], schema: &DFSchema) -> Option<Bounds> {
    match (expr, operands) {
        // Asking for a type walks the whole expression, which is slow in a long chain. Of two values
        // that are no integers, only a difference can be one: that of two dates.
        (Expr::BinaryExpr(binary), [None, None]) if binary.op != Operator::Minus => None,
        (Expr::ScalarFunction(call), [Some(a), _]) if call.func.inner().is::<Checked>() => {
            Bounds::of_type(&a.data_type)
        }
        _ => {
            let all = Bounds::of_type(&expr.get_type(schema).ok()?)?;
            let known = match (expr, operands) {
                (Expr::Cast(_), [Some(value)]) => Some(value.values.clone()),
                (Expr::Literal(value, _), _) => match value.cast_to(&DataType::Decimal128(38, 0)) {
                    Ok(ScalarValue::Decimal128(Some(value), ..)) => Some(value..=value),
                    _ => None,
                },
                _ => None,
            };
            Some(known.and_then(|known| all.narrowed(known)).unwrap_or(all))
        }
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Checked {
    operator: Operator,
    signature: Signature,
}

impl ScalarUDFImpl for Checked {
    fn name(&self) -> &str {
        match self.operator {
            Operator::Plus => "checked_add",
            Operator::Minus => "checked_subtract",
            _ => "checked_multiply",
        }
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, arguments: &[DataType]) -> Result<DataType> {
        Ok(arguments[0].clone())
    }

    fn return_field_from_args(&self, arguments: ReturnFieldArgs) -> Result<FieldRef> {
        let fields = arguments.arg_fields;
        let is_nullable = fields.iter().any(|field| field.is_nullable());
        let data_type = fields[0].data_type().clone();
        Ok(Arc::new(Field::new(self.name(), data_type, is_nullable)))
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        let kernel: fn(&dyn Datum, &dyn Datum) -> Result<ArrayRef, ArrowError> = match self.operator
        {
            Operator::Plus => numeric::add,
            Operator::Minus => numeric::sub,
            _ => numeric::mul,
        };
        apply(&call.args[0], &call.args[1], kernel).map_err(|error| match error {
            DataFusionError::ArrowError(ref cause, _)
                if let ArrowError::ArithmeticOverflow(what) = cause.as_ref() =>
            {
                let operation = what.trim_start_matches("Overflow happened on: ");
                let data_type = call.return_field.data_type();
                exec_datafusion_err!(
                    "{operation} overflows {data_type}. Cast an operand to a wider type, such as \
                     BIGINT, DECIMAL(38, 0) or DOUBLE"
                )
            }
            other => other,
        })
    }
}
