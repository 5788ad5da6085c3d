//! A function that gives its first argument, and so hides it from the optimizer.

use std::sync::Arc;

use datafusion::arrow::datatypes::{DataType, FieldRef};
use datafusion::common::Result;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::functions::math::pi;
use datafusion::logical_expr::{
    ColumnarValue, Expr, LogicalPlan, LogicalPlanBuilder, ReturnFieldArgs, ScalarFunctionArgs,
    ScalarUDF, ScalarUDFImpl, Signature, Volatility,
};
use datafusion::physical_expr::expressions::{Column, lit};
use datafusion::physical_expr::{PhysicalExpr, ScalarFunctionExpr};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::projection::ProjectionExec;

pub(super) fn function() -> ScalarUDF {
    Opaque(Signature::variadic_any(Volatility::Immutable)).into()
}

pub(super) fn opaque(expr: Expr) -> Expr {
    function().call(vec![expr])
}

/// `expr` with each part hidden that `is_at_risk`, unless it is hidden already.
pub(super) fn hide(
    expr: Expr,
    mut is_at_risk: impl FnMut(&Expr) -> Result<bool>,
) -> Result<Transformed<Expr>> {
    expr.transform_up(|mut expr| {
        if is_at_risk(&expr)? {
            return Ok(Transformed::yes(opaque(expr)));
        }
        let is_hidden = is_opaque(&expr);
        if let Expr::ScalarFunction(call) = &mut expr
            && is_hidden
            && is_opaque(&call.args[0])
        {
            return Ok(Transformed::yes(call.args.swap_remove(0)));
        }
        Ok(Transformed::no(expr))
    })
}

/// The rows of `plan`, of whose keys and order the optimizer knows nothing.
pub(super) fn hide_columns(plan: Arc<LogicalPlan>) -> Result<LogicalPlan> {
    let columns = plan.schema().columns().into_iter().map(|column| {
        opaque(Expr::Column(column.clone())).alias_qualified(column.relation, column.name)
    });
    LogicalPlanBuilder::from(plan).project(columns)?.build()
}

pub(super) fn hides_columns(plan: &LogicalPlan) -> bool {
    matches!(plan, LogicalPlan::Projection(columns) if columns.expr.iter().all(is_opaque))
}

/// The rows of `plan`. Of each column whose index `is_hidden`, the optimizer knows no order, no constant value
/// and no other column that equals it.
pub(super) fn hide_physical(
    plan: Arc<dyn ExecutionPlan>,
    is_hidden: impl Fn(usize) -> bool,
) -> Result<Arc<dyn ExecutionPlan>> {
    let schema = plan.schema();
    let call = |function, arguments| -> Result<Arc<dyn PhysicalExpr>> {
        Ok(Arc::new(ScalarFunctionExpr::try_new(
            function,
            arguments,
            &schema,
            Arc::default(),
        )?))
    };
    let columns = schema.fields().iter().enumerate().map(|(index, field)| {
        let mut column = Arc::new(Column::new(field.name(), index)) as _;
        if is_hidden(index) {
            // Any function of constants is taken for one, but a function of nothing is not. The index tells
            // the calls on equal columns apart.
            let arguments = vec![column, call(pi(), Vec::new())?, lit(index as u64)];
            column = call(Arc::new(function()), arguments)?;
        }
        Ok((column, field.name().clone()))
    });
    let columns = columns.collect::<Result<Vec<_>>>()?;
    Ok(Arc::new(ProjectionExec::try_new(columns, plan)?))
}

fn is_opaque(expr: &Expr) -> bool {
    match expr {
        Expr::Alias(alias) => is_opaque(&alias.expr),
        Expr::ScalarFunction(call) => call.func.inner().is::<Opaque>(),
        _ => false,
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Opaque(Signature);

impl ScalarUDFImpl for Opaque {
    fn name(&self) -> &str {
        "opaque"
    }

    fn signature(&self) -> &Signature {
        &self.0
    }

    fn return_type(&self, arguments: &[DataType]) -> Result<DataType> {
        Ok(arguments[0].clone())
    }

    fn return_field_from_args(&self, arguments: ReturnFieldArgs) -> Result<FieldRef> {
        Ok(Arc::clone(&arguments.arg_fields[0]))
    }

    fn invoke_with_args(&self, mut call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        Ok(call.args.swap_remove(0))
    }
}
