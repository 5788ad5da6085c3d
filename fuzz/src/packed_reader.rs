//! Feeds arbitrary bytes to every reader of packed strings.
#![no_main]

mod agreement;

libfuzzer_sys::fuzz_target!(|buffer: &[u8]| {
    agreement::check(buffer);
});
