//! Running statements and commands, and stopping at the first failure.

use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use clap::ValueEnum;
use datafusion::common::{exec_datafusion_err, exec_err, plan_err};
use datafusion::error::{DataFusionError, Result};
use datafusion::execution::SessionStateBuilder;
use datafusion::logical_expr::LogicalPlan;
use datafusion::physical_plan::execution_plan::EmissionType;
use datafusion::physical_plan::{ExecutionPlanProperties, execute_stream};
use datafusion::prelude::SessionContext;
use datafusion::sql::parser;
use datafusion::sql::sqlparser::ast;
use ragged_engine::{Parameters, Statement};

use crate::printing::{ALL_ROWS, Format, Printing};
use crate::progress::{Progress, RunningPlan};
use crate::script::{Step, steps};
use crate::{help, output, session};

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
    printing: Printing,
    parameters: Parameters,
    running: Arc<RunningPlan>,
}

impl Shell {
    pub(crate) fn new(ctx: SessionContext, printing: Printing, parameters: Parameters) -> Self {
        let running = Arc::new(RunningPlan::default());
        let state = SessionStateBuilder::new_from_existing(ctx.state())
            .with_session_id(ctx.session_id())
            .with_physical_optimizer_rule(Arc::clone(&running) as _);
        *ctx.state_ref().write() = state.build();
        Self {
            ctx,
            printing,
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
        let (start, mut printing) = (Instant::now(), self.printing);
        let progress = Progress::start(&self.running);
        let shows_settings = matches!(&statement.tree,
            parser::Statement::Statement(inner) if matches!(**inner, ast::Statement::ShowVariable { .. }));
        let plan = ragged_engine::plan(self.ctx.state(), statement).await?;
        if shows_settings
            || matches!(
                plan.logical,
                LogicalPlan::Explain(_) | LogicalPlan::Analyze(_) | LogicalPlan::DescribeTable(_)
            )
        {
            printing.max_rows = ALL_ROWS;
        }
        let plan = session::execute(&self.ctx, plan)
            .await?
            .create_physical_plan()
            .await?;
        let (task, is_endless) = (self.ctx.task_ctx(), plan.boundedness().is_unbounded());
        if is_endless
            && (plan.pipeline_behavior() == EmissionType::Final || printing.format == Format::Table)
        {
            return plan_err!(
                "the source never ends, so neither this query nor the table format can wait for that"
            );
        }
        let batches = execute_stream(plan, Arc::clone(&task))?;
        let rows = match printing.format {
            Format::Table => output::table(batches, printing.max_rows, &task, &progress).await?,
            format => output::stream(batches, format, &progress).await?,
        };
        let summary = printing.summary(rows, start.elapsed());
        Ok(io::stdout().write_all(summary.as_bytes())?)
    }

    async fn command(&mut self, text: &str) -> Result<Flow> {
        let text = text.trim().trim_end_matches(';');
        let (name, argument) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
        let sql = |text: String| Script { name: None, text };
        match (name, argument.trim()) {
            ("q", "") => return Ok(Flow::Quit),
            ("?", "") => println!("{}", help::COMMANDS),
            ("h", "") => println!("{}", help::overview()),
            ("h", name) => match help::function(&self.ctx.state(), name) {
                Some(page) => println!("{page}"),
                None => return exec_err!("{name} is not a supported function"),
            },
            ("d", "") => return Box::pin(self.script(&sql("SHOW TABLES".to_owned()))).await,
            ("d", table) => {
                return Box::pin(self.script(&sql(format!("SHOW COLUMNS FROM {table}")))).await;
            }
            ("i", "") => return exec_err!("\\i takes the name of a file"),
            ("i", file) => return Box::pin(self.script(&Script::read(file.as_ref())?)).await,
            ("quiet", setting) => {
                match setting {
                    "" => {}
                    "true" | "t" | "yes" | "y" | "on" => self.printing.is_quiet = true,
                    "false" | "f" | "no" | "n" | "off" => self.printing.is_quiet = false,
                    _ => return exec_err!("\\quiet takes true or false, got `{setting}`"),
                }
                println!("Quiet mode is {}", self.printing.is_quiet);
            }
            ("pset", setting) => {
                if !setting.is_empty() {
                    let name = setting.strip_prefix("format ").unwrap_or_default();
                    let Ok(format) = Format::from_str(name.trim(), true) else {
                        return exec_err!(
                            "\\pset takes `format` and table, csv, tsv, json or jsonl, got `{setting}`"
                        );
                    };
                    self.printing.format = format;
                }
                println!("Output format is {}.", self.printing.format);
            }
            _ => return exec_err!("\\{text} is not a command; \\? lists them"),
        }
        Ok(Flow::Continue)
    }
}
