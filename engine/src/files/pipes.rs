//! Reading a pipe, such as `/dev/stdin`, as a file.
//!
//! A pipe gives its bytes once, and a query reads its file twice: for the types, and for the rows.
//! So the bytes are kept in memory for the rest of the session.

use std::io::IsTerminal;
use std::path::Path;
use std::sync::Arc;

use datafusion::common::runtime::SpawnedTask;
use datafusion::common::{DataFusionError, Result, exec_datafusion_err, exec_err};
use datafusion::execution::SessionState;
use datafusion::execution::object_store::ObjectStoreUrl;
use datafusion::object_store::ObjectStoreExt;
use datafusion::object_store::memory::InMemory;

const STORE: &str = "pipe://";
const STDIN: [&str; 3] = ["/dev/stdin", "/dev/fd/0", "/proc/self/fd/0"];

/// An extension of a session's settings, which says that standard input holds its statements.
#[derive(Debug)]
pub struct ScriptOnStdin;

pub(crate) fn is_pipe(path: &str) -> bool {
    let is_special = Path::new(path)
        .metadata()
        .is_ok_and(|file| !file.is_file() && !file.is_dir());
    is_special || STDIN.contains(&path) || path.starts_with("/dev/fd/")
}

/// Reads the pipe at `path` unless that was done before, and gives the URL of its bytes.
pub(crate) async fn spool(path: &str, state: &SessionState) -> Result<String> {
    let is_stdin = STDIN.contains(&path);
    if is_stdin && state.config().get_extension::<ScriptOnStdin>().is_some() {
        return exec_err!(
            "cannot read '{path}': standard input holds the SQL. Pass that with -c or -f"
        );
    }
    if is_stdin && std::io::stdin().is_terminal() {
        return exec_err!("cannot read '{path}': standard input is a terminal, not a pipe");
    }
    let (runtime, root) = (state.runtime_env(), ObjectStoreUrl::parse(STORE)?);
    if runtime.object_store(&root).is_err() {
        runtime.register_object_store(root.as_ref(), Arc::new(InMemory::new()));
    }
    let name = if is_stdin { STDIN[0] } else { path };
    let name = String::from_iter(name.bytes().map(|byte| format!("{byte:02x}")));
    let (store, key) = (runtime.object_store(&root)?, name.as_str().into());
    if store.head(&key).await.is_err() {
        let pipe = path.to_owned();
        let bytes = SpawnedTask::spawn_blocking(move || std::fs::read(pipe))
            .join_unwind()
            .await;
        let bytes = bytes.map_err(|error| DataFusionError::ExecutionJoin(Box::new(error)))?;
        let bytes = bytes.map_err(|error| exec_datafusion_err!("cannot read '{path}': {error}"))?;
        store.put(&key, bytes.into()).await?;
    }
    Ok(format!("{STORE}/{name}"))
}
