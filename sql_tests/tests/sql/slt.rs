//! Runs the `sqllogictest` files.

use datafusion::prelude::{SessionConfig, SessionContext};
use ragged_sql_tests::slt::{Database, failures, files, passes};
use ragged_sql_tests::{context, shell_context};

#[tokio::test(flavor = "multi_thread")]
async fn every_file_in_an_app() {
    for file in files("") {
        assert_eq!(failures(Database::Plain(context(4, 8192)), &file).await, "");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn every_file_with_the_corrections() {
    let mut all = String::new();
    for file in [files(""), files("corrections"), files("shell")].concat() {
        all += &failures(Database::Corrected(shell_context()), &file).await;
    }
    assert!(all.is_empty(), "{all}");
}

/// When this fails after an upgrade, DataFusion has mended that fault, and its correction can go.
#[tokio::test(flavor = "multi_thread")]
async fn datafusion_still_has_each_fault() {
    let mut mended = String::new();
    for file in files("corrections") {
        let ctx = context(4, 8192);
        // `register_all` has turned this off.
        *ctx.state_ref().write().config_mut() = SessionConfig::new().with_target_partitions(4);
        mended += &passes(Database::Plain(ctx), &file).await;
    }
    assert!(mended.is_empty(), "{mended}");
}

#[tokio::test(flavor = "multi_thread")]
async fn one_call_corrects_an_app_as_far_as_hooks_allow() {
    const NO_HOOK: [&str; 6] = [
        "bare_from",
        "declared_keys",
        "ignored_clauses",
        "replace_table",
        "set_repeats",
        "using_joins",
    ];
    for file in files("corrections") {
        let ctx = SessionContext::new().enable_url_table();
        datafusion_ragged::register_all(&ctx).unwrap();
        ragged_engine::register_corrections(&ctx).unwrap();
        let failed = failures(Database::Plain(ctx), &file).await;
        let has_hook = !NO_HOOK
            .iter()
            .any(|name| file.file_stem().unwrap() == *name);
        assert_eq!(failed.is_empty(), has_hook, "{file:?}: {failed}");
    }
}
