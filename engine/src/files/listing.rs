//! The files that a path, a pattern or a folder stands for, in any format and any store.
//!
//! A pattern matches what a shell's would, and `**` any depth of folders. A folder stands for all files
//! below it, but for hidden ones and the markers that other programs leave.

use std::sync::Arc;

use datafusion::arrow::datatypes::{DataType, Field};
use datafusion::common::{DataFusionError, Result, ScalarValue, exec_datafusion_err};
use datafusion::datasource::listing::ListingTableUrl;
use datafusion::execution::object_store::ObjectStoreUrl;
use datafusion::execution::runtime_env::RuntimeEnv;
use datafusion::object_store::{self, ObjectMeta, ObjectStore, ObjectStoreExt};
use futures::TryStreamExt;
use glob::{MatchOptions, Pattern};
use percent_encoding::percent_decode_str;
use url::Url;

use super::names::Format;
use crate::files::kinds::Kinds;

/// What Hive and Spark call the folder of a NULL.
const NULL_PARTITION: &str = "__HIVE_DEFAULT_PARTITION__";

const AS_A_SHELL: MatchOptions = MatchOptions {
    case_sensitive: true,
    require_literal_separator: true,
    require_literal_leading_dot: true,
};

pub(crate) fn unreadable(path: &str, fault: impl std::fmt::Display) -> DataFusionError {
    exec_datafusion_err!("cannot read '{path}': {fault}")
}

/// `path` in a form that means the same in every process: a URL, and then a space and any pattern below it.
pub(crate) fn location(path: &str) -> Result<String> {
    let is_remote = path.contains("://");
    let wildcards: &[char] = if is_remote {
        &['*', '[']
    } else {
        &['*', '[', '?']
    };
    // A name is no pattern if there is a file of that name.
    let file = Url::parse(path)
        .ok()
        .and_then(|url| url.to_file_path().ok());
    let exists = file.unwrap_or_else(|| path.into()).exists();
    let wildcard = path.find(wildcards).filter(|_| !exists);
    let (root, pattern) = match wildcard {
        Some(at) => path.split_at(path[..at].rfind('/').map_or(0, |slash| slash + 1)),
        None => (path, ""),
    };
    let url = match is_remote {
        true => root.to_owned(),
        false => {
            let absolute = std::path::absolute(if root.is_empty() { "." } else { root });
            let absolute = absolute.map_err(|error| unreadable(path, error))?;
            Url::from_file_path(absolute)
                .map_err(|()| unreadable(path, "it is not a path"))?
                .into()
        }
    };
    // Parsing removes `..`, which object stores refuse.
    let url = Url::parse(&url).map_err(|error| unreadable(path, error))?;
    Ok(if pattern.is_empty() {
        url.into()
    } else {
        format!("{url} {pattern}")
    })
}

pub(crate) fn has_pattern(location: &str) -> bool {
    location.contains(' ')
}

pub(crate) struct Listing {
    pub(crate) store_url: ObjectStoreUrl,
    pub(crate) store: Arc<dyn ObjectStore>,
    /// By name.
    pub(crate) files: Vec<ListedFile>,
    /// Whether the location is that of one file.
    pub(crate) is_file: bool,
}

pub(crate) struct ListedFile {
    pub(crate) meta: ObjectMeta,
    /// The folders such as `day=1` between the location and the file.
    partitions: Vec<(String, Option<String>)>,
}

