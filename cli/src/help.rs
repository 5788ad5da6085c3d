//! What `\h` and `\?` print.

use datafusion::execution::SessionState;
use datafusion::logical_expr::Documentation;
use datafusion_ragged::scalar_functions;
use ragged_engine::table_functions;

pub(crate) const COMMANDS: &str = r"Commands:
  \h                 list ragged's functions
  \h NAME            describe a function
  \d                 list the tables
  \d NAME            describe a table
  \i FILE            run a script
  \pset format NAME  print results as table, csv, tsv, json or jsonl
  \quiet true|false  print only results, or their time too
  \q                 quit";

/// How each of our functions is called.
pub(crate) fn overview() -> String {
    let scalar = scalar_functions()
        .into_iter()
        .filter_map(|function| function.documentation().cloned());
    let all = scalar.chain(table_functions().map(|function| function.documentation()));
    let calls: String = all
        .map(|help| format!("  {}\n", help.syntax_example))
        .collect();
    format!("Functions (\\h NAME describes one of these, or one of DataFusion's):\n{calls}")
}

/// The documentation of every function called `name`, if there is any.
pub(crate) fn function(state: &SessionState, name: &str) -> Option<String> {
    let name = name.to_lowercase();
    let table = table_functions()
        .find(|function| function.help.name == name)
        .map(|function| function.documentation());
    let found = [
        state
            .scalar_functions()
            .get(&name)
            .and_then(|f| f.documentation()),
        state
            .aggregate_functions()
            .get(&name)
            .and_then(|f| f.documentation()),
        state
            .window_functions()
            .get(&name)
            .and_then(|f| f.documentation()),
        table.as_ref(),
    ];
    found
        .into_iter()
        .flatten()
        .map(page)
        .reduce(|first, second| first + "\n" + &second)
}

fn page(help: &Documentation) -> String {
    let mut page = format!("{}\n\n{}\n\n", help.syntax_example, help.description);
    for (name, description) in help.arguments.iter().flatten() {
        page += &format!("  {name}: {description}\n");
    }
    if let Some(example) = &help.sql_example {
        page += "\nExample:\n";
        page.extend(
            example
                .lines()
                .filter(|line| !line.starts_with("```"))
                .map(|line| format!("  {line}\n")),
        );
    }
    page
}
