//! A `sum` of integers wraps around past 64 bits.
//!
//! Its accumulators use `add_wrapping`.
//! <https://docs.rs/datafusion-functions-aggregate/55.3.0/src/datafusion_functions_aggregate/sum.rs.html>

use std::collections::HashMap;
use std::fmt::Debug;
use std::hash::Hash;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use datafusion::arrow::array::{
    Array, ArrayRef, ArrowNativeTypeOp, AsArray, BooleanArray, PrimitiveArray,
};
use datafusion::arrow::compute::cast;
use datafusion::arrow::datatypes::{
    ArrowPrimitiveType, DataType, FieldRef, Int32Type, Int64Type, UInt64Type,
};
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::common::utils::SingleRowListArrayBuilder;
use datafusion::common::{DFSchema, DataFusionError, Result, ScalarValue, exec_datafusion_err};
use datafusion::functions_aggregate::sum::{Sum, sum_udaf};
use datafusion::logical_expr::function::{AccumulatorArgs, StateFieldsArgs};
use datafusion::logical_expr::utils::AggregateOrderSensitivity;
use datafusion::logical_expr::{
    Accumulator, AggregateUDF, AggregateUDFImpl, EmitTo, Expr, ExprSchemable, GroupsAccumulator,
    LogicalPlan, ReversedUDAF, Signature, Volatility,
};
use datafusion_functions_aggregate_common::aggregate::groups_accumulator::prim_op::PrimitiveGroupsAccumulator;

use super::rule::{Rewritten, aggregate_call, rewrite_expressions};

const INTEGERS: [DataType; 2] = [DataType::Int64, DataType::UInt64];

pub(super) fn function() -> AggregateUDF {
    CheckedSum(Signature::uniform(
        1,
        [&INTEGERS[..], &[DataType::Int32]].concat(),
        Volatility::Immutable,
    ))
    .into()
}

pub(super) fn correct(plan: LogicalPlan) -> Rewritten {
    rewrite_expressions(plan, |expr, schema| {
        expr.transform_up(|mut expr| {
            if let Some((sum, [argument])) = aggregate_call(&mut expr)
                && sum.inner().is::<Sum>()
                && INTEGERS.contains(&argument.get_type(schema)?)
            {
                *sum = Arc::new(function());
                spare_cast(&mut expr, schema)?;
                return Ok(Transformed::yes(expr));
            }
            Ok(Transformed::no(expr))
        })
    })
}

/// DataFusion widens an Int32 before it adds it, which takes longer than adding does.
fn spare_cast(sum: &mut Expr, schema: &DFSchema) -> Result<()> {
    if let Expr::AggregateFunction(call) = sum
        && !call.params.distinct
        && let [wide] = &mut call.params.args[..]
        && wide.get_type(schema)? == DataType::Int64
        && let Expr::Cast(cast) = wide
        && cast.expr.get_type(schema)? == DataType::Int32
    {
        *wide = std::mem::take(&mut cast.expr);
    }
    Ok(())
}

