//! `COPY ... STORED AS PACKED`, and reading it back.

use std::sync::Arc;
use std::time::Duration;

use datafusion::arrow::array::AsArray;
use datafusion::execution::object_store::ObjectStoreUrl;
use datafusion::object_store::memory::InMemory;
use datafusion::object_store::{ObjectStoreExt, path::Path};
use ragged_sql_tests::{batches, context, error, repository, rows};

#[tokio::test(flavor = "multi_thread")]
async fn one_file_at_that_very_path_in_the_querys_order() {
    let (ctx, folder) = (context(16, 7), tempfile::tempdir().unwrap());
    let names = [
        "plain",
        "with.packed",
        "other.csv",
        "a [pattern]*?",
        "100%20 #é",
    ];
    let expected: Vec<_> = (0..500)
        .map(|idx| format!("w{} {idx}", 499 - idx))
        .collect();
    for name in names {
        let file = folder
            .path()
            .join("unused/..")
            .join(name)
            .display()
            .to_string();
        let query = "SELECT 'w' || value FROM range(500) GROUP BY value ORDER BY value DESC";
        assert_eq!(
            rows(
                &ctx,
                &format!("COPY ({query}) TO '{file}' STORED AS PACKED")
            )
            .await,
            ["500"]
        );
        assert!(folder.path().join(name).is_file());
        assert_eq!(
            rows(
                &ctx,
                &format!("SELECT * FROM read_packed('{file}') ORDER BY idx")
            )
            .await,
            expected
        );
    }
    assert_eq!(
        std::fs::read_dir(folder.path()).unwrap().count(),
        names.len()
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_failed_or_cancelled_copy_leaves_the_earlier_file() {
    let (ctx, folder) = (context(2, 100), tempfile::tempdir().unwrap());
    let (file, directory) = (folder.path().join("words"), folder.path().display());
    std::fs::write(&file, "earlier").unwrap();
    let target = format!("TO '{}' STORED AS PACKED", file.display());
    for (copy, fault) in [
        (
            format!("COPY (SELECT nullif(value, 900)::VARCHAR AS w FROM range(1000)) {target}"),
            "`w` holds a NULL",
        ),
        (
            format!("COPY (SELECT (1 / (900 - value))::VARCHAR FROM range(1000)) {target}"),
            "Divide by zero",
        ),
        (
            format!("COPY (SELECT 1 AS n) {target}"),
            "`n` must be text or bytes, got Int64",
        ),
        (
            format!("COPY (SELECT 'a', 'b') {target}"),
            "takes one column, got 2",
        ),
        (
            format!("COPY (SELECT 'a' AS w) {target} PARTITIONED BY (w)"),
            "no PARTITIONED BY",
        ),
        (
            format!("COPY (SELECT 'a') {target} OPTIONS ('compression' 'gzip')"),
            "takes no options",
        ),
        (
            format!("COPY (SELECT 'a') TO '{directory}' STORED AS PACKED"),
            "is a directory",
        ),
        (
            format!("COPY (SELECT 'a') TO '{directory}/new/' STORED AS PACKED"),
            "is a directory",
        ),
    ] {
        let message = error(&ctx, &copy).await;
        assert!(message.contains(fault), "{copy}: {message}");
    }
    let endless =
        format!("COPY (SELECT '' FROM range(9000000000000000000) WHERE value % 50 = 0) {target}");
    assert!(
        tokio::time::timeout(Duration::from_millis(200), batches(&ctx, &endless))
            .await
            .is_err()
    );
    assert_eq!(std::fs::read_to_string(&file).unwrap(), "earlier");
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[tokio::test]
async fn files_go_through_object_stores_and_share_their_bytes() {
    let (ctx, store) = (context(1, 8192), Arc::new(InMemory::new()));
    ctx.register_object_store(
        ObjectStoreUrl::parse("memory://store").unwrap().as_ref(),
        store.clone(),
    );
    rows(
        &ctx,
        "COPY (SELECT 'a string that is not inline') TO 'memory://store/v' STORED AS PACKED",
    )
    .await;
    let stored = store
        .get(&Path::from("v"))
        .await
        .unwrap()
        .bytes()
        .await
        .unwrap();
    let read = batches(&ctx, "SELECT value FROM read_packed('memory://store/v')")
        .await
        .unwrap();
    assert_eq!(
        read[0].column(0).as_string_view().value(0).as_ptr(),
        stored[12..].as_ptr()
    );
}

#[tokio::test]
async fn a_stored_file_reads_as_a_table() {
    let (ctx, file) = (
        context(2, 4),
        repository("tests/data/format-v1.packed")
            .display()
            .to_string(),
    );
    assert_eq!(
        rows(
            &ctx,
            &format!("SELECT idx, value FROM read_packed('{file}') LIMIT 2 OFFSET 3")
        )
        .await,
        ["3 naïve", "4 日本語"]
    );
    assert_eq!(
        rows(
            &ctx,
            &format!(
                "SELECT count(*) FROM read_packed('{file}'), read_packed_bytes(path => '{file}')"
            )
        )
        .await,
        ["36"]
    );
    assert!(
        error(&ctx, &format!("SELECT * FROM '{file}'"))
            .await
            .contains("read_packed")
    );
}

#[tokio::test]
async fn a_bad_file_names_itself_and_the_check() {
    let (ctx, folder) = (context(1, 8192), tempfile::tempdir().unwrap());
    let file = folder.path().join("bad");
    let sql = format!("SELECT * FROM read_packed('{}')", file.display());
    assert!(error(&ctx, &sql).await.ends_with("bad': no such file"));
    for (bytes, check) in [
        ("", "count"),
        ("776f72640a", "count"),
        ("010000000c0000000e00000061", "offset 1"),
        ("010000000c0000000d000000ff", "UTF-8"),
    ] {
        std::fs::write(&file, hex::decode(bytes).unwrap()).unwrap();
        let message = error(&ctx, &sql).await;
        assert!(
            message.contains("bad'") && message.contains(check),
            "{message}"
        );
    }
}
