//! The interactive prompt.

use datafusion::error::{DataFusionError, Result};
use rustyline::error::ReadlineError;
use rustyline::{CompletionType, Config, Editor};

use crate::completion::Completions;
use crate::interrupt::Interrupts;
use crate::script::is_complete;
use crate::shell::{Flow, Script, Shell};

/// Reads and runs statements until `exit`, `\q` or the end of input. An error or Ctrl-C ends only one.
pub(crate) async fn prompt(shell: &mut Shell) -> Result<()> {
    let external = |error| DataFusionError::External(Box::new(error));
    let mut editor = Editor::with_config(
        Config::builder()
            .completion_type(CompletionType::List)
            .build(),
    )
    .map_err(external)?;
    // History is a convenience: the shell works where it cannot be read or saved.
    let history = dirs::home_dir().map(|home| home.join(".ragged_history"));
    let _ = history.as_ref().map(|file| editor.load_history(file));
    let (mut text, interrupts) = (String::new(), Interrupts::listen(true)?);
    loop {
        editor.set_helper(Some(Completions::new(&shell.ctx, &text).await));
        let line = match editor.readline(if text.is_empty() { "> " } else { "... " }) {
            Ok(line) => line,
            Err(ReadlineError::Interrupted) => {
                text.clear();
                continue;
            }
            Err(ReadlineError::Eof) => break,
            Err(error) => return Err(external(error)),
        };
        let word = line.trim().trim_end_matches(';').to_lowercase();
        if text.is_empty() && ["exit", "quit"].contains(&word.as_str()) {
            break;
        }
        text += &(line + "\n");
        let dialect = shell.ctx.copied_config().options().sql_parser.dialect;
        if !text.trim_start().starts_with('\\') && !is_complete(&text, dialect) {
            continue;
        }
        let script = Script {
            name: None,
            text: std::mem::take(&mut text),
        };
        editor
            .add_history_entry(script.text.trim_end())
            .map_err(external)?;
        match interrupts.unless_interrupted(shell.script(&script)).await {
            None => println!("^C"),
            Some(Ok(Flow::Continue)) => {}
            Some(Ok(Flow::Quit)) => break,
            Some(Err(error)) => eprintln!("{error}"),
        }
    }
    let _ = history.map(|file| editor.save_history(&file));
    Ok(())
}
