//! Every text and bytes layout as offsets or views.

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_buffer::NullBuffer;
use arrow_schema::DataType;

use super::dictionary::{Resolved, logical};
use super::offsets::Offsets;
use super::string_rows::StringRows;
use super::views::Views;
use crate::error::{Result, failed, wrong_type};

pub(crate) fn is_text(data_type: &DataType) -> bool {
    use DataType::*;
    matches!(logical(data_type), Utf8 | LargeUtf8 | Utf8View)
}

pub(crate) fn is_bytes(data_type: &DataType) -> bool {
    use DataType::*;
    matches!(
        logical(data_type),
        Binary | LargeBinary | BinaryView | FixedSizeBinary(_)
    )
}

/// Whether [`Strings`] can read this type.
pub(crate) fn is_string(data_type: &DataType) -> bool {
    is_text(data_type) || is_bytes(data_type) || logical(data_type).is_null()
}

pub(crate) fn check_string(function: &str, argument: &str, data_type: &DataType) -> Result<()> {
    if !is_string(data_type) {
        return Err(wrong_type(function, argument, "text or bytes", data_type));
    }
    Ok(())
}

/// Refuses a string that no view could hold.
pub(crate) fn check_string_size(size: usize) -> Result<()> {
    if size > i32::MAX as usize {
        return Err(failed(
            "ragged",
            "a string is past the limit of 2^31 - 1 bytes",
        ));
    }
    Ok(())
}

/// The view type that holds strings made of `parts`: bytes if any of them is.
pub(crate) fn view_type(parts: &[&DataType]) -> DataType {
    match parts.iter().any(|part| is_bytes(part)) {
        true => DataType::BinaryView,
        false => DataType::Utf8View,
    }
}

/// The strings of an array, without its NULLs. No string bytes are copied to make it.
#[derive(Clone)]
pub(crate) enum Strings {
    Small(Offsets<i32>),
    Large(Offsets<i64>),
    Views(Views),
}

/// Evaluates `$work` with `$rows` bound to the [`StringRows`] in `$strings`.
macro_rules! with_strings {
    ($strings:expr, $rows:ident => $work:expr) => {
        match $strings {
            $crate::layout::Strings::Small($rows) => $work,
            $crate::layout::Strings::Large($rows) => $work,
            $crate::layout::Strings::Views($rows) => $work,
        }
    };
}
pub(crate) use with_strings;

impl Strings {
    /// `array` has a type that [`is_string`] accepts, and `rows` rows or else a constant one.
    pub(crate) fn new(array: &dyn Array, rows: usize) -> Result<(Self, Option<NullBuffer>)> {
        let resolved = Resolved::new(array, rows);
        let array = resolved.values.as_ref();
        let strings = match array.data_type() {
            DataType::Utf8 => Self::Small(Offsets::of(array.as_string())),
            DataType::Binary => Self::Small(Offsets::of(array.as_binary())),
            DataType::LargeUtf8 => Self::Large(Offsets::of(array.as_string())),
            DataType::LargeBinary => Self::Large(Offsets::of(array.as_binary())),
            DataType::FixedSizeBinary(_) => {
                Self::Large(Offsets::of_fixed(array.as_fixed_size_binary()))
            }
            DataType::Utf8View => Self::Views(Views::of(array.as_string_view())),
            DataType::BinaryView => Self::Views(Views::of(array.as_binary_view())),
            _ => Self::Views(Views::empty_strings(array.len())),
        };
        let strings = match resolved.picks {
            Some(_) if array.len() == 1 => Self::Views(strings.into_views()?.repeat_first(rows)),
            Some(picks) => Self::Views(strings.gather(picks.into_iter())?),
            None => strings,
        };
        Ok((strings, resolved.nulls))
    }

    pub(crate) fn into_views(self) -> Result<Views> {
        match self {
            Self::Views(views) => Ok(views),
            _ => self.gather(0..with_strings!(&self, strings => strings.rows())),
        }
    }

    fn gather(&self, picks: impl ExactSizeIterator<Item = usize> + Clone) -> Result<Views> {
        if let Self::Large(strings) = self {
            check_string_size(
                picks
                    .clone()
                    .map(|row| strings.size(row))
                    .max()
                    .unwrap_or(0),
            )?;
        }
        Ok(with_strings!(self, strings => Views::gather(strings, picks)))
    }
}
