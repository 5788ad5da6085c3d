//! A quicker `array_agg(value ORDER BY key)` over a whole table, which is how a vocabulary is made.
//!
//! DataFusion turns each value and each key into a `ScalarValue`, several times over and on one thread. That
//! suits many small groups. Here the columns stay arrays, and are sorted once.

use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray, UInt64Array};
use datafusion::arrow::compute::{SortColumn, SortOptions, lexsort_to_indices, take};
use datafusion::arrow::datatypes::{DataType, Field, FieldRef};
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::common::utils::SingleRowListArrayBuilder;
use datafusion::common::{DFSchema, Result, ScalarValue};
use datafusion::functions_aggregate::array_agg::{ArrayAgg, ArrayAggAccumulator};
use datafusion::logical_expr::expr::AggregateFunction;
use datafusion::logical_expr::expr_rewriter::NamePreserver;
use datafusion::logical_expr::function::{AccumulatorArgs, StateFieldsArgs};
use datafusion::logical_expr::{
    Accumulator, AggregateUDF, AggregateUDFImpl, Expr, ExprSchemable, LogicalPlan, Signature,
    Volatility,
};
use datafusion::optimizer::{ApplyOrder, OptimizerConfig, OptimizerRule};

#[derive(Debug)]
pub(crate) struct SortedLists;

impl OptimizerRule for SortedLists {
    fn name(&self) -> &str {
        "ragged_sorted_lists"
    }

    fn apply_order(&self) -> Option<ApplyOrder> {
        Some(ApplyOrder::TopDown)
    }

    fn rewrite(
        &self,
        plan: LogicalPlan,
        _: &dyn OptimizerConfig,
    ) -> Result<Transformed<LogicalPlan>> {
        let LogicalPlan::Aggregate(whole) = &plan else {
            return Ok(Transformed::no(plan));
        };
        // DataFusion may order equal keys otherwise, so its lists would not line up with ours.
        let is_left_out = |expr: &Expr| {
            Ok(matches!(expr, Expr::AggregateFunction(call)
            if !call.params.order_by.is_empty() && !suits(call, whole.input.schema())))
        };
        let has_left_out = |call: &Expr| call.exists(is_left_out).unwrap_or(true);
        if !whole.group_expr.is_empty() || whole.aggr_expr.iter().any(has_left_out) {
            return Ok(Transformed::no(plan));
        }
        let names = NamePreserver::new(&plan);
        plan.map_expressions(|expr| {
            let name = names.save(&expr);
            let replaced = expr.transform_up(|expr| match expr {
                Expr::AggregateFunction(call) if !call.params.order_by.is_empty() => Ok(
                    Transformed::yes(Expr::AggregateFunction(as_sorted_list(call))),
                ),
                other => Ok(Transformed::no(other)),
            })?;
            Ok(replaced.update_data(|expr| name.restore(expr)))
        })
    }
}

fn suits(AggregateFunction { func, params }: &AggregateFunction, input: &DFSchema) -> bool {
    let is_flat = |expr: &Expr| {
        (expr.get_type(input))
            .is_ok_and(|data_type| data_type.is_primitive() || data_type.is_string())
    };
    let keys = params.order_by.iter().map(|sort| &sort.expr);
    func.inner().is::<ArrayAgg>()
        && !params.distinct
        && params.null_treatment.is_none()
        && params.args.iter().chain(keys).all(is_flat)
}

fn as_sorted_list(AggregateFunction { mut params, .. }: AggregateFunction) -> AggregateFunction {
    let orders = (params.order_by.iter()).map(|sort| SortOptions::new(!sort.asc, sort.nulls_first));
    let func = Arc::new(AggregateUDF::from(SortedList {
        orders: orders.collect(),
        signature: Signature::variadic_any(Volatility::Immutable),
    }));
    (params.args).extend(params.order_by.drain(..).map(|sort| sort.expr));
    AggregateFunction { func, params }
}

/// Takes a value and then its keys.
#[derive(Debug, PartialEq, Eq, Hash)]
struct SortedList {
    orders: Vec<SortOptions>,
    signature: Signature,
}

impl AggregateUDFImpl for SortedList {
    fn name(&self) -> &str {
        "sorted_list"
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, arguments: &[DataType]) -> Result<DataType> {
        Ok(DataType::new_list(arguments[0].clone(), true))
    }

    fn state_fields(&self, arguments: StateFieldsArgs) -> Result<Vec<FieldRef>> {
        let list = |(i, column): (usize, &FieldRef)| {
            let list = DataType::new_list(column.data_type().clone(), true);
            Arc::new(Field::new(format!("{}[{i}]", arguments.name), list, true))
        };
        Ok(arguments
            .input_fields
            .iter()
            .enumerate()
            .map(list)
            .collect())
    }

    fn accumulator(&self, arguments: AccumulatorArgs) -> Result<Box<dyn Accumulator>> {
        let columns = (arguments.expr_fields.iter())
            .map(|column| ArrayAggAccumulator::try_new(column.data_type(), false));
        Ok(Box::new(Columns {
            columns: columns.collect::<Result<_>>()?,
            orders: self.orders.clone(),
        }))
    }
}

/// Each argument's rows, in the order of their arrival.
#[derive(Debug)]
struct Columns {
    columns: Vec<ArrayAggAccumulator>,
    orders: Vec<SortOptions>,
}

impl Accumulator for Columns {
    fn update_batch(&mut self, values: &[ArrayRef]) -> Result<()> {
        let mut pairs = self.columns.iter_mut().zip(values.chunks(1));
        pairs.try_for_each(|(column, values)| column.update_batch(values))
    }

    fn merge_batch(&mut self, states: &[ArrayRef]) -> Result<()> {
        let mut pairs = self.columns.iter_mut().zip(states.chunks(1));
        pairs.try_for_each(|(column, state)| column.merge_batch(state))
    }

    fn state(&mut self) -> Result<Vec<ScalarValue>> {
        self.columns.iter_mut().map(Accumulator::evaluate).collect()
    }

    fn evaluate(&mut self) -> Result<ScalarValue> {
        let mut lists = self.state()?;
        if lists[0].is_null() {
            return Ok(lists.swap_remove(0));
        }
        let rows = |list: &ScalarValue| Ok(list.to_array()?.as_list::<i32>().value(0));
        let mut columns: Vec<ArrayRef> = lists.iter().map(rows).collect::<Result<_>>()?;
        let values = columns.remove(0);
        // Rows with equal keys stay in the order of their arrival.
        columns.push(Arc::new(UInt64Array::from_iter_values(
            0..values.len() as u64,
        )));
        let keys = columns
            .into_iter()
            .enumerate()
            .map(|(i, values)| SortColumn {
                values,
                options: self.orders.get(i).copied(),
            });
        let sorted = take(
            &values,
            &lexsort_to_indices(&Vec::from_iter(keys), None)?,
            None,
        )?;
        Ok(SingleRowListArrayBuilder::new(sorted).build_list_scalar())
    }

    fn size(&self) -> usize {
        size_of_val(self) + self.columns.iter().map(Accumulator::size).sum::<usize>()
    }
}
