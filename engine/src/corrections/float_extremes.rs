//! Under `GROUP BY`, the `max` of 9, NaN and 1 is 1, and that of minus infinity is finite.
//!
//! The grouped accumulators let NaN replace any value and any value replace NaN, and start from the
//! least finite number. Without groups, `min` and `max` follow the order of `ORDER BY`, as these do.
//! <https://docs.rs/datafusion-functions-aggregate/55.3.0/src/datafusion_functions_aggregate/min_max.rs.html>

use std::cmp::Ordering;
use std::sync::Arc;

use datafusion::arrow::array::ArrowNativeTypeOp;
use datafusion::arrow::datatypes::{
    ArrowPrimitiveType, DataType, Float16Type, Float32Type, Float64Type,
};
use datafusion::common::Result;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::functions_aggregate::min_max::{Max, Min, max_udaf, min_udaf};
use datafusion::logical_expr::function::AccumulatorArgs;
use datafusion::logical_expr::utils::AggregateOrderSensitivity;
use datafusion::logical_expr::{
    Accumulator, AggregateUDF, AggregateUDFImpl, Expr, ExprSchemable, GroupsAccumulator,
    LogicalPlan, Signature, Volatility,
};
use datafusion_functions_aggregate_common::aggregate::groups_accumulator::prim_op::PrimitiveGroupsAccumulator;

use super::rule::{Rewritten, rewrite_expressions};

pub(super) fn functions() -> [AggregateUDF; 2] {
    [Ordering::Less, Ordering::Greater].map(extreme)
}

fn extreme(wanted: Ordering) -> AggregateUDF {
    let floats = vec![DataType::Float16, DataType::Float32, DataType::Float64];
    let signature = Signature::uniform(1, floats, Volatility::Immutable);
    Extreme { wanted, signature }.into()
}

pub(super) fn correct(plan: LogicalPlan) -> Rewritten {
    rewrite_expressions(plan, |expr, schema| {
        expr.transform_up(|mut expr| {
            if let Expr::AggregateFunction(call) = &mut expr
                && let is_max = call.func.inner().is::<Max>()
                && (is_max || call.func.inner().is::<Min>())
                && call.params.args[0].get_type(schema)?.is_floating()
            {
                let wanted = if is_max {
                    Ordering::Greater
                } else {
                    Ordering::Less
                };
                (call.func, call.params.distinct) = (Arc::new(extreme(wanted)), false);
                return Ok(Transformed::yes(expr));
            }
            Ok(Transformed::no(expr))
        })
    })
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Extreme {
    /// How a value compares with the best so far, if it is better.
    wanted: Ordering,
    signature: Signature,
}

impl Extreme {
    fn by_group<T: ArrowPrimitiveType + Send>(&self) -> Box<dyn GroupsAccumulator> {
        let wanted = self.wanted;
        let keep_better = move |best: &mut T::Native, value: T::Native| {
            if value.compare(*best) == wanted {
                *best = value;
            }
        };
        let worst = match wanted {
            Ordering::Greater => T::Native::MIN_TOTAL_ORDER,
            _ => T::Native::MAX_TOTAL_ORDER,
        };
        let extremes = PrimitiveGroupsAccumulator::<T, _>::new(&T::DATA_TYPE, keep_better);
        Box::new(extremes.with_starting_value(worst))
    }
}

impl AggregateUDFImpl for Extreme {
    fn name(&self) -> &str {
        match self.wanted {
            Ordering::Greater => "float_max",
            _ => "float_min",
        }
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, arguments: &[DataType]) -> Result<DataType> {
        Ok(arguments[0].clone())
    }

    fn accumulator(&self, arguments: AccumulatorArgs) -> Result<Box<dyn Accumulator>> {
        match self.wanted {
            Ordering::Greater => max_udaf().accumulator(arguments),
            _ => min_udaf().accumulator(arguments),
        }
    }

    fn groups_accumulator_supported(&self, _: AccumulatorArgs) -> bool {
        true
    }

    fn create_groups_accumulator(
        &self,
        arguments: AccumulatorArgs,
    ) -> Result<Box<dyn GroupsAccumulator>> {
        Ok(match arguments.return_type() {
            DataType::Float16 => self.by_group::<Float16Type>(),
            DataType::Float32 => self.by_group::<Float32Type>(),
            _ => self.by_group::<Float64Type>(),
        })
    }

    fn order_sensitivity(&self) -> AggregateOrderSensitivity {
        AggregateOrderSensitivity::Insensitive
    }
}
