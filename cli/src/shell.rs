//! Running statements and commands, and stopping at the first failure.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use datafusion::arrow::datatypes::Schema;
use datafusion::common::{exec_datafusion_err, exec_err, plan_err};
use datafusion::error::{DataFusionError, Result};
use datafusion::execution::SessionStateBuilder;
use datafusion::execution::memory_pool::MemoryConsumer;
use datafusion::logical_expr::LogicalPlan;
use datafusion::physical_plan::execution_plan::EmissionType;
use datafusion::physical_plan::{ExecutionPlanProperties, execute_stream};
use datafusion::prelude::SessionContext;
use datafusion::sql::parser;
use datafusion::sql::sqlparser::ast;
use datafusion_cli::command::{Command, OutputFormat};
use datafusion_cli::print_format::PrintFormat;
use datafusion_cli::print_options::{MaxRows, PrintOptions};
use ragged_engine::{Parameters, Statement};

use crate::progress::{Progress, RunningPlan};
use crate::script::{Step, steps};
use crate::{help, output, stores};

pub(crate) struct Script {
    /// What errors call it, unless it was typed or passed with `-c`.
    pub(crate) name: Option<String>,
    pub(crate) text: String,
}

impl Script {
    pub(crate) fn read(file: &Path) -> Result<Self> {
        let name = file.display().to_string();
        let text = std::fs::read_to_string(file)
            .map_err(|error| exec_datafusion_err!("cannot read '{name}': {error}"))?;
        Ok(Self {
            name: Some(name),
            text,
        })
    }

    /// `error` with where it arose. A syntax error knows its own line.
    fn locate(&self, error: DataFusionError, line: Option<u64>) -> DataFusionError {
        match (&self.name, line) {
            (Some(name), Some(line)) => error.context(format!("in {name}, at line {line}")),
            (Some(name), None) => error.context(format!("in {name}")),
            (None, Some(line @ 2..)) => error.context(format!("at line {line}")),
            (None, _) => error,
        }
    }
}

#[derive(PartialEq)]
pub(crate) enum Flow {
    Continue,
    Quit,
}

pub(crate) struct Shell {
    pub(crate) ctx: SessionContext,
    options: PrintOptions,
    parameters: Parameters,
    running: Arc<RunningPlan>,
}

impl Shell {
    pub(crate) fn new(ctx: SessionContext, options: PrintOptions, parameters: Parameters) -> Self {
        let running = Arc::new(RunningPlan::default());
        let state = SessionStateBuilder::new_from_existing(ctx.state())
            .with_session_id(ctx.session_id())
            .with_physical_optimizer_rule(Arc::clone(&running) as _);
        *ctx.state_ref().write() = state.build();
        Self {
            ctx,
            options,
            parameters,
            running,
        }
    }

    /// Runs each statement and backslash command in turn.
    pub(crate) async fn script(&mut self, script: &Script) -> Result<Flow> {
        let dialect = self.ctx.copied_config().options().sql_parser.dialect;
        for step in steps(&script.text, dialect) {
            match step {
                Step::Sql(sql) => {
                    let statements = ragged_engine::parse(
                        &sql,
                        &self.parameters,
                        self.ctx.copied_config().options(),
                    );
                    for statement in statements.map_err(|error| script.locate(error, None))? {
                        let line = statement.line;
                        self.statement(statement)
                            .await
                            .map_err(|error| script.locate(error, Some(line)))?;
                    }
                }
                Step::Command(command) => {
                    if self.command(command).await? == Flow::Quit {
                        return Ok(Flow::Quit);
                    }
                }
            }
        }
        Ok(Flow::Continue)
    }

    async fn statement(&self, statement: Statement) -> Result<()> {
        let (start, progress, mut options) = (
            Instant::now(),
            Progress::start(&self.running),
            self.options.clone(),
        );
        let shows_settings = matches!(&statement.tree,
            parser::Statement::Statement(inner) if matches!(**inner, ast::Statement::ShowVariable { .. }));
        stores::connect_readers(&self.ctx, &statement, &options).await?;
        let plan = ragged_engine::plan(self.ctx.state(), statement).await?;
        if shows_settings
            || matches!(
                plan.logical,
                LogicalPlan::Explain(_) | LogicalPlan::Analyze(_) | LogicalPlan::DescribeTable(_)
            )
        {
            options.maxrows = MaxRows::Unlimited;
        }
        stores::connect_target(&self.ctx, &plan.logical, &options).await?;
        let plan = ragged_engine::execute(&self.ctx, plan)
            .await?
            .create_physical_plan()
            .await?;
        let (task, is_endless) = (self.ctx.task_ctx(), plan.boundedness().is_unbounded());
        if is_endless
            && (plan.pipeline_behavior() == EmissionType::Final
                || options.format == PrintFormat::Table)
        {
            return plan_err!(
                "the source never ends, so neither this query nor the table format can wait for that"
            );
        }
        let (schema, batches) = (plan.schema(), execute_stream(plan, Arc::clone(&task))?);
        let formatting = &task.session_config().options().format;
        if is_endless || !matches!(options.format, PrintFormat::Table | PrintFormat::Automatic) {
            let rows = output::stream(batches, options.format, &progress).await?;
            return options.print_batches(Arc::new(Schema::empty()), &[], start, rows, formatting);
        }
        options.format = PrintFormat::Table;
        let shown = match options.maxrows {
            MaxRows::Limited(rows) => rows,
            MaxRows::Unlimited => usize::MAX,
        };
        let reservation = MemoryConsumer::new("the table to print").register(task.memory_pool());
        let (batches, rows) = output::collect(batches, shown, &reservation).await?;
        progress.finish();
        options.print_batches(schema, &batches, start, rows, formatting)
    }

    async fn command(&mut self, text: &str) -> Result<Flow> {
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
        let Ok(command) = text.trim_end_matches(';').parse::<Command>() else {
            return exec_err!("\\{text} is not a command; \\? lists them");
        };
        match &command {
            Command::Quit => return Ok(Flow::Quit),
            Command::ListFunctions => println!("{}", help::overview()),
            Command::SearchFunctions(name) => match help::function(&self.ctx.state(), name) {
                Some(page) => println!("{page}"),
                None => command.execute(&self.ctx, &mut self.options).await?,
            },
            Command::Include(Some(file)) => {
                return Box::pin(self.script(&Script::read(file.as_ref())?)).await;
            }
            Command::OutputFormat(None) => println!("Output format is {:?}.", self.options.format),
            Command::OutputFormat(Some(setting)) => match setting.parse::<OutputFormat>() {
                Ok(setting) => setting.execute(&mut self.options)?,
                Err(()) => return exec_err!("\\pset takes `format NAME`, got `{setting}`"),
            },
            _ => command.execute(&self.ctx, &mut self.options).await?,
        }
        Ok(Flow::Continue)
    }
}
