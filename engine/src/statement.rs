//! From a statement to its plan, with the corrections that DataFusion's SQL needs.

use std::ops::ControlFlow;
use std::sync::Arc;

use datafusion::arrow::datatypes::DataType;
use datafusion::common::{Result, ScalarValue};
use datafusion::execution::{FunctionRegistry, SessionState};
use datafusion::logical_expr::simplify::{ExprSimplifyResult, SimplifyContext};
use datafusion::logical_expr::{
    self as logical, ColumnarValue, DdlStatement, LogicalPlan, ScalarFunctionArgs, ScalarUDFImpl,
    Signature, Volatility, lit,
};
use datafusion::sql::parser::{self, CopyToSource, CopyToStatement};
use datafusion::sql::sqlparser::ast::{
    self, Expr, LimitClause, Query, Select, SelectFlavor, SelectItem, Value, VisitMut, VisitorMut,
};

use crate::files::missing::check_files_exist;
use crate::files::names::extension;
use crate::files::pipes::{is_pipe, spool};
use crate::hints::with_hint;
use crate::script::Statement;

/// The plan of `statement`, for `SessionContext::execute_logical_plan`.
pub async fn plan(mut state: SessionState, mut statement: Statement) -> Result<LogicalPlan> {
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
    correct(&mut statement.tree);
    let plan = state.statement_to_plan(statement.tree).await;
    let mut plan = plan.map_err(|error| with_hint(error, &statement.tokens, &state))?;
    match &mut plan {
        LogicalPlan::Ddl(DdlStatement::CreateExternalTable(table)) if !table.unbounded => {
            for location in table
                .locations
                .iter_mut()
                .filter(|location| is_pipe(location))
            {
                *location = spool(location, &state).await?;
            }
        }
        // These read nothing yet.
        LogicalPlan::Ddl(DdlStatement::CreateView(_)) | LogicalPlan::Statement(_) => {}
        plan => check_files_exist(plan, &state).await?,
    }
    Ok(plan)
}

fn correct(statement: &mut parser::Statement) {
    match statement {
        parser::Statement::Statement(inner) => {
            let depth = usize::from(!matches!(**inner, ast::Statement::Query(_)));
            let _ = inner.visit(&mut Corrections { depth });
        }
        parser::Statement::CopyTo(copy) => {
            if let CopyToSource::Query(query) = &mut copy.source {
                let _ = query.visit(&mut Corrections { depth: 1 });
            }
            follow_file_name(copy);
        }
        parser::Statement::Explain(explain) => correct(&mut explain.statement),
        parser::Statement::CreateExternalTable(_) | parser::Statement::Reset(_) => {}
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

struct Corrections {
    /// The queries and statements around the one that is visited.
    depth: usize,
}

impl VisitorMut for Corrections {
    type Break = ();

    /// DataFusion drops the sort under an inner `OFFSET` that has no `LIMIT`. With one, it keeps it.
    fn pre_visit_query(&mut self, query: &mut Query) -> ControlFlow<()> {
        if let Some(LimitClause::LimitOffset {
            limit: limit @ None,
            offset: Some(_),
            ..
        }) = &mut query.limit_clause
            && query.order_by.is_some()
            && query.fetch.is_none()
            && self.depth > 0
        {
            *limit = Some(Expr::value(Value::Number((1_u64 << 48).to_string(), false)));
        }
        self.depth += 1;
        ControlFlow::Continue(())
    }

    fn post_visit_query(&mut self, _: &mut Query) -> ControlFlow<()> {
        self.depth -= 1;
        ControlFlow::Continue(())
    }

    /// `FROM t` alone would give rows with no columns.
    fn pre_visit_select(&mut self, select: &mut Select) -> ControlFlow<()> {
        if select.flavor == SelectFlavor::FromFirstNoSelect {
            select.flavor = SelectFlavor::Standard;
            select.projection = vec![SelectItem::Wildcard(Default::default())];
        }
        ControlFlow::Continue(())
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
