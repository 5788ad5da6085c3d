//! Printing numbers straight into a joined string.

use std::io::Write;

use crate::layout::{Cursor, Piece};

const ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);
const EIGHT_DIGITS: u64 = 100_000_000;

/// Prints eight digits at a time with no branch on their count. On mixed lengths that is the
/// difference from `itoa` that the `join_int` benchmark shows.
#[inline(always)]
pub(super) fn print_decimal(value: u64, cursor: &mut Cursor) {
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

#[inline(always)]
fn print_leading(value: u64, cursor: &mut Cursor) {
    let digits = digits(value);
    let zeros = (digits | 1 << 56).trailing_zeros() as usize / 8;
    cursor.push_part(((digits | ZEROS) >> (8 * zeros)).to_le_bytes(), 8 - zeros);
}

/// The eight decimal digits of `value`, one to a byte, most significant first in memory.
///
/// Splits it into two lanes of four digits, four of two, then eight of one. Each multiply and shift
/// divides all lanes at once: 5243 / 2^19 is 1/100, and 103 / 2^10 is 1/10, closely enough.
#[inline(always)]
fn digits(value: u64) -> u64 {
    let high = u64::from(value as u32 / 10_000);
    let fours = high | (value - high * 10_000) << 32;
    let high = (fours * 5243) >> 19 & 0x0000_007F_0000_007F;
    let twos = high | (fours - high * 100) << 16;
    let high = (twos * 103) >> 10 & 0x000F_000F_000F_000F;
    high | (twos - high * 10) << 8
}

/// The longest that [`print_general`] prints.
pub(super) const GENERAL_WIDTH: usize = "-1.23456e-308".len();

/// Prints as C's `%g`: six significant digits without trailing zeros, and an exponent only when it
/// is below -4 or above 5.
pub(super) fn print_general(value: f64, cursor: &mut Cursor) {
    let mut push = |text: &str| cursor.push(Piece::whole(text.as_bytes()));
    if value.is_sign_negative() {
        push("-");
    }
    let (value, mut buffers) = (value.abs(), [[0; 16]; 2]);
    let [first, second] = &mut buffers;
    // The exponent that decides is the one after rounding.
    let Some((mantissa, exponent)) = format(first, format_args!("{value:.5e}")).split_once('e')
    else {
        return push(if value.is_nan() { "nan" } else { "inf" });
    };
    match exponent.parse::<i32>().expect("an exponent is an integer") {
        5 => push(format(second, format_args!("{value:.0}"))),
        exponent @ -4..5 => {
            let decimals = (5 - exponent) as usize;
            push(trim_fraction(format(
                second,
                format_args!("{value:.decimals$}"),
            )));
        }
        exponent => {
            push(trim_fraction(mantissa));
            push(format(second, format_args!("e{exponent:+03}")));
        }
    }
}

fn trim_fraction(number: &str) -> &str {
    number.trim_end_matches('0').trim_end_matches('.')
}

fn format<'a>(buffer: &'a mut [u8; 16], number: std::fmt::Arguments) -> &'a str {
    let mut rest = &mut buffer[..];
    rest.write_fmt(number).expect("six digits fit");
    let unused = rest.len();
    std::str::from_utf8(&buffer[..16 - unused]).expect("a number is ASCII")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn printed(print: impl FnOnce(&mut Cursor)) -> String {
        let mut bytes = Vec::new();
        Cursor::append(&mut bytes, 20, print);
        String::from_utf8(bytes).unwrap()
    }

    #[test]
    fn decimals_match_display() {
        let powers = (0..20).flat_map(|n| [10_u64.pow(n) - 1, 10_u64.pow(n)]);
        let lanes = (0..10_000).map(|n| n * 10_000 + 9_999 - n);
        for value in powers.chain(lanes).chain([u64::MAX]) {
            assert_eq!(printed(|c| print_decimal(value, c)), value.to_string());
        }
    }

    #[test]
    fn general_switches_notation_after_rounding() {
        for (value, text) in [
            (999_999.4, "999999"),
            (999_999.5, "1e+06"),
            (99_999.96, "100000"),
            (0.000_099_999_96, "0.0001"),
            (0.000_099_999_4, "9.99994e-05"),
            (100_000.5, "100000"),
            (-5e-324, "-4.94066e-324"),
            (1200.0, "1200"),
        ] {
            assert_eq!(printed(|c| print_general(value, c)), text);
        }
    }
}
