//! Finding one file in the session's object stores.

use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use datafusion::arrow::error::ArrowError;
use datafusion::common::{Result, plan_datafusion_err, plan_err};
use datafusion::datasource::listing::ListingTableUrl;
use datafusion::execution::runtime_env::RuntimeEnv;
use datafusion::object_store::path::Path;
use datafusion::object_store::{ObjectStore, ObjectStoreExt};
use ragged_kernels::Monitor;
use url::Url;

use crate::table::context::KernelContext;

/// One file.
#[derive(Clone, Debug)]
pub struct Location {
    pub(crate) store: Arc<dyn ObjectStore>,
    pub(crate) path: Path,
    local: Option<PathBuf>,
}

impl Location {
    /// Takes `text` literally: unlike `ListingTableUrl::parse`, it reads `*` and `[` as no pattern.
    pub fn resolve(function: &str, text: &str, runtime: &RuntimeEnv) -> Result<Self> {
        let invalid = || plan_datafusion_err!("{function}: '{text}' is not a path or a URL");
        let url = if text.contains("://") {
            text.to_owned()
        } else {
            let path = std::path::absolute(text).map_err(|_| invalid())?;
            Url::from_file_path(path).map_err(|()| invalid())?.into()
        };
        // Parsing also removes `..`, which object stores refuse.
        let url = Url::parse(&url).map_err(|_| invalid())?;
        let local = url.to_file_path().ok().filter(|_| url.scheme() == "file");
        let is_special = local
            .as_ref()
            .and_then(|path| path.metadata().ok())
            .is_some_and(|file| !file.is_file());
        if is_special || text.ends_with('/') {
            return plan_err!("{function}: '{text}' is a directory or a device, not one file");
        }
        let url = ListingTableUrl::try_new(url, None)?;
        Ok(Self {
            store: runtime.object_store(url.object_store())?,
            path: url.prefix().clone(),
            local,
        })
    }

    /// Replaces the file by `bytes`, whole or not at all.
    pub async fn write(&self, bytes: Vec<u8>, context: &KernelContext) -> Result<()> {
        let Some(path) = self.local.clone() else {
            self.store.put(&self.path, bytes.into()).await?;
            return Ok(());
        };
        let monitor = Arc::clone(&context.monitor);
        context
            .offload(move || replace_file(&path, &bytes, monitor.as_ref()))
            .await
    }
}

/// Where the symbolic links at `path` lead. Unlike `canonicalize`, it needs no file there.
pub fn follow_links(path: &std::path::Path) -> PathBuf {
    /// Links in a row before they count as a loop, as on Linux.
    const MOST_LINKS: usize = 40;
    let mut target = PathBuf::from_iter(path.components());
    for _ in 0..MOST_LINKS {
        let Ok(next) = target.read_link() else { break };
        target = target.with_file_name("").join(next);
    }
    target
}

/// The local object store would replace a symbolic link, forget the file's mode, and leave its draft
/// behind if it is interrupted.
fn replace_file(
    path: &std::path::Path,
    bytes: &[u8],
    monitor: &dyn Monitor,
) -> Result<(), ArrowError> {
    let failed =
        |error| ArrowError::ComputeError(format!("cannot write '{}': {error}", path.display()));
    let target = follow_links(path);
    let folder = target.with_file_name("");
    std::fs::create_dir_all(&folder).map_err(failed)?;
    // Created as any other file is, where a temporary one would be private.
    let create = |path: &std::path::Path| std::fs::File::create_new(path);
    let mut draft = tempfile::Builder::new()
        .make_in(folder, create)
        .map_err(failed)?;
    if let Ok(old) = target.metadata() {
        draft
            .as_file()
            .set_permissions(old.permissions())
            .map_err(failed)?;
    }
    for part in bytes.chunks(1 << 22) {
        draft.write_all(part).map_err(failed)?;
        monitor.check()?;
    }
    draft.as_file().sync_all().map_err(failed)?;
    draft
        .persist(target)
        .map(drop)
        .map_err(|refusal| failed(refusal.error))
}
