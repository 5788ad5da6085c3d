//! How the engine spreads work over partitions, which must change no answer.

use crate::{csv, repository};

/// Runs `sql` in batches of 100 rows, where `t` holds 0 to 999 in partitions of 900 and 100.
fn run(sql: &str) -> Result<String, String> {
    let setup = "SET datafusion.execution.target_partitions = 2;
        SET datafusion.execution.batch_size = 100;
        CREATE TABLE t AS SELECT value AS n FROM unnest(range(900)) AS a(value)
            UNION ALL SELECT value FROM unnest(range(900, 1000)) AS b(value);
        CREATE VIEW odd AS SELECT 2 * value + 1 FROM range(500);";
    csv(&repository(), &format!("{setup} {sql}"))
}

fn last_line(sql: &str) -> String {
    run(sql).unwrap().lines().last().unwrap().to_owned()
}

#[test]
fn a_table_in_memory_is_evened_out_in_order() {
    let plan = run("EXPLAIN FORMAT indent SELECT * FROM t").unwrap();
    assert!(plan.contains("partition_sizes=[5, 5]"), "{plan}");
    let in_place = "SELECT count(*), sum(value) FROM list_diff(t, odd) WHERE idx = value";
    assert_eq!(last_line(in_place), "500,249500");
}

#[test]
fn a_difference_is_probed_where_it_is_read() {
    let sql = "SELECT sum(idx * value) FROM list_diff((SELECT * FROM range(100000)), odd)";
    let plan = run(&format!("EXPLAIN FORMAT indent {sql}")).unwrap();
    assert!(plan.contains("SharedExec: partitions=2"), "{plan}");
    let kept = (0..100_000_i64).filter(|n| n % 2 == 0 || *n > 1000);
    assert_eq!(last_line(sql), kept.map(|n| n * n).sum::<i64>().to_string());
}

#[test]
fn a_shared_difference_runs_again_in_each_round_of_a_recursion() {
    let sql = "WITH RECURSIVE r AS (SELECT 0 AS round, 0 AS total UNION ALL
        SELECT round + 1, total + s FROM r, (SELECT sum(value) AS s FROM list_diff(t, odd)) WHERE round < 3)
        SELECT max(total) FROM r";
    assert_eq!(last_line(sql), (3 * 249_500).to_string());
}

#[test]
fn an_error_in_either_input_fails_a_shared_difference() {
    let failing = "(SELECT 1 / (value - 5000) FROM range(9000))";
    for inputs in [format!("{failing}, odd"), format!("t, {failing}")] {
        let error = run(&format!("SELECT sum(value) FROM list_diff({inputs})")).unwrap_err();
        assert!(error.contains("Divide by zero"), "{error}");
    }
}
