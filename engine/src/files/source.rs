//! Opening the text files of a call.

use std::io::{Cursor, Read};
use std::sync::Arc;

use datafusion::common::{DataFusionError, Result};
use datafusion::execution::runtime_env::RuntimeEnv;
use datafusion::execution::{SessionState, TaskContext};
use datafusion::object_store::{GetResultPayload, ObjectStore, ObjectStoreExt};
use datafusion_ragged::internal::Options;
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::downloads::Downloads;
use super::listing::{ListedFile, Listing, list, location, unreadable};
use super::names::{Format, compression, extension};
use super::pipes::{is_pipe, spool};

/// The option that holds where `path` is, in a form that means the same in every process.
pub(crate) const LOCATION: &str = "_location";
/// The option that names a compression, where the files' names do not.
pub(crate) const COMPRESSION: &str = "_compression";
/// The option that keeps, of a folder or a pattern, only the files with this extension's format.
pub(crate) const EXTENSION: &str = "_extension";

/// What an error says of a line that is in another encoding.
pub(crate) const NOT_UTF8: &str = "is not UTF-8. Save the file as UTF-8, or convert it with iconv";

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

/// The files of a call, once it is [`locate`]d.
pub(crate) async fn list_files(options: &Options, runtime: &RuntimeEnv) -> Result<Listing> {
    let path = options.text("path").unwrap_or_default();
    let listing = list(options.text(LOCATION).unwrap_or(path), runtime).await?;
    let mut listing = listing.ok_or_else(|| unreadable(path, "no such file"))?;
    if let Some(wanted) = options.text(EXTENSION).filter(|_| !listing.is_file) {
        let wanted = Format::of(&format!(".{wanted}"));
        listing
            .files
            .retain(|file| Format::of(file.meta.location.as_ref()) == wanted);
    }
    Ok(listing)
}

/// One text file.
pub(crate) struct TextFile {
    /// What errors call it.
    pub(crate) name: String,
    pub(crate) listed: ListedFile,
    store: Arc<dyn ObjectStore>,
    /// For a remote file, the session's copies of such files, and its store's URL.
    downloads: Option<(Arc<Downloads>, String)>,
    compression: Option<String>,
}

impl TextFile {
    pub(crate) async fn list(options: &Options, task: &TaskContext) -> Result<Vec<Self>> {
        let listing = list_files(options, &task.runtime_env()).await?;
        let store_url = listing.store_url.as_str();
        let is_remote = !store_url.starts_with("file:") && !store_url.starts_with("pipe:");
        let downloads = task
            .session_config()
            .get_extension::<Downloads>()
            .filter(|_| is_remote);
        let files = listing.files.into_iter().map(|listed| {
            let (location, path) = (
                listed.meta.location.as_ref(),
                options.text("path").unwrap_or_default(),
            );
            Self {
                name: if listing.is_file {
                    path.to_owned()
                } else {
                    format!("/{location}")
                },
                compression: options
                    .text(COMPRESSION)
                    .or(extension(location).1)
                    .map(str::to_owned),
                store: Arc::clone(&listing.store),
                downloads: downloads.clone().zip(Some(store_url.to_owned())),
                listed,
            }
        });
        Ok(files.collect())
    }

    /// Its bytes, without compression or a byte-order mark, and as UTF-8 if the mark said UTF-16.
    pub(crate) async fn open(&self) -> Result<Box<dyn Read + Send>> {
        let mut decoder = DecodeReaderBytesBuilder::new();
        let text = decoder.utf8_passthru(true).strip_bom(true);
        Ok(Box::new(text.build(self.open_bytes().await?)))
    }

    /// Its bytes, without compression.
    pub(crate) async fn open_bytes(&self) -> Result<Box<dyn Read + Send>> {
        let stored = self
            .open_stored()
            .await
            .map_err(|error| self.fault(error))?;
        compression(self.compression.as_deref())?.convert_read(stored)
    }

    async fn open_stored(&self) -> Result<Box<dyn Read + Send>> {
        let meta = &self.listed.meta;
        if let Some((downloads, store_url)) = &self.downloads {
            return Ok(Box::new(
                downloads.open(store_url, self.store.as_ref(), meta).await?,
            ));
        }
        let found = self.store.get(&meta.location).await?;
        Ok(match found.payload {
            GetResultPayload::File(file, _) => Box::new(file),
            GetResultPayload::Stream(_) => Box::new(Cursor::new(found.bytes().await?)),
        })
    }

    pub(crate) fn fault(&self, fault: impl std::fmt::Display) -> DataFusionError {
        unreadable(&self.name, fault)
    }
}
