//! A graph as the text that a picture shows.

use std::collections::BTreeSet;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::util::display::{ArrayFormatter, FormatOptions};
use datafusion::common::Result;

/// Sorted and distinct, so that the picture does not depend on the order of the rows.
#[derive(Default)]
pub(super) struct Drawing {
    pub(super) nodes: BTreeSet<String>,
    /// From, to, and a label that may be empty.
    pub(super) edges: BTreeSet<[String; 3]>,
    /// About the memory that those take.
    pub(super) bytes: usize,
}

impl Drawing {
    /// A row with one NULL end declares the other as a node.
    pub(super) fn add(&mut self, rows: &RecordBatch) -> Result<()> {
        let options = FormatOptions::new();
        let columns = rows.columns().iter().map(|column| {
            Ok((
                column.logical_nulls(),
                ArrayFormatter::try_new(column, &options)?,
            ))
        });
        let columns = columns.collect::<Result<Vec<_>>>()?;
        for row in 0..rows.num_rows() {
            let [from, to, label] = [0, 1, 2].map(|column| {
                let (nulls, text) = columns.get(column)?;
                nulls
                    .as_ref()
                    .is_none_or(|nulls| nulls.is_valid(row))
                    .then(|| text.value(row).to_string())
            });
            let size = |text: &String| text.len() + 2 * size_of::<String>();
            for node in from.iter().chain(&to) {
                self.bytes += usize::from(self.nodes.insert(node.clone())) * size(node);
            }
            if let (Some(from), Some(to)) = (from, to) {
                let edge = [from, to, label.unwrap_or_default()];
                let bytes: usize = edge.iter().map(size).sum();
                self.bytes += usize::from(self.edges.insert(edge)) * bytes;
            }
        }
        Ok(())
    }
}

/// `text` with a symbol for each control character but the line feed. Neither XML nor DOT can hold them.
pub(super) fn printable(text: &str) -> String {
    let symbol = |c: char| match c {
        '\n' => c,
        '\0'..='\x1f' => char::from_u32(0x2400 + u32::from(c)).unwrap_or(c),
        '\u{fffe}' | '\u{ffff}' => char::REPLACEMENT_CHARACTER,
        _ => c,
    };
    text.chars().map(symbol).collect()
}
