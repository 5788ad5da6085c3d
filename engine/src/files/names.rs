//! What the end of a file's name says about it.

use datafusion::datasource::file_format::file_compression_type::FileCompressionType;

/// What an error says of a workbook, which is a zip archive.
pub(crate) const SPREADSHEET: &str =
    "it is a spreadsheet's own file, or another archive. Save the sheet as CSV, or unpack it";

/// The kinds of file that hold a table.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Format {
    Csv,
    Json,
    Parquet,
    Arrow,
    /// Known only so that it can be refused by name.
    Spreadsheet,
}

impl Format {
    pub(crate) fn of(name: &str) -> Option<Self> {
        Some(match extension(name).0.as_str() {
            "csv" | "tsv" => Self::Csv,
            "json" | "jsonl" | "ndjson" => Self::Json,
            "parquet" => Self::Parquet,
            "arrow" => Self::Arrow,
            "xlsx" | "xls" | "ods" => Self::Spreadsheet,
            _ => return None,
        })
    }

    pub(crate) fn extension(self) -> &'static str {
        match self {
            Self::Csv => "csv",
            Self::Json => "json",
            Self::Parquet => "parquet",
            Self::Arrow => "arrow",
            Self::Spreadsheet => "xlsx",
        }
    }
}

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
