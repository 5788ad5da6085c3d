//! One view of each kind of Arrow layout, so that a kernel's loop is written once.

mod arguments;
mod cursor;
mod dictionary;
mod lists;
mod offsets;
mod padded;
mod string_rows;
mod strings;
mod take;
mod views;

pub(crate) use arguments::{Integers, check_integer, row_count, rows_of};
pub(crate) use cursor::{Cursor, STRIDE, check_output_size};
pub(crate) use dictionary::logical;
pub(crate) use lists::{Lists, build_list, element_field, list_like};
pub(crate) use offsets::Offsets;
pub(crate) use padded::{INLINE, PaddedBytes, same_bytes, windows};
pub(crate) use string_rows::StringRows;
pub(crate) use strings::{Strings, check_string, is_bytes, is_string, is_text};
pub(crate) use strings::{check_string_size, view_type, with_strings};
pub(crate) use take::{check_expansion, check_views_expand, decode, take_or_null};
pub(crate) use views::Views;
