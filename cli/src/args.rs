//! From the command line to what the shell runs.

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use datafusion::error::Result;
use datafusion::prelude::SessionContext;
use datafusion_cli::print_format::PrintFormat;
use datafusion_cli::print_options::{MaxRows, PrintOptions};
use ragged_engine::ScriptOnStdin;
use tokio::signal::ctrl_c;

use crate::prompt::prompt;
use crate::shell::{Flow, Script, Shell};

/// What shells give as the status of a command that Ctrl-C ended.
const INTERRUPTED: i32 = 130;

/// How long a statement has after Ctrl-C to remove a file that it was writing.
const GRACE: Duration = Duration::from_millis(250);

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

    /// Bind $NAME to this text, wherever a literal can stand
    #[arg(long = "param", value_name = "NAME=VALUE", value_parser = parameter)]
    parameters: Vec<(String, String)>,

    /// Print only results
    #[arg(short, long)]
    quiet: bool,
}

fn parameter(text: &str) -> Result<(String, String), &'static str> {
    let is_name = |name: &str| {
        name.starts_with(char::is_alphabetic)
            && name.chars().all(|c| c.is_alphanumeric() || c == '_')
    };
    let (name, value) = text
        .split_once('=')
        .filter(|(name, _)| is_name(name))
        .ok_or("expected NAME=VALUE, as in package=git")?;
    Ok((name.to_owned(), value.to_owned()))
}

/// Runs the files and commands in `args`; if there are none, standard input or a prompt.
pub async fn run(ctx: SessionContext, args: ShellArgs) -> Result<()> {
    // End quietly when the reader of our output has gone, as in `ragged ... | head`.
    sigpipe::reset();
    let mut scripts = args
        .file
        .iter()
        .map(|file| Script::read(file))
        .collect::<Result<Vec<_>>>()?;
    scripts.extend(
        args.command
            .into_iter()
            .map(|text| Script { name: None, text }),
    );
    let options = PrintOptions {
        format: args.format,
        quiet: args.quiet,
        maxrows: args.maxrows,
        color: false,
        instrumented_registry: Arc::default(),
    };
    let parameters = args
        .parameters
        .into_iter()
        .map(|(name, value)| (name, value.into()));
    let mut shell = Shell::new(ctx, options, parameters.collect());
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
        shell
            .ctx
            .state_ref()
            .write()
            .config_mut()
            .set_extension(Arc::new(ScriptOnStdin));
        scripts.push(Script {
            name: Some("standard input".to_owned()),
            text: io::read_to_string(io::stdin())?,
        });
    }
    // A task of its own, since this one may be stuck in a write.
    let interrupt = tokio::spawn(async {
        if ctrl_c().await.is_ok() {
            tokio::time::sleep(GRACE).await;
            std::process::exit(INTERRUPTED);
        }
    });
    let all = async {
        for script in scripts {
            if shell.script(&script).await? == Flow::Quit {
                break;
            }
        }
        Ok(())
    };
    tokio::select! {
        outcome = all => return outcome,
        Ok(()) = ctrl_c() => {}
    }
    let _ = interrupt.await;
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
