//! The expression builders and `DataFrame` forms, on a session where nothing is registered.

use datafusion::error::Result;
use datafusion::execution::SessionStateBuilder;
use datafusion::functions_nested::expr_fn::make_array;
use datafusion::prelude::{DataFrame, SessionContext, col, lit};
use datafusion_ragged::dataframe::{self, DfsOptions, ToposortOptions};
use datafusion_ragged::expr_fn::*;
use datafusion_ragged::{
    Axis, ComponentKind, Direction, Distance, IdxType, JoinOptions, JoinStyle, OnCycle,
    SessionStateBuilderExt, SortStyle,
};
use ragged_sql_tests::{cells, context, repository, rows};

async fn shown(frame: Result<DataFrame>) -> String {
    let rows = cells(&frame.unwrap().collect().await.unwrap());
    rows.iter()
        .map(|row| row.join(" "))
        .collect::<Vec<_>>()
        .join("; ")
}

#[tokio::test]
async fn every_expression_builder() {
    let words = || make_array(vec![lit("ab"), lit("c"), lit("ab")]);
    let (c, packed) = (|| make_array(vec![lit("c")]), || str_pack(words()));
    let by_column = JoinOptions::default()
        .with_style(JoinStyle::Caffe2)
        .with_axis(Axis::Columns);
    for (expr, expected) in [
        (list_diff(words(), c()), "[ab, ab]"),
        (
            list_gather(words(), list_diff_idx(words(), c(), IdxType::Int32)),
            "[ab, ab]",
        ),
        (list_keep(words(), c()), "[c]"),
        (list_keep_idx(words(), c(), IdxType::Int64), "[1]"),
        (list_lookup(words(), c(), None), "[NULL, 0, NULL]"),
        (list_lookup(words(), c(), Some(lit(7))), "[7, 0, 7]"),
        (str_prefix(lit("walnut"), lit(2)), "wa"),
        (str_suffix(lit("walnut"), lit(2)), "ut"),
        (str_starts_with(lit("walnut"), lit("wa")), "true"),
        (str_ends_with(lit("walnut"), lit("wa")), "false"),
        (
            str_join(make_array(vec![c(), c()]), lit("-"), by_column),
            "[c-c-]",
        ),
        (str_unpack(packed()), "[ab, c, ab]"),
        (str_unpack_bytes(packed()), "[6162, 63, 6162]"),
        (packed_count(packed()), "3"),
        (packed_get(packed(), lit(1)), "c"),
        (packed_get_bytes(packed(), lit(1)), "63"),
    ] {
        assert_eq!(
            shown(SessionContext::new().read_empty().unwrap().select([expr])).await,
            expected
        );
    }
}

#[tokio::test]
async fn every_dataframe_form() {
    let ctx = SessionContext::new();
    let edges = ctx
        .sql("SELECT * FROM (VALUES (1, 2, 9), (1, 3, 5), (3, 4, 0), (4, 3, 0)) AS e(a, b, w)")
        .await
        .unwrap();
    let one = ctx.sql("SELECT 1").await.unwrap();
    let sorted = edges.clone().sort_by(vec![col("w"), col("a")]).unwrap();
    assert_eq!(
        shown(dataframe::list_diff(sorted, one.clone(), IdxType::Int32)).await,
        "3 0 4 0; 4 1 3 0"
    );
    let walk = dataframe::graph_dfs(
        edges.clone(),
        one.clone(),
        DfsOptions::default().with_order_by("w"),
    );
    assert_eq!(shown(walk).await, "1 0 0 NULL; 3 1 1 1; 4 2 2 3; 2 3 1 1");
    let grouped = dataframe::graph_toposort(
        edges.clone(),
        None,
        ToposortOptions::default().with_on_cycle(OnCycle::Group),
    );
    assert_eq!(shown(grouped).await, "1 0 0 1; 2 1 1 2; 3 2 1 3; 4 3 1 3");
    let paddle = dataframe::graph_toposort(
        edges.clone(),
        Some(one),
        ToposortOptions::default().with_style(SortStyle::Paddle),
    );
    assert_eq!(shown(paddle).await, "1 0 0 1; 2 1 1 2");
    assert_eq!(shown(dataframe::graph_cycles(edges)).await, "3 3; 4 3");

    let file = repository("tests/data/format-v1.packed")
        .display()
        .to_string();
    assert_eq!(
        shown(
            dataframe::read_packed(&ctx, &file)
                .unwrap()
                .limit(1, Some(1))
        )
        .await,
        "hello 1"
    );
    assert_eq!(
        shown(
            dataframe::read_packed_bytes(&ctx, &file)
                .unwrap()
                .limit(2, Some(1))
        )
        .await,
        "610062 2"
    );
}

