//! The interactive prompt.

use datafusion::error::{DataFusionError, Result};
use datafusion_cli::helper::CliHelper;
use rustyline::Editor;
use rustyline::error::ReadlineError;

use crate::shell::{Flow, Shell};

/// Reads and runs statements until `\q` or the end of input. An error or Ctrl-C ends only one.
pub(crate) async fn prompt(shell: &mut Shell) -> Result<()> {
    let external = |error| DataFusionError::External(Box::new(error));
    let mut editor = Editor::new().map_err(external)?;
    // History is a convenience: the shell works where it cannot be read or saved.
    let history = dirs::home_dir().map(|home| home.join(".ragged_history"));
    let _ = history.as_ref().map(|file| editor.load_history(file));
    loop {
        let dialect = shell.ctx.copied_config().options().sql_parser.dialect;
        editor.set_helper(Some(CliHelper::new(&dialect, false)));
        let line = match editor.readline("> ") {
            Ok(line) => line,
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => break,
            Err(error) => return Err(external(error)),
        };
        editor
            .add_history_entry(line.trim_end())
            .map_err(external)?;
        tokio::select! {
            biased;
            _ = tokio::signal::ctrl_c() => println!("^C"),
            outcome = shell.script(&line) => match outcome {
                Ok(Flow::Continue) => {}
                Ok(Flow::Quit) => break,
                Err(error) => eprintln!("{error}"),
            },
        }
    }
    let _ = history.map(|file| editor.save_history(&file));
    Ok(())
}
