//! The session that statements run in.

use std::env;
use std::num::NonZeroUsize;
use std::sync::Arc;

use datafusion::catalog::DynamicFileCatalog;
use datafusion::common::format::ExplainFormat;
use datafusion::error::Result;
use datafusion::execution::SessionStateBuilder;
use datafusion::execution::memory_pool::{GreedyMemoryPool, TrackConsumersPool};
use datafusion::execution::runtime_env::RuntimeEnvBuilder;
use datafusion::prelude::{SessionConfig, SessionContext};
use datafusion_ragged::SessionStateBuilderExt;
use datafusion_ragged::internal::{CatalogLookup, LOOKUP, Planner};

use crate::corrections::register_corrections;
use crate::default_pool::DefaultPool;
use crate::files::downloads::Downloads;
use crate::files::lines_sink::LINES;
use crate::files::names::Format;
use crate::memory_limit::MemoryLimit;
use crate::picture::{DOT, SVG};
use crate::read::csv::external::CsvTableFactory;
use crate::read::csv::file_name::CsvFileNames;
use crate::read::readers::{FileResolver, READERS};
use crate::read::tables::{FileTables, PatternTableFactory};
use crate::read::wait::wait;
use crate::rules::with_tuning;

/// How many of the largest holders an out-of-memory error names.
const NAMED_CONSUMERS: NonZeroUsize = NonZeroUsize::new(3).unwrap();

/// The settings of DataFusion's own shell, under those of the environment.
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

/// The memory pool and the caches of a session in this process.
pub fn local_runtime(memory_limit: Option<MemoryLimit>) -> RuntimeEnvBuilder {
    // A cached listing would hide a file that was written since.
    let mut runtime = RuntimeEnvBuilder::new().with_object_list_cache_limit(0);
    if let Some(MemoryLimit(bytes)) = memory_limit {
        let pool = TrackConsumersPool::new(GreedyMemoryPool::new(bytes), NAMED_CONSUMERS);
        runtime = runtime.with_memory_pool(Arc::new(pool));
    } else if let Some(pool) = DefaultPool::new() {
        runtime = runtime.with_memory_pool(Arc::new(pool));
    }
    runtime
}

/// A session in this process, with every function and reader. Tokio must have several threads for it.
pub fn local_context(config: SessionConfig, runtime: RuntimeEnvBuilder) -> Result<SessionContext> {
    let state = SessionStateBuilder::new_with_default_features()
        .with_config(config)
        .with_runtime_env(runtime.build_arc()?)
        .with_ragged();
    let ctx = SessionContext::new_with_state(with_tuning(state).build());
    register_corrections(&ctx)?;
    with_files(ctx)
}

/// Makes a quoted path a table in `ctx`, which has the ragged functions, and adds the readers and
/// the pictures.
pub fn with_files(ctx: SessionContext) -> Result<SessionContext> {
    let tables = Arc::new(FileTables::new(&ctx));
    let catalogs = Arc::clone(ctx.state().catalog_list());
    ctx.register_catalog_list(Arc::new(DynamicFileCatalog::new(
        catalogs,
        Arc::clone(&tables) as _,
    )));
    ctx.add_analyzer_rule(Arc::new(CsvFileNames));
    ctx.register_udtf(
        LOOKUP,
        Arc::new(CatalogLookup {
            wait: |answer| wait(answer),
        }),
    );
    ctx.register_relation_planner(Arc::new(Planner {
        functions: READERS,
        resolver: Some(Box::new(FileResolver::new(&ctx))),
    }))?;
    let state = ctx.state_ref();
    let mut state = state.write();
    state.config_mut().set_extension(tables);
    state
        .config_mut()
        .set_extension(Arc::new(Downloads::default()));
    let factories = state.table_factories_mut();
    factories.insert("CSV".to_owned(), Arc::new(CsvTableFactory));
    for format in [Format::Parquet, Format::Json, Format::Arrow] {
        factories.insert(
            format.extension().to_uppercase(),
            Arc::new(PatternTableFactory(format)),
        );
    }
    for format in [LINES, SVG, DOT] {
        state.register_file_format(Arc::new(format), true)?;
    }
    Ok(ctx)
}
