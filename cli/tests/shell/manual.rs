//! Runs the SQL in the manual. A `text` block right after an `sql` block is its exact output.

use std::fs;

use crate::{outcome, repository, shell};

/// Printed between blocks, which share a session so that one can use another's tables.
const MARK: &str = "SELECT 1 AS next_block;";
const PRINTED_MARK: &str =
    "+------------+\n| next_block |\n+------------+\n| 1          |\n+------------+\n";

/// Each `sql` block of a page, and the output that the page gives for it.
fn examples(page: &str) -> Vec<(&str, &str)> {
    let blocks = page
        .split("```sql\n")
        .skip(1)
        .map(|block| block.split_once("```\n").unwrap());
    let output = |after| {
        str::strip_prefix(after, "\n```text\n").and_then(|text: &str| text.split("```").next())
    };
    blocks
        .map(|(sql, after)| (sql, output(after).unwrap_or("")))
        .collect()
}

#[test]
fn every_example_prints_what_the_page_shows() {
    let (docs, mut checked) = (fs::read_dir(repository().join("docs")).unwrap(), 0);
    for path in docs
        .map(|entry| entry.unwrap().path())
        .chain([repository().join("README.md")])
        .filter(|path| path.extension().is_some_and(|e| e == "md"))
    {
        let page = fs::read_to_string(&path).unwrap();
        let (examples, folder) = (examples(&page), tempfile::tempdir().unwrap());
        let script: String = examples
            .iter()
            .map(|(sql, _)| format!("{sql}{MARK}\n"))
            .collect();
        let output = outcome(shell(folder.path()).args(["-q", "-c", &script]))
            .unwrap_or_else(|e| panic!("{path:?}: {e}"));
        for ((sql, shown), printed) in examples.iter().zip(output.split(PRINTED_MARK)) {
            assert_eq!(printed, *shown, "{path:?}: {sql}");
            checked += 1;
        }
    }
    assert!(checked >= 20, "only {checked} examples were found");
}
