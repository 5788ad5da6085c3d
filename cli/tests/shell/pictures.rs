//! `COPY` to `.dot` and `.svg`.

use std::fs;

use crate::csv;

const EDGES: &str =
    r#"VALUES ('a"\', '<b>&', 'x"y'), ('<b>&', '<b>&', NULL), (NULL, 'lone', NULL)"#;

fn drawn(edges: &str, name: &str) -> Result<String, String> {
    let folder = tempfile::tempdir().unwrap();
    let outcome = csv(folder.path(), &format!("COPY ({edges}) TO '{name}'"));
    assert_eq!(
        fs::read_dir(folder.path()).unwrap().count(),
        usize::from(outcome.is_ok())
    );
    outcome.map(|_| fs::read_to_string(folder.path().join(name)).unwrap())
}

#[test]
fn labels_stay_text_in_dot() {
    let expected = r#"digraph {
  "<b>&amp;";
  "a\"\\";
  "lone";
  "<b>&amp;" -> "<b>&amp;";
  "a\"\\" -> "<b>&amp;" [label="x\"y"];
}
"#;
    assert_eq!(drawn(EDGES, "g.dot").as_deref(), Ok(expected));
}

#[test]
fn labels_stay_text_in_svg() {
    let svg = drawn(EDGES, "g.svg").unwrap();
    assert!(
        svg.contains("&lt;b&gt;&amp;") && svg.contains("lone") && !svg.contains("<b>"),
        "{svg}"
    );
}

#[test]
fn a_graph_too_large_for_svg_is_refused_at_once() {
    let message = drawn("SELECT value, value + 1 FROM range(1000000000000)", "g.svg").unwrap_err();
    assert!(
        message.contains("150 nodes") && message.contains(".dot"),
        "{message}"
    );
    assert!(drawn("SELECT 1", "g.svg").unwrap_err().contains("column"));
}