fn overflow(data_type: DataType) -> DataFusionError {
    exec_datafusion_err!(
        "a sum overflows {data_type}. Cast its argument to DECIMAL(38, 0) or DOUBLE"
    )
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct CheckedSum(Signature);

impl AggregateUDFImpl for CheckedSum {
    fn name(&self) -> &str {
        "checked_sum"
    }

    fn signature(&self) -> &Signature {
        &self.0
    }

    fn return_type(&self, arguments: &[DataType]) -> Result<DataType> {
        Ok(match &arguments[0] {
            DataType::Int32 => DataType::Int64,
            wide => wide.clone(),
        })
    }

    fn state_fields(&self, arguments: StateFieldsArgs) -> Result<Vec<FieldRef>> {
        sum_udaf().state_fields(arguments)
    }

    fn accumulator(&self, arguments: AccumulatorArgs) -> Result<Box<dyn Accumulator>> {
        Ok(match arguments.return_type() {
            DataType::Int64 => Box::new(Total::<Int64Type>::new(arguments.is_distinct)),
            _ => Box::new(Total::<UInt64Type>::new(arguments.is_distinct)),
        })
    }

    fn groups_accumulator_supported(&self, arguments: AccumulatorArgs) -> bool {
        !arguments.is_distinct
    }

    fn create_groups_accumulator(
        &self,
        arguments: AccumulatorArgs,
    ) -> Result<Box<dyn GroupsAccumulator>> {
        Ok(Box::new(match arguments.return_type() {
            DataType::Int64 => GroupTotals::new::<Int64Type>(),
            _ => GroupTotals::new::<UInt64Type>(),
        }))
    }

    fn reverse_expr(&self) -> ReversedUDAF {
        ReversedUDAF::Identical
    }

    fn order_sensitivity(&self) -> AggregateOrderSensitivity {
        AggregateOrderSensitivity::Insensitive
    }
}

/// One sum, in 128 bits. It also serves a window's frame, which values leave again.
#[derive(Debug)]
struct Total<T: ArrowPrimitiveType> {
    total: i128,
    count: i64,
    /// For `DISTINCT`, how often each value is there.
    repeats: Option<HashMap<T::Native, i64>>,
}

impl<T: ArrowPrimitiveType<Native: Into<i128> + Eq + Hash>> Total<T> {
    fn new(is_distinct: bool) -> Self {
        Self {
            total: 0,
            count: 0,
            repeats: is_distinct.then(HashMap::new),
        }
    }

    /// Adds `values` if `sign` is 1, and takes them out if it is -1.
    fn add(&mut self, values: &ArrayRef, sign: i64) {
        self.count += sign * (values.len() - values.null_count()) as i64;
        let change: i128 = match &mut self.repeats {
            None => match values.as_primitive_opt::<Int32Type>() {
                Some(narrow) => exact_sum(narrow),
                None => exact_sum(values.as_primitive::<T>()),
            },
            Some(repeats) => {
                let is_first_or_last = |value: &T::Native| {
                    let before = repeats.remove(value).unwrap_or(0);
                    repeats.extend((before + sign > 0).then_some((*value, before + sign)));
                    before == 0 || before + sign == 0
                };
                let changed = values
                    .as_primitive::<T>()
                    .iter()
                    .flatten()
                    .filter(is_first_or_last);
                changed.map(Into::into).sum()
            }
        };
        self.total += i128::from(sign) * change;
    }
}

fn exact_sum<T: ArrowPrimitiveType<Native: Into<i128>>>(values: &PrimitiveArray<T>) -> i128 {
    // The two halves of each value are added apart, as that compiles to vector code.
    let parts = values.values().chunks(1 << 30).map(|part| {
        let (high, low) = part.iter().fold((0_i64, 0_i64), |(high, low), value| {
            let value: i128 = (*value).into();
            (high + (value >> 32) as i64, low + i64::from(value as u32))
        });
        (i128::from(high) << 32) + i128::from(low)
    });
    // Taking the NULL rows out again is much faster than to ask of each row whether it is one.
    let number = |row: usize| -> i128 { values.value(row).into() };
    let hidden =
        (values.nulls()).map_or(0, |nulls| (!nulls.inner()).set_indices().map(number).sum());
    parts.sum::<i128>() - hidden
}

impl<T> Accumulator for Total<T>
where
    T: ArrowPrimitiveType<Native: Into<i128> + TryFrom<i128> + Eq + Hash> + Debug,
{
    fn update_batch(&mut self, values: &[ArrayRef]) -> Result<()> {
        self.add(&values[0], 1);
        Ok(())
    }

    fn retract_batch(&mut self, values: &[ArrayRef]) -> Result<()> {
        self.add(&values[0], -1);
        Ok(())
    }

    fn supports_retract_batch(&self) -> bool {
        true
    }

    fn merge_batch(&mut self, states: &[ArrayRef]) -> Result<()> {
        match states[0].as_list_opt::<i32>() {
            Some(lists) => lists.iter().flatten().for_each(|list| self.add(&list, 1)),
            None => self.add(&states[0], 1),
        }
        Ok(())
    }

    fn state(&mut self) -> Result<Vec<ScalarValue>> {
        let Some(repeats) = &self.repeats else {
            return Ok(vec![self.evaluate()?]);
        };
        let values = PrimitiveArray::<T>::from_iter_values(repeats.keys().copied());
        let list = SingleRowListArrayBuilder::new(Arc::new(values));
        Ok(vec![list.build_list_scalar()])
    }

    fn evaluate(&mut self) -> Result<ScalarValue> {
        let total = T::Native::try_from(self.total).map_err(|_| overflow(T::DATA_TYPE))?;
        ScalarValue::new_primitive::<T>((self.count > 0).then_some(total), &T::DATA_TYPE)
    }

    fn size(&self) -> usize {
        let entries = self.repeats.as_ref().map_or(0, HashMap::capacity);
        size_of_val(self) + entries * size_of::<(T::Native, i64)>()
    }
}

/// A sum for each group. DataFusion's loop takes no step that can fail, so the step raises a flag.
struct GroupTotals {
    totals: Box<dyn GroupsAccumulator>,
    has_overflowed: Arc<AtomicBool>,
    data_type: DataType,
}

impl GroupTotals {
    fn new<T: ArrowPrimitiveType + Send>() -> Self {
        let has_overflowed = Arc::new(AtomicBool::new(false));
        let flag = Arc::clone(&has_overflowed);
        let add = move |total: &mut T::Native, value| match total.add_checked(value) {
            Ok(sum) => *total = sum,
            Err(_) => flag.store(true, Ordering::Relaxed),
        };
        Self {
            totals: Box::new(PrimitiveGroupsAccumulator::<T, _>::new(&T::DATA_TYPE, add)),
            has_overflowed,
            data_type: T::DATA_TYPE,
        }
    }
}

impl GroupsAccumulator for GroupTotals {
    fn update_batch(
        &mut self,
        values: &[ArrayRef],
        groups: &[usize],
        filter: Option<&BooleanArray>,
        group_count: usize,
    ) -> Result<()> {
        let values = [cast(&values[0], &self.data_type)?];
        (self.totals).update_batch(&values, groups, filter, group_count)?;
        match self.has_overflowed.load(Ordering::Relaxed) {
            true => Err(overflow(self.data_type.clone())),
            false => Ok(()),
        }
    }

    fn merge_batch(&mut self, states: &[ArrayRef], groups: &[usize], count: usize) -> Result<()> {
        self.update_batch(states, groups, None, count)
    }

    fn evaluate(&mut self, emit_to: EmitTo) -> Result<ArrayRef> {
        self.totals.evaluate(emit_to)
    }

    fn state(&mut self, emit_to: EmitTo) -> Result<Vec<ArrayRef>> {
        self.totals.state(emit_to)
    }

    fn convert_to_state(
        &self,
        values: &[ArrayRef],
        filter: Option<&BooleanArray>,
    ) -> Result<Vec<ArrayRef>> {
        (self.totals).convert_to_state(&[cast(&values[0], &self.data_type)?], filter)
    }

    fn size(&self) -> usize {
        self.totals.size()
    }
}
