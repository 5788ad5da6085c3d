//! Integers in decimal, eight digits to a word.
//!
//! With no branch on the number of digits, these loops compile to vector code. That is the
//! difference from `itoa` that the `join_int` benchmark shows.

use crate::simd::with_isa;

const ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);
const EIGHT_DIGITS: u64 = 100_000_000;

/// One to four columns with a word for each value. Read across, and without their trailing zero
/// bytes, the words spell it. A column that no value needs is left out.
pub(super) fn decimal_words<T: Copy + Into<i128>>(values: &[T]) -> Vec<Vec<u64>> {
    with_isa!(_ => {
        let magnitude = |value: T| value.into().unsigned_abs() as u64;
        let (mut largest, mut negative) = (0, false);
        for value in values {
            largest = largest.max(magnitude(*value));
            negative |= (*value).into() < 0;
        }
        let mut columns = Vec::new();
        if negative {
            columns.push(values.iter().map(|value| u64::from((*value).into() < 0) * u64::from(b'-')).collect());
        }
        if largest < EIGHT_DIGITS {
            let mut words = vec![0; values.len()];
            for (word, value) in words.iter_mut().zip(values) {
                *word = spell(magnitude(*value), 1);
            }
            columns.push(words);
            return columns;
        }
        let split = |rest: u64| (rest >= EIGHT_DIGITS, rest % EIGHT_DIGITS);
        if largest >= EIGHT_DIGITS.pow(2) {
            columns.push(column(values, 0, |value| split(magnitude(value) / EIGHT_DIGITS.pow(2))));
        }
        columns.push(column(values, 0, |value| split(magnitude(value) / EIGHT_DIGITS)));
        columns.push(column(values, 1, |value| split(magnitude(value))));
        columns
    })
}

/// `group` tells whether digits come before a value's group of eight, and that group. Otherwise
/// its leading zeros are dropped, down to `fewest` digits.
#[inline(always)]
fn column<T: Copy>(values: &[T], fewest: u32, group: impl Fn(T) -> (bool, u64)) -> Vec<u64> {
    let mut words = vec![0; values.len()];
    // Apart from the next loop, because a 64-bit division has no vector form.
    for (word, value) in words.iter_mut().zip(values) {
        let (continues, group) = group(*value);
        *word = group | u64::from(continues) << 32;
    }
    for word in &mut words {
        *word = spell(*word, fewest);
    }
    words
}

/// The digits of the low half of `group`. A bit in its high half keeps the leading zeros.
#[inline(always)]
fn spell(group: u64, fewest: u32) -> u64 {
    let mut zeros = u64::from(group < u64::from(1 - fewest));
    for power in 1..8 {
        zeros += u64::from((group as i64) < 10_i64.pow(power));
    }
    (digits(group as u32) | ZEROS).unbounded_shr(8 * zeros as u32)
}

/// The eight decimal digits of `value`, one to a byte, most significant first in memory.
///
/// Splits it into two lanes of four digits, four of two, then eight of one. Each multiply and shift
/// divides all lanes at once: 109951163 / 2^40 is 1/10000, 5243 / 2^19 is 1/100, and 103 / 2^10 is
/// 1/10, closely enough.
#[inline(always)]
fn digits(value: u32) -> u64 {
    let value = u64::from(value);
    let high = (value * 109_951_163) >> 40;
    let fours = high | (value - high * 10_000) << 32;
    let high = (fours * 5243) >> 19 & 0x0000_007F_0000_007F;
    let twos = high | (fours - high * 100) << 16;
    let high = (twos * 103) >> 10 & 0x000F_000F_000F_000F;
    high | (twos - high * 10) << 8
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check<T: Copy + Into<i128>>(values: &[T]) {
        let columns = decimal_words(values);
        for (i, value) in values.iter().enumerate() {
            let bytes = columns.iter().flat_map(|words| words[i].to_le_bytes());
            let text: String = bytes.filter(|byte| *byte != 0).map(char::from).collect();
            assert_eq!(text, (*value).into().to_string());
        }
    }

    #[test]
    fn decimals_match_display() {
        let powers = (0..20).flat_map(|n| [10_u64.pow(n) - 1, 10_u64.pow(n)]);
        let powers: Vec<u64> = powers.chain([u64::MAX]).collect();
        (1..=powers.len()).for_each(|len| check(&powers[..len]));
        check(&[i64::MIN, -100_000_000, -1, 0, i64::MAX]);
        for low in [0, 1, 9_999] {
            check(&(0..10_000).map(|n| n * 10_000 + low).collect::<Vec<u64>>());
        }
        check(&(0..10_000).collect::<Vec<u64>>());
    }
}
