//! A memory limit as people write it.

use std::str::FromStr;

/// A number of bytes, written with an optional `k`, `m`, `g` or `t` for powers of 1024.
#[derive(Clone, Copy, Debug)]
pub struct MemoryLimit(pub usize);

impl FromStr for MemoryLimit {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const EXPECTED: &str = "expected a size such as 500k, 512m or 1.5g";
        let text = text.to_ascii_lowercase();
        let number = text.trim_end_matches(char::is_alphabetic);
        let unit = text[number.len()..]
            .trim_end_matches("ib")
            .trim_end_matches('b');
        let power = ["", "k", "m", "g", "t"]
            .iter()
            .position(|known| *known == unit)
            .ok_or(EXPECTED)?;
        match number.trim().parse::<f64>() {
            Ok(number) if number >= 0.0 => {
                Ok(Self((number * 1024_f64.powi(power as i32)) as usize))
            }
            _ => Err(EXPECTED),
        }
    }
}
