//! What a call says about how its files are laid out.

use datafusion::arrow::error::ArrowError;
use datafusion_ragged::internal::Options;
use regex::Regex;

/// The option that holds a pattern for NULL, as `CREATE EXTERNAL TABLE` may give one.
pub(super) const NULL_PATTERN: &str = "_null_pattern";

/// What is `None` is left to detection.
#[derive(Clone, Debug)]
pub(super) struct CsvOptions {
    pub(super) delimiter: Option<u8>,
    pub(super) header: Option<bool>,
    pub(super) skip: Option<usize>,
    /// `Some(None)` says that no line is a comment.
    pub(super) comment: Option<Option<u8>>,
    /// Never detected. `None` says that no character is a quote.
    pub(super) quote: Option<u8>,
    null_text: Option<String>,
    null_pattern: Option<Regex>,
}

impl CsvOptions {
    pub(super) fn try_new(options: &Options) -> Result<Self, ArrowError> {
        let invalid = |fault: String| ArrowError::InvalidArgumentError(fault);
        let character = |name| match options.text(name).map(str::as_bytes) {
            None => Ok(None),
            Some([]) if name != "delim" => Ok(Some(None)),
            Some(br"\t") => Ok(Some(Some(b'\t'))),
            Some([byte]) if !b"\r\n".contains(byte) => Ok(Some(Some(*byte))),
            Some(text) => Err(invalid(format!(
                "`{name}` must be one ASCII character, got '{}'",
                text.escape_ascii()
            ))),
        };
        let pattern = options.text(NULL_PATTERN).map(Regex::new).transpose();
        Ok(Self {
            delimiter: character("delim")?.flatten(),
            header: options.boolean("header"),
            skip: options.integer("skip").map(|lines| lines as usize),
            comment: character("comment")?,
            quote: character("quote")?.unwrap_or(Some(b'"')),
            null_text: options.text("nullstr").map(str::to_owned),
            null_pattern: pattern
                .map_err(|error| invalid(format!("the pattern for NULL is wrong: {error}")))?,
        })
    }

    /// `field`, unless it stands for NULL.
    #[inline]
    pub(super) fn value<'a>(&self, field: &'a str) -> Option<&'a str> {
        let is_null = field.is_empty()
            || self.null_text.as_deref() == Some(field)
            || (self.null_pattern.as_ref()).is_some_and(|pattern| pattern.is_match(field));
        (!is_null).then_some(field)
    }
}
