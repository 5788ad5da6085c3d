//! The text files that a path or a pattern stands for.

use std::io::Read;
use std::sync::Arc;

use bytes::Buf;
use datafusion::common::{DataFusionError, Result, exec_datafusion_err};
use datafusion::datasource::listing::ListingTableUrl;
use datafusion::execution::SessionState;
use datafusion::execution::runtime_env::RuntimeEnv;
use datafusion::object_store::{self, GetResultPayload, ObjectMeta, ObjectStore, ObjectStoreExt};
use datafusion_ragged::internal::Options;
use encoding_rs_io::DecodeReaderBytesBuilder;
use futures::TryStreamExt;
use url::Url;

use super::names::{compression, extension};
use super::pipes::{is_pipe, spool};

/// The option that holds where `path` is, in a form that means the same in every process.
const LOCATION: &str = "_location";
/// The option that names a compression, where the files' names do not.
pub(crate) const COMPRESSION: &str = "_compression";
/// The option that keeps only the files of a directory that have this extension.
pub(crate) const EXTENSION: &str = "_extension";

/// Sets the location of the option `path`.
pub(crate) async fn locate(options: &mut Options, state: &SessionState) -> Result<()> {
    let path = options.text("path").unwrap_or_default();
    let location = match is_pipe(path) {
        true => spool(path, state).await?,
        false => location(path)?,
    };
    options.0.insert(LOCATION.to_owned(), location.into());
    Ok(())
}

/// `path` in a form that means the same in every process.
pub(crate) fn location(path: &str) -> Result<String> {
    if path.contains("://") {
        return Ok(path.to_owned());
    }
    let absolute = std::path::absolute(path).map_err(|error| unreadable(path, error))?;
    // As a URL, a file's name is no pattern, whatever it holds.
    Ok(match Url::from_file_path(&absolute) {
        Ok(url) if absolute.is_file() => Url::parse(url.as_str()).unwrap_or(url).into(),
        _ => absolute.to_string_lossy().into_owned(),
    })
}

pub(crate) fn unreadable(path: &str, fault: impl std::fmt::Display) -> DataFusionError {
    exec_datafusion_err!("cannot read '{path}': {fault}")
}

/// The files at `url`, by name. `None` if there are none and it is no directory, which may be empty.
pub(crate) async fn list(
    url: &ListingTableUrl,
    store: &dyn ObjectStore,
) -> Result<Option<Vec<ObjectMeta>>> {
    if !url.is_collection() {
        match store.head(url.prefix()).await {
            Err(object_store::Error::NotFound { .. }) => {}
            found => return Ok(Some(vec![found?])),
        }
    }
    let mut files: Vec<ObjectMeta> = store.list(Some(url.prefix())).try_collect().await?;
    files.retain(|file| url.contains(&file.location, true));
    files.sort_by(|a, b| a.location.cmp(&b.location));
    let is_directory = url.get_glob().is_none()
        && url
            .get_url()
            .to_file_path()
            .map_or(url.is_collection(), |local| local.is_dir());
    Ok((is_directory || !files.is_empty()).then_some(files))
}

/// One text file.
pub(crate) struct TextFile {
    /// What errors call it.
    pub(crate) name: String,
    store: Arc<dyn ObjectStore>,
    meta: ObjectMeta,
    compression: Option<String>,
}

impl TextFile {
    /// The files of a call, once it is [`locate`]d.
    pub(crate) async fn list(options: &Options, runtime: &RuntimeEnv) -> Result<Vec<Self>> {
        let path = options.text("path").unwrap_or_default();
        let url = ListingTableUrl::parse(options.text(LOCATION).unwrap_or(path))?;
        let store = runtime.object_store(url.object_store())?;
        let files = list(&url, store.as_ref())
            .await?
            .ok_or_else(|| unreadable(path, "no such file"))?;
        let files = files.into_iter().filter_map(|meta| {
            let (extension, compression) = extension(meta.location.as_ref());
            let is_named = meta.location == *url.prefix();
            let is_wanted = is_named
                || options
                    .text(EXTENSION)
                    .is_none_or(|wanted| wanted == extension);
            is_wanted.then(|| Self {
                name: if is_named {
                    path.to_owned()
                } else {
                    format!("/{}", meta.location)
                },
                compression: options.text(COMPRESSION).or(compression).map(str::to_owned),
                store: Arc::clone(&store),
                meta,
            })
        });
        Ok(files.collect())
    }

    /// Its bytes, without compression or a byte-order mark, and as UTF-8 if the mark said UTF-16.
    pub(crate) async fn open(&self) -> Result<Box<dyn Read + Send>> {
        let found = self
            .store
            .get(&self.meta.location)
            .await
            .map_err(|error| self.fault(error))?;
        let stored: Box<dyn Read + Send> = match found.payload {
            GetResultPayload::File(file, _) => Box::new(file),
            GetResultPayload::Stream(_) => Box::new(found.bytes().await?.reader()),
        };
        let bytes = compression(self.compression.as_deref())?.convert_read(stored)?;
        Ok(Box::new(
            DecodeReaderBytesBuilder::new()
                .utf8_passthru(true)
                .strip_bom(true)
                .build(bytes),
        ))
    }

    pub(crate) fn fault(&self, fault: impl std::fmt::Display) -> DataFusionError {
        unreadable(&self.name, fault)
    }
}

/// What an error says of a line that is in another encoding.
pub(crate) const NOT_UTF8: &str = "is not UTF-8. Save the file as UTF-8, or convert it with iconv";