#[tokio::test]
async fn registering_again_changes_nothing() {
    let ctx = context(2, 8192);
    rows(&ctx, "CREATE TABLE t AS VALUES (1, 2)").await;
    let before = (ctx.session_id(), ctx.state().physical_optimizers().len());
    datafusion_ragged::register_all(&ctx).unwrap();
    assert_eq!(
        (
            ctx.state().session_id().to_owned(),
            ctx.state().physical_optimizers().len()
        ),
        before
    );
    assert_eq!(
        rows(&ctx, "SELECT count(*) FROM graph_toposort(t)").await,
        ["2"]
    );
}

#[tokio::test]
async fn dataframe_forms_of_graph_questions_and_keys() {
    use dataframe::*;
    let ctx = SessionContext::new();
    let frame = async |sql| ctx.sql(sql).await.unwrap();
    let edges = frame("SELECT * FROM (VALUES (1, 2, 2), (2, 3, 3), (1, 3, 9)) AS e(a, b, w)").await;
    let (edges, three) = (|| edges.clone(), frame("SELECT 3 AS b").await);
    let by_node = |frame: Result<DataFrame>| frame?.sort_by(vec![col("node")]);
    let near = ShortestPathsOptions::default()
        .with_weight("w")
        .with_max_distance(Distance::Integer(4));
    let up = ClosureOptions::default()
        .with_direction(Direction::Backward)
        .with_max_depth(1);
    for (result, expected) in [
        (
            graph_components(edges(), ComponentKind::Strong),
            "1 1; 2 2; 3 3",
        ),
        (
            graph_shortest_paths(edges(), None, near),
            "1 0 0 NULL 1 [1]; 2 2 1 1 1 [1, 2]",
        ),
        (
            by_node(graph_closure(edges(), Some(three.clone()), up)),
            "3 1 1; 3 2 1; 3 3 0",
        ),
        (
            by_node(graph_quantities(edges(), None, "w")),
            "1 1 1; 1 2 2; 1 3 15",
        ),
        (
            graph_schedule(
                edges(),
                frame("VALUES (1, 1), (2, 5), (3, 1)").await,
                ScheduleOptions::default(),
            ),
            "1 0 1 0 NULL; 2 1 6 0 1; 3 6 7 0 2",
        ),
        (
            graph_routes(
                edges(),
                frame("VALUES (1, 3)").await,
                RoutesOptions::default().with_weight("w").with_edge_id("w"),
            ),
            "1 3 5 2 [1, 2, 3] [2, 3]",
        ),
        (
            graph_paths(
                edges(),
                None,
                Some(three.clone()),
                PathsOptions::default().with_max_depth(1).with_quantity("w"),
            ),
            "1 3 0 1 [1, 3] 9",
        ),
        (
            graph_simple_cycles(
                frame("VALUES (2, 1), (1, 2)").await,
                SimpleCyclesOptions::new(2),
            ),
            "2 [1, 2]",
        ),
        (
            graph_dominators(
                edges(),
                None,
                DominatorsOptions::default().with_direction(Direction::Backward),
            ),
            "1 3 1; 2 3 1; 3 NULL 3",
        ),
        (
            graph_reduction(edges(), OnCycle::Error),
            "1 2 false; 1 3 true; 2 3 false",
        ),
        (
            dataframe::list_keep(edges(), frame("SELECT 2").await, IdxType::Int64),
            "2 1 3 3",
        ),
        (
            dataframe::list_diff(
                edges(),
                three.clone(),
                DiffOptions::default().with_keys(&["b"]),
            ),
            "1 2 2 0",
        ),
        (
            dataframe::list_keep(edges(), three, DiffOptions::default().with_keys(&["b"])),
            "2 3 3 1; 1 3 9 2",
        ),
    ] {
        assert_eq!(shown(result).await, expected);
    }
}

#[tokio::test]
async fn a_builder_takes_everything() {
    let state = SessionStateBuilder::new()
        .with_default_features()
        .with_ragged()
        .build();
    let sql = "SELECT str_join(path) FROM graph_shortest_paths((VALUES (1, 2))) WHERE node = 2";
    assert_eq!(rows(&state.into(), sql).await, ["1,2"]);
}

#[tokio::test]
async fn registering_keeps_prepared_statements() {
    let ctx = SessionContext::new();
    rows(&ctx, "PREPARE twice(BIGINT) AS SELECT 2 * $1").await;
    datafusion_ragged::register_all(&ctx).unwrap();
    assert_eq!(rows(&ctx, "EXECUTE twice(21)").await, ["42"]);
}
