//! The examples that `\h` shows. The shell's tests run those in the manual.

use datafusion_ragged::internal::TABLE_FUNCTIONS;
use ragged_sql_tests::{context, repository, rows};

#[tokio::test]
async fn every_help_example_gives_what_it_says() {
    let ctx = context(2, 8192);
    let scalar = datafusion_ragged::scalar_functions()
        .into_iter()
        .map(|f| f.documentation().unwrap().clone());
    for help in scalar.chain(
        TABLE_FUNCTIONS
            .iter()
            .map(|function| function.documentation()),
    ) {
        let example = help.sql_example.unwrap().replace(
            "vocabulary.packed",
            &repository("tests/data/format-v1.packed")
                .display()
                .to_string(),
        );
        let (sql, answer) = example.lines().nth(1).unwrap().split_once(';').unwrap();
        let result = rows(&ctx, sql).await;
        match answer.strip_prefix(" -- ") {
            Some(answer) => assert_eq!(result, [answer], "{sql}"),
            None => assert_eq!(result.len(), 6, "{sql}"),
        }
    }
}
