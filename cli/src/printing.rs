//! How results print: the choices of `--format`, `--maxrows` and `-q`.

use std::fmt;
use std::num::ParseIntError;
use std::time::Duration;

use clap::ValueEnum;

#[derive(Debug, Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum Format {
    #[value(alias = "automatic")]
    Table,
    Csv,
    Tsv,
    Json,
    #[value(alias = "nd-json")]
    Jsonl,
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

pub(crate) const ALL_ROWS: usize = usize::MAX;

pub(crate) fn max_rows(text: &str) -> Result<usize, ParseIntError> {
    match text.to_lowercase().as_str() {
        "inf" | "infinite" | "none" => Ok(ALL_ROWS),
        number => number.parse(),
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Printing {
    pub(crate) format: Format,
    /// The most rows that the table format shows.
    pub(crate) max_rows: usize,
    pub(crate) is_quiet: bool,
}

impl Printing {
    /// The lines that follow a result of so many `rows`.
    pub(crate) fn summary(&self, rows: usize, elapsed: Duration) -> String {
        if self.is_quiet {
            return String::new();
        }
        let cut = match self.format == Format::Table && rows > self.max_rows {
            true => format!(
                "(First {} displayed. Use --maxrows to adjust)",
                self.max_rows
            ),
            false => String::new(),
        };
        let seconds = elapsed.as_secs_f64();
        format!("{rows} row(s) fetched. {cut}\nElapsed {seconds:.3} seconds.\n\n")
    }
}
