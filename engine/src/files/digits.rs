//! Reading a short run of digits with no loop, whose end the processor would mispredict.
//!
//! Most fields of a large file are such integers. `benches/compare --jobs` times one of edges.

const ONES: u64 = u64::from_le_bytes([1; 8]);

/// The value of `text`, if it is 1 to 16 digits.
#[inline(always)]
pub(crate) fn short_integer(text: &str) -> Option<i64> {
    let text = text.as_bytes();
    match text.len() {
        1..=8 => word_of_digits(text),
        9..=16 => {
            let (high, low) = text.split_at(text.len() - 8);
            Some(word_of_digits(high)? * 100_000_000 + word_of_digits(low)?)
        }
        _ => None,
    }
}

/// For 1 to 8 bytes. The method is from Lemire, "Number parsing at a gigabyte per second", 2021.
#[inline(always)]
fn word_of_digits(text: &[u8]) -> Option<i64> {
    let len = text.len();
    // The two or three reads may overlap, where they agree.
    let word = match (text.first_chunk(), text.last_chunk()) {
        (Some(first), Some(last)) => {
            u64::from(u32::from_le_bytes(*first))
                | u64::from(u32::from_le_bytes(*last)) << (8 * (len - 4))
        }
        _ => [0, len / 2, len - 1]
            .iter()
            .fold(0, |word, at| word | u64::from(text[*at]) << (8 * at)),
    };
    // Shifting up puts zeros before the first digit.
    let digits = (word ^ (u64::from(b'0') * ONES)) << (8 * (8 - len));
    if (digits | digits.wrapping_add(6 * ONES)) & (0xf0 * ONES) != 0 {
        return None;
    }
    let pairs = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    Some(((fours & 0xffff) * 10_000 + (fours >> 32)) as i64)
}
