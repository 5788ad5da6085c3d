//! What the kernels really allocate, against what they tell a monitor.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use arrow_array::{ArrayRef, Int64Array, RecordBatch, StringArray};
use arrow_schema::ArrowError;
use fastrand::Rng;
use ragged_kernels::Monitor;
use ragged_kernels::diff::{IdxType, TableDiff, list_diff};
use ragged_kernels::graph::{GraphQuery, OnCycle, SortStyle, Traversal};

#[derive(Clone, Copy)]
struct Usage {
    live: isize,
    peak: isize,
    allocations: usize,
}

thread_local!(static USAGE: Cell<Usage> = const { Cell::new(Usage { live: 0, peak: 0, allocations: 0 }) });

/// Counts by thread, since tests run side by side. Growing counts as holding both blocks.
struct Counting;

fn record(bytes: isize) {
    let Usage {
        live,
        peak,
        allocations,
    } = USAGE.get();
    USAGE.set(Usage {
        live: live + bytes,
        peak: peak.max(live + bytes),
        allocations: allocations + usize::from(bytes > 0),
    });
}

// SAFETY: every call goes to the system allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        record(layout.size() as isize);
        // SAFETY: as above.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        record(layout.size() as isize);
        // SAFETY: as above.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        record(-(layout.size() as isize));
        // SAFETY: as above.
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

pub fn peak_during<T>(work: impl FnOnce() -> T) -> (T, usize) {
    USAGE.set(Usage {
        live: 0,
        peak: 0,
        allocations: 0,
    });
    (work(), USAGE.get().peak as usize)
}

#[derive(Debug)]
struct Ledger {
    /// Held now, and at most.
    bytes: Mutex<(usize, usize)>,
    checks_left: AtomicUsize,
}

impl Ledger {
    fn allowing(checks: usize) -> Arc<Self> {
        Arc::new(Self {
            bytes: Mutex::default(),
            checks_left: checks.into(),
        })
    }
}

impl Monitor for Ledger {
    fn try_grow(&self, more: usize) -> Result<(), ArrowError> {
        let mut bytes = self.bytes.lock().unwrap();
        *bytes = (bytes.0 + more, bytes.1.max(bytes.0 + more));
        Ok(())
    }

    fn shrink(&self, less: usize) {
        self.bytes.lock().unwrap().0 -= less;
    }

    fn check(&self) -> Result<(), ArrowError> {
        match self.checks_left.fetch_sub(1, Relaxed) {
            0 => Err(ArrowError::ComputeError("stop".into())),
            _ => Ok(()),
        }
    }
}

const EDGES: usize = 500_000;
const UNRESERVED: usize = 2 << 20;

fn edges(naming: &str) -> RecordBatch {
    let rng = &mut Rng::with_seed(1);
    let mut column = || -> ArrayRef {
        let ids = (0..EDGES).map(|_| rng.i64(0..EDGES as i64 / 5));
        match naming {
            "dense" => Arc::new(Int64Array::from_iter_values(ids)),
            "sparse" => Arc::new(Int64Array::from_iter_values(ids.map(|id| id << 32))),
            _ => Arc::new(StringArray::from_iter_values(
                ids.map(|id| format!("a long node name {id}")),
            )),
        }
    };
    RecordBatch::try_from_iter([("from", column()), ("to", column())]).unwrap()
}

fn traversals() -> [Traversal; 5] {
    let sort = |on_cycle| Traversal::toposort(Some(on_cycle), SortStyle::Plain).unwrap();
    [
        Traversal::dfs(None),
        Traversal::dfs(Some("to")),
        sort(OnCycle::Skip),
        sort(OnCycle::Group),
        Traversal::cycles(),
    ]
}

