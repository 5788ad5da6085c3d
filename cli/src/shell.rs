//! Running commands and scripts, and stopping at the first failure.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use datafusion::common::{exec_datafusion_err, exec_err};
use datafusion::error::Result;
use datafusion::prelude::SessionContext;
use datafusion_cli::command::{Command, OutputFormat};
use datafusion_cli::exec::exec_from_commands;
use datafusion_cli::print_format::PrintFormat;
use datafusion_cli::print_options::{MaxRows, PrintOptions};

use crate::help;
use crate::printable::Printable;
use crate::prompt::prompt;
use crate::script::{Step, steps};

/// What to run, and how to print it.
#[derive(Debug, clap::Args)]
pub struct ShellArgs {
    /// Run this SQL, after any files, and exit
    #[arg(short, long, value_name = "SQL", num_args = 1..)]
    command: Vec<String>,

    /// Run the SQL in this file and exit
    #[arg(short, long, num_args = 1..)]
    file: Vec<PathBuf>,

    /// How to print results
    #[arg(long, value_enum, default_value_t = PrintFormat::Table)]
    format: PrintFormat,

    /// The most rows that the table format shows: a number, or inf
    #[arg(long, default_value = "40")]
    maxrows: MaxRows,

    /// Print only results
    #[arg(short, long)]
    quiet: bool,
}

/// Runs the files and commands in `args`; if there are none, standard input or a prompt.
pub async fn run(ctx: SessionContext, args: ShellArgs) -> Result<()> {
    // End quietly when the reader of our output has gone, as in `ragged ... | head`.
    sigpipe::reset();
    let mut scripts = args
        .file
        .iter()
        .map(|file| read_script(file))
        .collect::<Result<Vec<_>>>()?;
    scripts.extend(args.command);
    let options = PrintOptions {
        format: args.format,
        quiet: args.quiet,
        maxrows: args.maxrows,
        color: false,
        instrumented_registry: Arc::default(),
    };
    let mut shell = Shell { ctx, options };
    if scripts.is_empty() && io::stdin().is_terminal() {
        if !args.quiet {
            println!(
                "ragged {}. \\h lists the functions, and \\? the commands.",
                env!("CARGO_PKG_VERSION")
            );
        }
        return prompt(&mut shell).await;
    }
    if scripts.is_empty() {
        scripts.push(io::read_to_string(io::stdin())?);
    }
    for script in scripts {
        if shell.script(&script).await? == Flow::Quit {
            break;
        }
    }
    Ok(())
}

/// Reports a failure on standard error.
pub fn exit_status(outcome: Result<()>) -> ExitCode {
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("Error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn read_script(file: &Path) -> Result<String> {
    std::fs::read_to_string(file)
        .map_err(|error| exec_datafusion_err!("cannot read '{}': {error}", file.display()))
}

#[derive(PartialEq)]
pub(crate) enum Flow {
    Continue,
    Quit,
}

pub(crate) struct Shell {
    pub(crate) ctx: SessionContext,
    options: PrintOptions,
}

impl Shell {
    /// Runs each statement and backslash command in turn.
    pub(crate) async fn script(&mut self, script: &str) -> Result<Flow> {
        let dialect = self.ctx.copied_config().options().sql_parser.dialect;
        for step in steps(script, dialect) {
            match step {
                Step::Sql(sql) => self.sql(sql).await?,
                Step::Command(command) => {
                    if self.command(command).await? == Flow::Quit {
                        return Ok(Flow::Quit);
                    }
                }
            }
        }
        Ok(Flow::Continue)
    }

    async fn sql(&self, sql: String) -> Result<()> {
        let mut options = self.options.clone();
        if !matches!(options.format, PrintFormat::Table | PrintFormat::Automatic) {
            // Otherwise rows past the limit would be dropped with no sign of it.
            options.maxrows = MaxRows::Unlimited;
        }
        let flatten = matches!(options.format, PrintFormat::Csv | PrintFormat::Tsv);
        exec_from_commands(
            &Printable {
                ctx: &self.ctx,
                flatten,
            },
            vec![sql],
            &options,
        )
        .await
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
                return Box::pin(self.script(&read_script(file.as_ref())?)).await;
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
