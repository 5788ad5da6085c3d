//! Refusing to compare UUIDs in their two forms, where nothing would ever match.
//!
//! Parquet stores a UUID as 16 bytes, and readers drop the mark that says what they are. Types alone
//! cannot tell, since other bytes may well be compared with text. So this looks at the text.

use arrow_array::Array;
use arrow_schema::DataType;

use crate::error::{Result, invalid};
use crate::layout::{StringRows, Strings, is_text, logical, rows_of, with_strings};

/// Fails if `values` hold a UUID as text, and are to be compared with `other`, a type of 16 bytes.
pub(crate) fn check_uuids(function: &str, values: &dyn Array, other: &DataType) -> Result<()> {
    if logical(other) != &DataType::FixedSizeBinary(16) || !is_text(values.data_type()) {
        return Ok(());
    }
    let (strings, nulls) = Strings::new(values, values.len())?;
    let mut rows = rows_of(values.len(), nulls.as_ref());
    if with_strings!(&strings, strings => rows.any(|row| is_uuid(strings.value(row).bytes()))) {
        let fault = "UUIDs as text cannot be compared with UUIDs as FixedSizeBinary(16)";
        return Err(invalid(function, fault));
    }
    Ok(())
}

fn is_uuid(text: &[u8]) -> bool {
    let fits = |(at, byte): (usize, &u8)| match at {
        8 | 13 | 18 | 23 => *byte == b'-',
        _ => byte.is_ascii_hexdigit(),
    };
    text.len() == 36 && text.iter().enumerate().all(fits)
}
