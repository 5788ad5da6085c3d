//! Writing files whole or not at all.
//!
//! A draft is written in a hidden folder of its own. For a local target that folder is on the same
//! file system, so that one rename commits it. For a pipe or a remote store it is a temporary one.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use datafusion::common::runtime::SpawnedTask;
use datafusion::common::{DataFusionError, Result, exec_datafusion_err, exec_err};
use datafusion::datasource::listing::ListingTableUrl;
use datafusion::execution::TaskContext;
use datafusion::execution::runtime_env::RuntimeEnv;
use datafusion::object_store::buffered::BufWriter;
use datafusion::object_store::path::Path as StorePath;
use datafusion_ragged::internal::follow_links;
use futures::TryStreamExt;
use tokio::io::AsyncWriteExt;
use url::Url;

use super::closable::Latch;
use super::pipes::is_pipe;

/// The bytes that an upload reads at once.
const UPLOAD_BYTES: u64 = 8 << 20;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Shape {
    File,
    /// A folder that must have no files yet.
    NewFolder,
    /// More files for a folder.
    MoreFiles,
}

#[derive(Debug)]
enum Target {
    Local(PathBuf),
    Pipe(PathBuf),
    Remote(ListingTableUrl),
}

/// Where a draft will be, and where it will go. Nothing is on disk until it is opened.
#[derive(Debug)]
pub(crate) struct Draft {
    /// What errors call the target.
    name: String,
    target: Target,
    shape: Shape,
    folder: PathBuf,
}

impl Draft {
    /// `name` is a path or a URL, and no pattern.
    pub(crate) fn for_copy(name: &str, wants_folder: bool) -> Result<Self> {
        let target = match Url::parse(name) {
            Ok(url) if name.contains("://") => Target::at(&url)?,
            _ if is_pipe(name) => Target::Pipe(name.into()),
            _ => Target::Local(follow_links(
                &std::path::absolute(name).map_err(|error| unwritable(name, error))?,
            )),
        };
        let is_folder = wants_folder
            || name.ends_with('/')
            || matches!(&target, Target::Local(path) if path.is_dir());
        let shape = if is_folder {
            Shape::NewFolder
        } else {
            Shape::File
        };
        Self::new(name, target, shape)
    }

    pub(crate) fn for_insert(folder: &Url) -> Result<Self> {
        Self::new(folder.as_str(), Target::at(folder)?, Shape::MoreFiles)
    }

    fn new(name: &str, target: Target, shape: Shape) -> Result<Self> {
        let beside = match &target {
            // Folders that are missing on the way are made only for a draft that is whole.
            Target::Local(path) => path.ancestors().find(|above| above.is_dir()),
            _ => None,
        };
        let beside = beside.map_or_else(|| Ok(std::env::temp_dir()), Path::canonicalize)?;
        Ok(Self {
            folder: beside.join(format!(".ragged-draft-{:016x}", fastrand::u64(..))),
            name: name.to_owned(),
            target,
            shape,
        })
    }

    /// The file or the folder to write.
    pub(crate) fn url(&self) -> Result<Url> {
        let url = match self.shape {
            Shape::File => Url::from_file_path(self.content()),
            _ => Url::from_directory_path(self.content()),
        };
        url.map_err(|()| unwritable(&self.name, "it is not a path"))
    }

    /// DataFusion takes a name with an extension for a file's.
    fn content(&self) -> PathBuf {
        self.folder.join(if self.shape == Shape::File {
            "draft.part"
        } else {
            "draft"
        })
    }

    /// The files that have been written so far.
    pub(crate) fn files(&self) -> io::Result<Vec<PathBuf>> {
        files_in(&self.content())
    }

    /// Checks the target, and makes the draft's folder.
    pub(crate) async fn open(self: Arc<Self>, runtime: &RuntimeEnv) -> Result<OpenDraft> {
        let is_taken = match (&self.target, self.shape) {
            (_, Shape::File | Shape::MoreFiles) => false,
            (Target::Pipe(_), _) => true,
            (Target::Local(path), _) => match path.read_dir() {
                Ok(mut entries) => entries.next().is_some(),
                Err(_) => path.exists(),
            },
            (Target::Remote(url), _) => {
                let mut files = runtime.object_store(url)?.list(Some(url.prefix()));
                files.try_next().await?.is_some()
            }
        };
        if is_taken {
            return exec_err!(
                "cannot write the folder '{}': it exists, and is not an empty folder. Remove it, or \
                 name a new one",
                self.name
            );
        }
        let mut builder = fs::DirBuilder::new();
        // A file that is replaced may be private, and the draft gets its mode only at the end.
        #[cfg(unix)]
        if !matches!(&self.target, Target::Local(path) if !path.is_file()) {
            std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        }
        (builder.create(&self.folder)).map_err(|error| unwritable(&self.name, error))?;
        Ok(OpenDraft(self, Latch::default()))
    }

