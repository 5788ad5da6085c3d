//! Integers in decimal, eight digits at a time.
//!
//! No branch depends on the number of digits within those eight. That is the difference from `itoa`
//! that the `join_int` benchmark shows.

use crate::layout::Cursor;

/// The bytes that [`print_decimal`] may write: a sign and three words.
pub(super) const DECIMAL_WIDTH: usize = 25;

pub(super) const EIGHT_DIGITS: u64 = 100_000_000;

/// The three digits of each number, most significant first in memory. With four, the table would not
/// stay in the nearest cache.
static THREE_DIGITS: [u32; 1024] = {
    let (mut table, mut n) = ([0; 1024], 0);
    while n < 1000 {
        table[n as usize] = (n / 100) | (n / 10 % 10) << 8 | (n % 10) << 16;
        n += 1;
    }
    table
};

const ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);

/// The number of bytes that `value` prints as.
pub(super) fn decimal_size(value: i128) -> usize {
    let digits = (value.unsigned_abs() as u64).checked_ilog10().unwrap_or(0) + 1;
    digits as usize + usize::from(value < 0)
}

/// `value` is an Int64 or a UInt64.
#[inline(always)]
pub(super) fn print_decimal(value: i128, cursor: &mut Cursor) {
    cursor.push_part([b'-'], usize::from(value < 0));
    let value = value.unsigned_abs() as u64;
    if value < EIGHT_DIGITS {
        return print_leading(value, cursor);
    }
    let high = value / EIGHT_DIGITS;
    if high < EIGHT_DIGITS {
        print_leading(high, cursor);
    } else {
        print_leading(high / EIGHT_DIGITS, cursor);
        cursor.push_part((digits(high % EIGHT_DIGITS) | ZEROS).to_le_bytes(), 8);
    }
    cursor.push_part((digits(value % EIGHT_DIGITS) | ZEROS).to_le_bytes(), 8);
}

/// Prints a group of eight digits without its leading zeros.
#[inline(always)]
pub(super) fn print_leading(group: u64, cursor: &mut Cursor) {
    let digits = digits(group);
    // The last digit stays even if it is zero.
    let skipped = (digits | 1 << 56).trailing_zeros() & 56;
    cursor.push_part(
        ((digits | ZEROS) >> skipped).to_le_bytes(),
        8 - skipped as usize / 8,
    );
}

/// The eight digits of `group`, one to a byte.
#[inline(always)]
fn digits(group: u64) -> u64 {
    let (group, three) = (group as u32, |n: u32| {
        u64::from(THREE_DIGITS[n as usize % 1024])
    });
    let (millions, thousands) = (group / 1_000_000, group / 1000);
    three(millions) >> 8
        | three(thousands - 1000 * millions) << 16
        | three(group - 1000 * thousands) << 40
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decimals_match_display() {
        let powers = (0..20).flat_map(|n| [10_i128.pow(n) - 1, 10_i128.pow(n)]);
        let groups =
            (0..10_000).flat_map(|n| [n, -n, n * 10_000, n * 10_000 + 1, n * 10_000 + 9_999]);
        let ends = [i64::MIN.into(), i64::MAX.into(), u64::MAX.into()];
        for value in powers.chain(groups).chain(ends) {
            let mut text = Vec::new();
            Cursor::append(&mut text, decimal_size(value), |cursor| {
                print_decimal(value, cursor)
            });
            assert_eq!(text, value.to_string().as_bytes());
            assert_eq!(text.len(), decimal_size(value));
        }
    }
}
