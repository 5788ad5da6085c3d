//! The session that the shell's statements run in.

use std::env;
use std::num::NonZeroUsize;
use std::str::FromStr;
use std::sync::Arc;

use datafusion::common::format::ExplainFormat;
use datafusion::error::Result;
use datafusion::execution::memory_pool::{GreedyMemoryPool, TrackConsumersPool};
use datafusion::execution::runtime_env::RuntimeEnvBuilder;
use datafusion::prelude::{SessionConfig, SessionContext};
use datafusion_cli::catalog::DynamicObjectStoreCatalog;
use datafusion_cli::functions::ParquetMetadataFunc;

/// How many of the largest holders an out-of-memory error names.
const NAMED_CONSUMERS: NonZeroUsize = NonZeroUsize::new(3).unwrap();

/// A number of bytes, written with an optional `k`, `m`, `g` or `t` for powers of 1024.
#[derive(Clone, Copy, Debug)]
pub struct MemoryLimit(pub usize);

impl FromStr for MemoryLimit {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const EXPECTED: &str = "expected a size such as 500k, 512m or 1.5g";
        let text = text.to_ascii_lowercase();
        let number = text.trim_end_matches(char::is_alphabetic);
        let unit = text[number.len()..]
            .trim_end_matches("ib")
            .trim_end_matches('b');
        let power = ["", "k", "m", "g", "t"]
            .iter()
            .position(|known| *known == unit)
            .ok_or(EXPECTED)?;
        match number.trim().parse::<f64>() {
            Ok(number) if number >= 0.0 => {
                Ok(Self((number * 1024_f64.powi(power as i32)) as usize))
            }
            _ => Err(EXPECTED),
        }
    }
}

/// `datafusion-cli`'s settings, under those of the environment.
pub fn session_config() -> Result<SessionConfig> {
    let mut config = SessionConfig::from_env()?.with_information_schema(true);
    let options = config.options_mut();
    if env::var_os("DATAFUSION_EXPLAIN_FORMAT").is_none() {
        options.explain.format = ExplainFormat::Tree;
    }
    if env::var_os("DATAFUSION_FORMAT_NULL").is_none() {
        options.format.null = "NULL".to_owned();
    }
    Ok(config)
}

/// A session in this process, in which a quoted path or URL is a table.
pub fn local_context(memory_limit: Option<MemoryLimit>) -> Result<SessionContext> {
    let mut runtime = RuntimeEnvBuilder::new();
    if let Some(MemoryLimit(bytes)) = memory_limit {
        let pool = TrackConsumersPool::new(GreedyMemoryPool::new(bytes), NAMED_CONSUMERS);
        runtime = runtime.with_memory_pool(Arc::new(pool));
    }
    let ctx = SessionContext::new_with_config_rt(session_config()?, runtime.build_arc()?)
        .enable_url_table();
    let catalogs = Arc::clone(ctx.state().catalog_list());
    ctx.register_catalog_list(Arc::new(DynamicObjectStoreCatalog::new(
        catalogs,
        ctx.state_weak_ref(),
    )));
    ctx.register_udtf("parquet_metadata", Arc::new(ParquetMetadataFunc {}));
    datafusion_ragged::register_all(&ctx)?;
    Ok(ctx)
}