    /// DataFusion drops the cause of a failure to finish a text file, and takes it for a bug of its own.
    pub(crate) fn explain(&self, error: DataFusionError) -> DataFusionError {
        match error.message().contains("while finalizing writes") {
            true => unwritable(
                &self.name,
                "the file could not be finished. The disk may be full, or the file too large",
            ),
            false => error,
        }
    }

    fn commit_locally(&self) -> io::Result<()> {
        let content = self.content();
        match &self.target {
            Target::Pipe(path) => {
                let mut pipe = File::options().append(true).open(path)?;
                io::copy(&mut File::open(content)?, &mut pipe).map(drop)
            }
            Target::Local(path) => {
                if self.shape != Shape::File {
                    fs::create_dir_all(&content)?;
                }
                for file in files_in(&content)? {
                    File::open(file)?.sync_all()?;
                }
                if let Some(old) = path.metadata().ok().filter(fs::Metadata::is_file) {
                    fs::set_permissions(&content, old.permissions())?;
                }
                fs::create_dir_all(path.parent().unwrap_or(path))?;
                move_into(&content, path)
            }
            Target::Remote(_) => Ok(()),
        }
    }

    /// Each file appears whole. A store has no way to make several appear at once.
    async fn upload(&self, url: &ListingTableUrl, runtime: &RuntimeEnv) -> Result<()> {
        let content = self.content();
        for path in files_in(&content)? {
            let below = path.strip_prefix(&content).unwrap_or(&path);
            let key = StorePath::parse(format!("{}/{}", url.prefix(), below.display()))?;
            let mut upload = BufWriter::new(runtime.object_store(url)?, key);
            let file = File::open(&path)?;
            loop {
                let mut part = Vec::new();
                if (&file).take(UPLOAD_BYTES).read_to_end(&mut part)? == 0 {
                    break;
                }
                upload.put(part.into()).await?;
            }
            upload.shutdown().await?;
        }
        Ok(())
    }
}

impl Target {
    fn at(url: &Url) -> Result<Self> {
        Ok(match url.to_file_path() {
            Ok(path) if url.scheme() == "file" => Self::Local(follow_links(&path)),
            _ => Self::Remote(ListingTableUrl::try_new(url.clone(), None)?),
        })
    }
}

/// A draft that is being written. Dropping it removes what is left of it.
pub(crate) struct OpenDraft(Arc<Draft>, Latch);

impl OpenDraft {
    /// The context in which to write it.
    pub(crate) fn context(&self, query: &TaskContext) -> Arc<TaskContext> {
        self.1.guard(query)
    }

    pub(crate) async fn commit(self, runtime: &RuntimeEnv) -> Result<()> {
        if let Target::Remote(url) = &self.0.target {
            return self.0.upload(url, runtime).await;
        }
        // The task owns the draft, so that cancelling cannot remove one that is half moved.
        let commit = move || (self.0.commit_locally()).map_err(|e| unwritable(&self.0.name, e));
        (SpawnedTask::spawn_blocking(commit).join_unwind().await)
            .map_err(|error| DataFusionError::ExecutionJoin(Box::new(error)))?
    }
}

impl Drop for OpenDraft {
    fn drop(&mut self) {
        self.1.close();
        let _ = fs::remove_dir_all(&self.0.folder);
    }
}

/// `path` if it is a file, and otherwise all files below it.
fn files_in(path: &Path) -> io::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(Vec::from_iter(path.exists().then(|| path.to_owned())));
    }
    let mut files = Vec::new();
    for entry in path.read_dir()? {
        files.extend(files_in(&entry?.path())?);
    }
    Ok(files)
}

/// Renames `from`, or else, if `to` is a folder already, what it holds.
fn move_into(from: &Path, to: &Path) -> io::Result<()> {
    if !to.is_dir() {
        return fs::rename(from, to);
    }
    for entry in from.read_dir()? {
        let name = entry?.file_name();
        move_into(&from.join(&name), &to.join(&name))?;
    }
    Ok(())
}

fn unwritable(name: &str, fault: impl std::fmt::Display) -> DataFusionError {
    exec_datafusion_err!("cannot write '{name}': {fault}")
}
