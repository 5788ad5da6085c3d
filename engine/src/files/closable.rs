//! A local file system in which no more files appear once it is closed.
//!
//! When a write fails or is cancelled, DataFusion's other writers may still be starting their files on
//! threads of their own. Each would make the draft's folder again after we had removed it.

use std::fmt::{self, Display, Formatter};
use std::ops::Range;
use std::sync::{Arc, PoisonError, RwLock};

use async_trait::async_trait;
use bytes::Bytes;
use datafusion::execution::TaskContext;
use datafusion::execution::object_store::ObjectStoreRegistry;
use datafusion::execution::runtime_env::RuntimeEnv;
use datafusion::object_store::path::Path;
use datafusion::object_store::{
    CopyOptions, Error, GetOptions, GetResult, ListResult, MultipartUpload, ObjectMeta,
    ObjectStore, PutMultipartOptions, PutOptions, PutPayload, PutResult, Result,
};
use futures::stream::BoxStream;
use url::Url;

/// Whether it is closed. A file is started only under the read lock.
#[derive(Clone, Debug, Default)]
pub(crate) struct Latch(Arc<RwLock<bool>>);

impl Latch {
    /// Waits for the files that are being started.
    pub(crate) fn close(&self) {
        *self.0.write().unwrap_or_else(PoisonError::into_inner) = true;
    }

    /// `context`, with its local files behind this latch.
    pub(crate) fn guard(&self, context: &TaskContext) -> Arc<TaskContext> {
        let mut runtime = RuntimeEnv::clone(&context.runtime_env());
        runtime.object_store_registry =
            Arc::new(Latched(runtime.object_store_registry, self.clone()));
        Arc::new(TaskContext::new(
            context.task_id(),
            context.session_id(),
            context.session_config().clone(),
            context.scalar_functions().clone(),
            context.higher_order_functions().clone(),
            context.aggregate_functions().clone(),
            context.window_functions().clone(),
            Arc::new(runtime),
        ))
    }

    /// On a thread of its own, which keeps the lock even if its caller is dropped.
    async fn unless_closed<T: Send + 'static>(
        &self,
        start: impl Future<Output = Result<T>> + Send + 'static,
    ) -> Result<T> {
        let latch = self.clone();
        let work = move || match *latch.0.read().unwrap_or_else(PoisonError::into_inner) {
            true => Err(Error::Generic {
                store: "draft",
                source: "it was given up".into(),
            }),
            false => futures::executor::block_on(start),
        };
        tokio::task::spawn_blocking(work).await?
    }
}

#[derive(Debug)]
struct Latched<T: ?Sized>(Arc<T>, Latch);

impl ObjectStoreRegistry for Latched<dyn ObjectStoreRegistry> {
    fn register_store(
        &self,
        url: &Url,
        store: Arc<dyn ObjectStore>,
    ) -> Option<Arc<dyn ObjectStore>> {
        self.0.register_store(url, store)
    }

    fn get_store(&self, url: &Url) -> datafusion::error::Result<Arc<dyn ObjectStore>> {
        let store = self.0.get_store(url)?;
        Ok(match url.scheme() {
            "file" => Arc::new(Latched(store, self.1.clone())),
            _ => store,
        })
    }
}

impl Display for Latched<dyn ObjectStore> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        Display::fmt(&self.0, f)
    }
}

#[async_trait]
impl ObjectStore for Latched<dyn ObjectStore> {
    async fn put_opts(
        &self,
        path: &Path,
        payload: PutPayload,
        options: PutOptions,
    ) -> Result<PutResult> {
        let (store, path) = (Arc::clone(&self.0), path.clone());
        (self
            .1
            .unless_closed(async move { store.put_opts(&path, payload, options).await }))
        .await
    }

    async fn put_multipart_opts(
        &self,
        path: &Path,
        options: PutMultipartOptions,
    ) -> Result<Box<dyn MultipartUpload>> {
        let (store, path) = (Arc::clone(&self.0), path.clone());
        (self
            .1
            .unless_closed(async move { store.put_multipart_opts(&path, options).await }))
        .await
    }

    async fn get_opts(&self, path: &Path, options: GetOptions) -> Result<GetResult> {
        self.0.get_opts(path, options).await
    }

    async fn get_ranges(&self, path: &Path, ranges: &[Range<u64>]) -> Result<Vec<Bytes>> {
        self.0.get_ranges(path, ranges).await
    }

    fn delete_stream(
        &self,
        paths: BoxStream<'static, Result<Path>>,
    ) -> BoxStream<'static, Result<Path>> {
        self.0.delete_stream(paths)
    }

    fn list(&self, prefix: Option<&Path>) -> BoxStream<'static, Result<ObjectMeta>> {
        self.0.list(prefix)
    }

    async fn list_with_delimiter(&self, prefix: Option<&Path>) -> Result<ListResult> {
        self.0.list_with_delimiter(prefix).await
    }

    async fn copy_opts(&self, from: &Path, to: &Path, options: CopyOptions) -> Result<()> {
        self.0.copy_opts(from, to, options).await
    }
}
