//! Printing floats as C's `%g`, straight into a joined string.

use std::io::Write;

use crate::layout::{Cursor, PaddedBytes};

/// The longest that [`print_general`] prints.
pub(super) const GENERAL_WIDTH: usize = "-1.23456e-308".len();

/// Prints as C's `%g`: six significant digits without trailing zeros, and an exponent only when it
/// is below -4 or above 5.
pub(super) fn print_general(value: f64, cursor: &mut Cursor) {
    let mut push = |text: &str| cursor.push(PaddedBytes::whole(text.as_bytes()));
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
