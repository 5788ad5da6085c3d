//! The kernels against naive oracles. One binary, since each has to link Arrow.

mod diff;
mod graph;
#[cfg(target_os = "linux")]
mod guard_pages;
mod limits;
mod memory;
mod packed;
mod scalar;

use std::process::Command;

/// The instruction set is chosen once a process, so each of the others needs a process of its own.
#[test]
fn every_cpu_path() {
    for simd in ["portable", "avx2"] {
        let output = Command::new(std::env::current_exe().unwrap())
            .args(["--skip", "every_cpu_path", "--skip", "limits::"])
            .env("RAGGED_SIMD", simd)
            .output()
            .unwrap();
        assert!(
            output.status.success(),
            "{simd}: {}",
            String::from_utf8_lossy(&output.stdout)
        );
    }
}
