//! Finding one file in the session's object stores.

use std::sync::Arc;

use datafusion::common::{Result, plan_datafusion_err, plan_err};
use datafusion::datasource::listing::ListingTableUrl;
use datafusion::execution::runtime_env::RuntimeEnv;
use datafusion::object_store::ObjectStore;
use datafusion::object_store::path::Path;
use url::Url;

#[derive(Clone, Debug)]
pub(super) struct Location {
    pub(super) store: Arc<dyn ObjectStore>,
    pub(super) path: Path,
}

impl Location {
    /// Takes `text` literally: unlike `ListingTableUrl::parse`, it reads `*` and `[` as no pattern.
    pub(super) fn resolve(function: &str, text: &str, runtime: &RuntimeEnv) -> Result<Self> {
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
            .and_then(|path| path.metadata().ok())
            .is_some_and(|file| !file.is_file());
        if is_special || text.ends_with('/') {
            return plan_err!("{function}: '{text}' is a directory or a device, not one file");
        }
        let url = ListingTableUrl::try_new(url, None)?;
        Ok(Self {
            store: runtime.object_store(url.object_store())?,
            path: url.prefix().clone(),
        })
    }
}
