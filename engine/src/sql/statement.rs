//! From a statement to its plan.

use std::path::Path;
use std::sync::Arc;

use datafusion::arrow::datatypes::DataType;
use datafusion::common::{Result, ScalarValue, plan_err};
use datafusion::execution::{FunctionRegistry, SessionState};
use datafusion::logical_expr::simplify::{ExprSimplifyResult, SimplifyContext};
use datafusion::logical_expr::{
    self as logical, ColumnarValue, DdlStatement, LogicalPlan, ScalarFunctionArgs, ScalarUDFImpl,
    Signature, Volatility, lit,
};
use datafusion::prelude::{DataFrame, SessionContext};
use datafusion::sql::parser::{self, CopyToStatement};
use datafusion::sql::sqlparser::ast::Value;

use super::graphs;
use super::hints::with_hint;
use super::integer_parameters::IntegerParameters;
use super::script::{Parameters, Statement, parse};
use crate::corrections::{self, plan_statement};
use crate::files::listing::location;
use crate::files::missing::check_files_exist;
use crate::files::names::extension;
use crate::files::pipes::{is_pipe, spool};
use crate::read::tables::allow_quoted_words;
use crate::syntax::visit;

/// As `SessionContext::sql`, with `CREATE GRAPH`, and the corrections for which DataFusion has no hook.
///
/// The others need [`register_corrections`](crate::register_corrections).
pub async fn sql(ctx: &SessionContext, text: &str) -> Result<DataFrame> {
    let statements = parse(text, &Parameters::new(), ctx.copied_config().options())?;
    match <[Statement; 1]>::try_from(statements) {
        Ok([statement]) => execute(ctx, plan(ctx.state(), statement).await?).await,
        Err(all) => plan_err!("expected one statement, got {}", all.len()),
    }
}

/// A statement that is planned.
#[derive(Debug)]
pub struct Plan {
    /// What DataFusion makes of it.
    pub logical: LogicalPlan,
    is_on_graph: bool,
}

/// As `SessionContext::execute_logical_plan`.
pub async fn execute(ctx: &SessionContext, plan: Plan) -> Result<DataFrame> {
    match plan.is_on_graph {
        true => graphs::execute(ctx, plan.logical).await,
        false => corrections::execute(ctx, plan.logical).await,
    }
}

/// The plan of `statement`, for [`execute`].
pub async fn plan(mut state: SessionState, mut statement: Statement) -> Result<Plan> {
    for (name, value) in std::mem::take(&mut statement.constants) {
        let signature = Signature::nullary(Volatility::Immutable);
        state.register_udf(Arc::new(
            Constant {
                name,
                value,
                signature,
            }
            .into(),
        ))?;
    }
    if !statement.texts.is_empty() {
        let (places, state) = (&statement.texts, &state);
        visit(
            &mut statement.tree,
            &mut IntegerParameters { places, state },
        );
    }
    if let Some(copy) = as_copy(&mut statement.tree) {
        follow_file_name(copy);
    }
    allow_quoted_words(&mut state, &statement.tokens);
    let plan = plan_statement(&mut state, statement.tree).await;
    let mut plan = plan.map_err(|error| with_hint(error, &statement.tokens, &state))?;
    match &mut plan {
        LogicalPlan::Ddl(DdlStatement::CreateExternalTable(table)) if !table.unbounded => {
            for path in &mut table.locations {
                if is_pipe(path) {
                    *path = spool(path, &state).await?;
                } else if path.contains(['*', '?', '[']) && Path::new(path).exists() {
                    *path = location(path)?;
                }
            }
        }
        // These read nothing yet.
        LogicalPlan::Ddl(DdlStatement::CreateView(_)) | LogicalPlan::Statement(_) => {}
        plan => check_files_exist(plan, &state).await?,
    }
    Ok(Plan {
        logical: plan,
        is_on_graph: statement.is_on_graph,
    })
}

fn as_copy(statement: &mut parser::Statement) -> Option<&mut CopyToStatement> {
    match statement {
        parser::Statement::CopyTo(copy) => Some(copy),
        parser::Statement::Explain(explain) => as_copy(&mut explain.statement),
        _ => None,
    }
}

/// Takes the format and the compression of a `COPY` from its file's name, unless they are given.
fn follow_file_name(copy: &mut CopyToStatement) {
    let (extension, compression) = extension(&copy.target);
    let named = match extension.as_str() {
        "csv" | "tsv" => Some("CSV"),
        "json" | "jsonl" | "ndjson" => Some("JSON"),
        _ => None,
    };
    let is_tsv = extension == "tsv" && copy.stored_as.is_none();
    copy.stored_as = copy.stored_as.take().or(named.map(str::to_owned));
    let format = copy.stored_as.as_deref().unwrap_or_default().to_uppercase();
    let compression = compression.filter(|_| ["CSV", "JSON"].contains(&format.as_str()));
    for (option, value) in [
        ("compression", compression),
        ("delimiter", is_tsv.then_some("\t")),
    ] {
        let is_given = copy
            .options
            .iter()
            .any(|(name, _)| name.to_lowercase().trim_start_matches("format.") == option);
        if let Some(value) = value.filter(|_| !is_given) {
            copy.options.push((
                format!("format.{option}"),
                Value::SingleQuotedString(value.to_owned()),
            ));
        }
    }
}

/// A parameter of any type, as a function that the optimizer turns into a literal.
#[derive(Debug, PartialEq, Eq, Hash)]
struct Constant {
    name: String,
    value: ScalarValue,
    signature: Signature,
}

impl ScalarUDFImpl for Constant {
    fn name(&self) -> &str {
        &self.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        Ok(self.value.data_type())
    }

    fn simplify(&self, _: Vec<logical::Expr>, _: &SimplifyContext) -> Result<ExprSimplifyResult> {
        Ok(ExprSimplifyResult::Simplified(lit(self.value.clone())))
    }

    fn invoke_with_args(&self, _: ScalarFunctionArgs) -> Result<ColumnarValue> {
        Ok(ColumnarValue::Scalar(self.value.clone()))
    }
}