fn traverse(
    traversal: &Traversal,
    edges: &RecordBatch,
    ledger: &Arc<Ledger>,
) -> Result<usize, ArrowError> {
    let sources =
        (*traversal != Traversal::cycles()).then(|| edges.project(&[0]).unwrap().slice(0, 3));
    let schema = sources
        .as_ref()
        .map(|sources| sources.schema_ref().as_ref());
    let mut query = GraphQuery::try_new_monitored(
        traversal.clone(),
        &edges.schema(),
        schema,
        Arc::clone(ledger) as _,
    )?;
    query.add_edges(edges)?;
    sources
        .iter()
        .try_for_each(|sources| query.add_sources(sources))?;
    Ok(query.finish(None)?.len())
}

#[test]
fn graphs_reserve_what_they_use() {
    for naming in ["dense", "sparse", "text"] {
        let edges = edges(naming);
        for traversal in traversals() {
            let ledger = Ledger::allowing(usize::MAX);
            let (_, real) = peak_during(|| traverse(&traversal, &edges, &ledger).unwrap());
            let (left, reserved) = *ledger.bytes.lock().unwrap();
            println!(
                "{naming} {traversal:?}: {:.1} bytes an edge",
                real as f64 / EDGES as f64
            );
            assert_eq!(left, 0);
            assert!(
                real <= reserved + UNRESERVED,
                "{naming} {traversal:?}: {real} used, {reserved} reserved"
            );
            assert!(
                naming == "text" || real <= 34 * EDGES,
                "{naming} {traversal:?}: {real} used"
            );
        }
    }
}

#[test]
fn a_table_difference_reserves_what_it_uses() {
    for naming in ["sparse", "text"] {
        let (y, ledger) = (
            edges(naming).project(&[0]).unwrap(),
            Ledger::allowing(usize::MAX),
        );
        let (_, real) = peak_during(|| {
            let mut diff = TableDiff::try_new_monitored(
                &y.schema(),
                &y.schema(),
                IdxType::Int64,
                Arc::clone(&ledger) as _,
            )
            .unwrap();
            diff.exclude(&y).unwrap();
        });
        let (left, reserved) = *ledger.bytes.lock().unwrap();
        assert!(
            left == 0 && real <= reserved + 2 * UNRESERVED,
            "{naming}: {real} used, {reserved} reserved"
        );
    }
}

#[test]
fn cancelling_at_any_stage_stops_and_frees() {
    let edges = edges("sparse").slice(0, 80_000);
    for traversal in traversals() {
        let ledger = Ledger::allowing(usize::MAX);
        traverse(&traversal, &edges, &ledger).unwrap();
        let checks = usize::MAX - ledger.checks_left.load(Relaxed);
        for allowed in (0..checks.min(64)).step_by(5).chain([checks - 1]) {
            let ledger = Ledger::allowing(allowed);
            assert_eq!(
                traverse(&traversal, &edges, &ledger)
                    .unwrap_err()
                    .to_string(),
                "Compute error: stop"
            );
            assert_eq!(ledger.bytes.lock().unwrap().0, 0);
        }
    }
}

#[test]
fn nothing_is_allocated_for_each_row() {
    use arrow_array::builder::{ListBuilder, StringBuilder};
    use ragged_kernels::packed::{str_pack, str_unpack};
    use ragged_kernels::strings::{JoinOptions, str_join};

    let allocations = |rows: usize| {
        let mut lists = ListBuilder::new(StringBuilder::new());
        (0..rows).for_each(|row| {
            lists.append_value((0..150).map(|i| Some(format!("a long string {}", row + i))))
        });
        let (lists, comma) = (lists.finish(), StringArray::new_scalar(","));
        peak_during(|| {
            list_diff(&lists, &lists).unwrap();
            str_join(&lists, &comma, JoinOptions::default()).unwrap();
            str_unpack(&str_pack(&lists).unwrap()).unwrap();
        });
        USAGE.get().allocations
    };
    // A few buffers grow by doubling.
    assert!(allocations(1000) < allocations(10) + 20);
}
