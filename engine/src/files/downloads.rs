//! Fetching a remote text file once, though it is read for its types and again for its rows.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read, Write};
use std::sync::Arc;

use datafusion::common::Result;
use datafusion::object_store::{ObjectMeta, ObjectStore, ObjectStoreExt};
use futures::TryStreamExt;

/// An extension of a session's settings. It holds the last version that was read of each file, in a
/// temporary file with no name, which the system removes however the process ends.
#[derive(Debug, Default)]
pub(crate) struct Downloads(tokio::sync::Mutex<HashMap<String, (Version, Arc<File>)>>);

/// A listing and a request for one file give its time with different precision, so that is only the
/// last resort.
#[derive(Debug, PartialEq)]
struct Version(u64, String);

impl Downloads {
    pub(crate) async fn open(
        &self,
        store_url: &str,
        store: &dyn ObjectStore,
        meta: &ObjectMeta,
    ) -> Result<impl Read + use<>> {
        let (mut copies, url) = (self.0.lock().await, format!("{store_url}{}", meta.location));
        let version = Version(
            meta.size,
            meta.e_tag.clone().unwrap_or(meta.last_modified.to_string()),
        );
        if copies.get(&url).is_none_or(|(known, _)| *known != version) {
            let (mut file, mut parts) = (
                tempfile::tempfile()?,
                store.get(&meta.location).await?.into_stream(),
            );
            while let Some(part) = parts.try_next().await? {
                file.write_all(&part)?;
            }
            copies.insert(url.clone(), (version, Arc::new(file)));
        }
        let file = Arc::clone(&copies[&url].1);
        Ok(SharedReader { file, position: 0 })
    }
}

/// One of several readers of an open file, each with a position of its own. The file's own position will
/// not do even under a lock, since forked processes share it.
struct SharedReader {
    file: Arc<File>,
    position: u64,
}

impl Read for SharedReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        #[cfg(unix)]
        let len = std::os::unix::fs::FileExt::read_at(&*self.file, buffer, self.position)?;
        #[cfg(windows)]
        let len = std::os::windows::fs::FileExt::seek_read(&*self.file, buffer, self.position)?;
        self.position += len as u64;
        Ok(len)
    }
}