/// The files at `location`. `None` if there are none and it is no folder, which may be empty.
pub(crate) async fn list(location: &str, runtime: &RuntimeEnv) -> Result<Option<Listing>> {
    let (root, pattern) = location.split_once(' ').unwrap_or((location, ""));
    let url = ListingTableUrl::parse(root)?;
    let (store, root) = (runtime.object_store(&url)?, url.prefix());
    let is_local_folder =
        url.scheme() == "file" && url.get_url().to_file_path().is_ok_and(|path| path.is_dir());
    let (mut found, mut is_file) = (Vec::new(), false);
    if pattern.is_empty() && !is_local_folder && !url.is_collection() {
        match store.head(root).await {
            Err(object_store::Error::NotFound { .. }) => {}
            meta => (found, is_file) = (vec![meta?], true),
        }
    }
    let pattern = pattern.trim_end_matches('/');
    let compiled = |text| Pattern::new(text).map_err(|error| unreadable(pattern, error));
    let (whole, first) = (
        compiled(pattern)?,
        compiled(pattern.split('/').next().unwrap_or_default())?,
    );
    if !is_file && (pattern.is_empty() || first.as_str() == "**") {
        found = store.list(Some(root)).try_collect().await?;
    } else if !is_file {
        // The folders that cannot match may be huge, or unreadable.
        let top = store.list_with_delimiter(Some(root)).await?;
        found = top.objects;
        for folder in top.common_prefixes {
            if folder
                .filename()
                .is_some_and(|name| first.matches_with(name, AS_A_SHELL))
            {
                found.extend(store.list(Some(&folder)).try_collect::<Vec<_>>().await?);
            }
        }
    }
    found.sort_by(|a, b| a.location.cmp(&b.location));
    let files = Vec::from_iter(found.into_iter().filter_map(|meta| {
        let below = meta
            .location
            .as_ref()
            .get(root.as_ref().len()..)?
            .trim_start_matches('/');
        let parts = Vec::from_iter(below.split('/'));
        // The pattern matches the file, or a folder that it lies in.
        let is_match = |len: usize| {
            whole.matches_with(&parts[..len].join("/"), AS_A_SHELL) && !is_left_out(&parts[len..])
        };
        let is_listed = is_file || (0..=parts.len()).any(is_match);
        let partitions = parts[..parts.len() - 1]
            .iter()
            .filter_map(|folder| partition(folder))
            .collect();
        is_listed.then_some(ListedFile { meta, partitions })
    }));
    let is_folder =
        pattern.is_empty() && (is_local_folder || url.scheme() != "file" && url.is_collection());
    Ok((is_folder || !files.is_empty()).then(|| Listing {
        store_url: url.object_store(),
        store,
        files,
        is_file,
    }))
}

/// Whether a file, at this `path` below a folder, is hidden or is such as `_SUCCESS` or `_temporary/0.csv`.
fn is_left_out(path: &[&str]) -> bool {
    path.iter().enumerate().any(|(i, name)| {
        let is_data = if i + 1 == path.len() {
            Format::of(name).is_some()
        } else {
            name.contains('=')
        };
        name.starts_with('.') || name.starts_with('_') && !is_data
    })
}

fn partition(folder: &str) -> Option<(String, Option<String>)> {
    let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let (key, value) = folder.split_once('=')?;
    Some((
        decoded(key),
        (value != NULL_PARTITION).then(|| decoded(value)),
    ))
}

impl ListedFile {
    pub(crate) fn partition_value(&self, column: &Field) -> Result<ScalarValue> {
        let name = format!("/{}", self.meta.location);
        match self.partitions.iter().find(|(key, _)| key == column.name()) {
            Some((_, None)) => column.data_type().try_into(),
            Some((_, Some(text))) => ScalarValue::try_from_string(text.clone(), column.data_type())
                .map_err(|error| unreadable(&name, error)),
            None => Err(unreadable(
                &name,
                format!("it lies in no folder {}=...", column.name()),
            )),
        }
    }
}

/// The columns that the folders of `files` name. One is an integer if all of its values are.
pub(crate) fn partition_fields<'a>(
    path: &str,
    files: impl Iterator<Item = &'a ListedFile> + Clone,
) -> Result<Vec<Field>> {
    let keys =
        |file: &'a ListedFile| Vec::from_iter(file.partitions.iter().map(|(key, _)| key.as_str()));
    let first = files.clone().next().map(keys).unwrap_or_default();
    if let Some(other) = files.clone().find(|file| keys(file) != first) {
        let fault = format!(
            "the folders of '/{}' name the columns ({}), and those of another file ({})",
            other.meta.location,
            keys(other).join(", "),
            first.join(", ")
        );
        return Err(unreadable(path, fault));
    }
    let fields = first.iter().enumerate().map(|(i, key)| {
        let values = files
            .clone()
            .filter_map(|file| file.partitions[i].1.as_deref());
        match Kinds::of(values).data_type() {
            DataType::Int64 => Field::new(*key, DataType::Int64, true),
            _ => Field::new(*key, DataType::Utf8, true),
        }
    });
    Ok(fields.collect())
}
