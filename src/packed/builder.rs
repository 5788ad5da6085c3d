//! Building a packed buffer a string at a time.

use arrow_array::Array;

use super::reader::NAME;
use super::{header_size, write_header};
use crate::error::{Result, failed};
use crate::layout::{StringRows, Strings, check_output_size, check_string, with_strings};

/// Collects strings into one packed buffer.
///
/// An addition that would take the buffer past `i32::MAX` bytes is refused and changes nothing.
#[derive(Clone, Debug, Default)]
pub struct PackedBuilder {
    /// Where each string ends in `bytes`.
    ends: Vec<i32>,
    bytes: Vec<u8>,
}

impl PackedBuilder {
    /// A builder with no strings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds one string.
    pub fn add(&mut self, string: impl AsRef<[u8]>) -> Result<()> {
        self.add_joined([string], b"")
    }

    /// Adds one string: `parts`, with `separator` between them.
    pub fn add_joined(
        &mut self,
        parts: impl IntoIterator<Item = impl AsRef<[u8]>>,
        separator: impl AsRef<[u8]>,
    ) -> Result<()> {
        self.check_room(1, 0)?;
        let start = self.bytes.len();
        for (i, part) in parts.into_iter().enumerate() {
            let separator = if i == 0 { &[] } else { separator.as_ref() };
            self.check_room(1, separator.len() + part.as_ref().len())
                .inspect_err(|_| self.bytes.truncate(start))?;
            self.bytes.extend_from_slice(separator);
            self.bytes.extend_from_slice(part.as_ref());
        }
        self.ends.push(self.bytes.len() as i32);
        Ok(())
    }

    /// Adds every string of a text or bytes array, which must hold no NULL.
    pub fn add_array(&mut self, strings: &dyn Array) -> Result<()> {
        check_string(NAME, "strings", strings.data_type())?;
        let rows = strings.len();
        let (strings, None) = Strings::new(strings, rows)? else {
            return Err(failed(NAME, "a NULL cannot be packed"));
        };
        with_strings!(&strings, strings => {
            self.check_room(rows, strings.total_size(0..rows))?;
            self.ends.extend(strings.ends(0..rows, self.bytes.len() as i32));
            strings.append_to(0..rows, &mut self.bytes);
        });
        Ok(())
    }

    /// The size in bytes of the buffer that [`PackedBuilder::finish`] would give.
    pub fn size(&self) -> usize {
        header_size(self.ends.len()) + self.bytes.len()
    }

    /// The packed buffer.
    pub fn finish(self) -> Vec<u8> {
        let mut buffer = Vec::with_capacity(self.size());
        let header = header_size(self.ends.len()) as i32;
        write_header(self.ends.iter().map(|end| header + end), &mut buffer);
        buffer.extend_from_slice(&self.bytes);
        buffer
    }

    fn check_room(&self, strings: usize, bytes: usize) -> Result<()> {
        check_output_size(NAME, (self.size() + 4 * strings).saturating_add(bytes))
    }
}
