//! The ragged functions inside a DataFusion app: in SQL, as expressions and on `DataFrame`s.
//!
//! `cargo run --bin ragged-example-embed -- examples/data/packages.parquet`

use datafusion::common::exec_datafusion_err;
use datafusion::error::Result;
use datafusion::prelude::{SessionContext, col, lit, make_array};
use datafusion_ragged::OnCycle;
use datafusion_ragged::dataframe::{ToposortOptions, graph_toposort};
use datafusion_ragged::expr_fn::list_diff;

#[tokio::main]
async fn main() -> Result<()> {
    let path = std::env::args()
        .nth(1)
        .ok_or_else(|| exec_datafusion_err!("pass the path of packages.parquet"))?;
    for table in report(&path).await? {
        println!("{table}");
    }
    Ok(())
}

async fn report(path: &str) -> Result<[String; 3]> {
    let ctx = SessionContext::new();
    datafusion_ragged::register_all(&ctx)?;
    ctx.register_parquet("packages", path, Default::default())
        .await?;

    let tags = ctx
        .sql("SELECT str_join(tags, ' ') AS tags FROM packages WHERE package = 'dash'")
        .await?;

    let beyond_libc =
        list_diff(col("depends"), make_array(vec![lit("libc6")])).alias("beyond_libc");
    let curl = ctx
        .table("packages")
        .await?
        .filter(col("package").eq(lit("curl")))?
        .select([beyond_libc])?;

    let edges = ctx
        .sql("SELECT unnest(depends), package FROM packages")
        .await?;
    let changed = ctx.sql("SELECT 'libcurl4'").await?;
    let options = ToposortOptions::default().with_on_cycle(OnCycle::Group);
    let rebuild = graph_toposort(edges, Some(changed), options)?
        .sort_by(vec![col("idx")])?
        .limit(0, Some(5))?;

    Ok([
        tags.to_string().await?,
        curl.to_string().await?,
        rebuild.to_string().await?,
    ])
}

#[tokio::test]
async fn reports_on_the_example_data() {
    let [tags, curl, rebuild] = report("../data/packages.parquet").await.unwrap();
    assert!(
        tags.contains("implemented-in::c interface::shell"),
        "{tags}"
    );
    assert!(curl.contains("| [libcurl4, zlib1g] |"), "{curl}");
    assert!(
        rebuild.lines().nth(3).unwrap().starts_with("| libcurl4 "),
        "{rebuild}"
    );
}
