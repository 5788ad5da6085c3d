//! Runs the SQL in the manual, and follows its links. A `text` block right after an `sql` block is its exact output.

use std::fs;
use std::path::PathBuf;

use crate::{outcome, repository, shell};

/// Printed between blocks, which share a session so that one can use another's tables.
const MARK: &str = "SELECT 1 AS next_block;";
const PRINTED_MARK: &str =
    "+------------+\n| next_block |\n+------------+\n| 1          |\n+------------+\n";

fn pages() -> impl Iterator<Item = PathBuf> {
    let files = [".", "docs"].map(|folder| fs::read_dir(repository().join(folder)).unwrap());
    (files.into_iter().flatten())
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|e| e == "md"))
}

/// The anchors that GitHub gives the headings of a page.
fn anchors(page: &str) -> impl Iterator<Item = String> {
    let headings = page.lines().filter(|line| line.starts_with('#'));
    headings.map(|line| {
        (line.trim_start_matches('#').trim().to_lowercase())
            .replace(' ', "-")
            .replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
    })
}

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
    let mut checked = 0;
    for path in pages() {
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

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let mut checked = 0;
    for path in pages() {
        let page = fs::read_to_string(&path).unwrap();
        let links = (page.split("](").skip(1)).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.starts_with("https://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = match file {
                "" => path.clone(),
                file => path.with_file_name(file),
            };
            assert!(target.exists(), "{path:?}: no file for {link}");
            assert!(
                anchor.is_empty()
                    || anchors(&fs::read_to_string(target).unwrap()).any(|known| known == anchor),
                "{path:?}: no heading for {link}"
            );
            checked += 1;
        }
    }
    assert!(checked >= 100, "only {checked} links were found");
}
