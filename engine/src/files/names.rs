//! What the end of a file's name says about it.

use datafusion::datasource::file_format::file_compression_type::FileCompressionType;

/// A name's extension in lower case, and the name of the compression that may follow it.
pub(crate) fn extension(name: &str) -> (String, Option<&'static str>) {
    let name = name.rsplit('/').next().unwrap_or(name).to_lowercase();
    let mut parts = name.split('.').skip(1).collect::<Vec<_>>();
    let compression = match parts.last().copied() {
        Some("gz" | "gzip") => Some("gzip"),
        Some("zst" | "zstd") => Some("zstd"),
        Some("bz2" | "bzip2") => Some("bzip2"),
        Some("xz") => Some("xz"),
        _ => None,
    };
    parts.truncate(parts.len() - usize::from(compression.is_some()));
    (parts.pop().unwrap_or_default().to_owned(), compression)
}

pub(crate) fn compression(name: Option<&str>) -> datafusion::error::Result<FileCompressionType> {
    name.map_or(Ok(FileCompressionType::UNCOMPRESSED), str::parse)
}
