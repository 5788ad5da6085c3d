//! From the command line to what the shell runs.

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use datafusion::error::Result;
use datafusion::prelude::SessionContext;
use ragged_engine::{STACK_BYTES, ScriptOnStdin};

use crate::interrupt::Interrupts;
use crate::printing::{ALL_ROWS, Format, Printing, max_rows};
use crate::prompt::prompt;
use crate::shell::{Flow, Script, Shell};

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
    #[arg(long, default_value = "table")]
    format: Format,

    /// The most rows that the table format shows: a number, or inf [default: 40 on a terminal, else inf]
    #[arg(long, value_parser = max_rows)]
    maxrows: Option<usize>,

    /// Bind $NAME to this text, wherever a literal can stand; as an integer where one must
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
    let printing = Printing {
        format: args.format,
        max_rows: args.maxrows.unwrap_or(match io::stdout().is_terminal() {
            true => 40,
            false => ALL_ROWS,
        }),
        is_quiet: args.quiet,
    };
    let parameters = args
        .parameters
        .into_iter()
        .map(|(name, value)| (name, value.into()));
    let mut shell = Shell::new(ctx, printing, parameters.collect());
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
    let all = async {
        for script in scripts {
            if shell.script(&script).await? == Flow::Quit {
                break;
            }
        }
        Ok(())
    };
    match Interrupts::listen(false)?.unless_interrupted(all).await {
        Some(outcome) => outcome,
        // The listener ends the process, once the statement's tasks have had time to clean up.
        None => std::future::pending().await,
    }
}

/// Runs a program's `work` on threads with room for long expressions, and reports its failure.
pub fn run_main<F: Future<Output = Result<()>>>(work: impl FnOnce() -> F + Send) -> ExitCode {
    let on_runtime = || -> Result<()> {
        let mut builder = tokio::runtime::Builder::new_multi_thread();
        let runtime = builder
            .enable_all()
            .thread_stack_size(STACK_BYTES)
            .build()?;
        let outcome = runtime.block_on(work());
        // A statement that was interrupted may still be busy.
        runtime.shutdown_background();
        outcome
    };
    let outcome = std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
        let joined = thread.spawn_scoped(scope, on_runtime)?.join();
        joined.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    });
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("Error: {error}");
            ExitCode::FAILURE
        }
    }
}
