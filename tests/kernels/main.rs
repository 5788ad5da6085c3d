//! The kernels against naive oracles. One binary, since each has to link Arrow.

mod diff;
mod graph;
#[cfg(target_os = "linux")]
mod guard_pages;
mod limits;
mod memory;
mod packed;
mod scalar;
mod spill;

use std::process::Command;

/// The instruction set is chosen once a process, so each of the others needs a process of its own.
#[test]
fn every_cpu_path() {
    let widest = ragged_kernels::instruction_set();
    let narrower = ["portable", "avx2", "avx512"].into_iter();
    for simd in narrower.take_while(|simd| *simd != widest) {
        let output = Command::new(std::env::current_exe().unwrap())
            .args([
                "--skip",
                "every_cpu_path",
                "--skip",
                "limits::",
                "--show-output",
            ])
            .env("RAGGED_SIMD", simd)
            .output()
            .unwrap();
        let report = String::from_utf8_lossy(&output.stdout);
        assert!(output.status.success(), "{simd}: {report}");
        assert!(
            report.contains(&format!("ran on {simd}\n")),
            "{simd}: {report}"
        );
    }
}

/// What this prints tells `every_cpu_path` which code its child really ran.
#[test]
fn the_instruction_set_is_no_wider_than_asked() {
    let (chosen, asked) = (
        ragged_kernels::instruction_set(),
        std::env::var("RAGGED_SIMD"),
    );
    println!("ran on {chosen}");
    let width = |name| {
        ["portable", "avx2", "avx512"]
            .iter()
            .position(|known| *known == name)
    };
    assert!(width(chosen) <= width(asked.as_deref().unwrap_or("avx512")));
}
