//! Each kernel beside the plain way, on one thread, on inputs shaped like the peer comparison's.
//!
//! Inputs are built only for the benchmarks that a filter selects.

mod diff;
mod graph;
mod inputs;
mod packed;
mod strings;

use std::hint::black_box;
use std::time::Duration;

use criterion::measurement::WallTime;
use criterion::{BenchmarkGroup, Criterion, SamplingMode};

/// The shell's allocator. The system's returns each large result to the OS, and then page faults
/// are what is measured.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn group<'a>(criterion: &'a mut Criterion, name: &str) -> BenchmarkGroup<'a, WallTime> {
    let mut group = criterion.benchmark_group(name);
    group.sampling_mode(SamplingMode::Flat);
    group
}

/// Times `kernel` over all of the `batches`.
fn each<'a, B: 'a, T>(
    group: &mut BenchmarkGroup<WallTime>,
    name: &str,
    batches: impl Fn() -> &'a Vec<B>,
    kernel: impl Fn(&B) -> T,
) {
    group.bench_function(name, |bencher| {
        let batches = batches();
        bencher.iter(|| {
            batches
                .iter()
                .for_each(|batch| drop(black_box(kernel(batch))))
        });
    });
}

fn main() {
    let mut criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(1))
        .configure_from_args();
    diff::benchmarks(&mut criterion);
    strings::benchmarks(&mut criterion);
    packed::benchmarks(&mut criterion);
    graph::benchmarks(&mut criterion);
    criterion.final_summary();
}
