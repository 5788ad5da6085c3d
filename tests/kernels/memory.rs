//! What the kernels really allocate, against what they tell a monitor.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use arrow_array::{ArrayRef, Int64Array, RecordBatch, StringArray};
use arrow_schema::ArrowError;
use fastrand::Rng;
use ragged_kernels::Monitor;
use ragged_kernels::diff::{TableDiff, TableDiffOptions, list_diff};
use ragged_kernels::graph::*;

use crate::graph::case::argument;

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
struct Account {
    /// Held now, and at most.
    bytes: Mutex<(usize, usize)>,
    checks_left: AtomicUsize,
}

impl Account {
    fn allowing(checks: usize) -> Arc<Self> {
        Arc::new(Self {
            bytes: Mutex::default(),
            checks_left: checks.into(),
        })
    }
}

impl Monitor for Account {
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
    let keys = Arc::new(Int64Array::from_iter_values(
        (0..EDGES as i64).map(|row| row % 9),
    ));
    RecordBatch::try_from_iter([("from", column()), ("to", column()), ("key", keys)]).unwrap()
}

fn questions() -> [Question; 9] {
    let sort = |on_cycle| Question::Toposort(ToposortOptions::default().with_on_cycle(on_cycle));
    [
        Question::Dfs(DfsOptions::default()),
        Question::Dfs(DfsOptions::default().with_order_by("key")),
        sort(OnCycle::Skip),
        sort(OnCycle::Group),
        Question::Cycles,
        Question::Dominators(DominatorsOptions::default()),
        Question::Routes(
            RoutesOptions::default()
                .with_weight("key")
                .with_edge_id("key"),
        ),
        Question::Paths(
            PathsOptions::default()
                .with_max_depth(7)
                .with_quantity("key"),
        ),
        Question::SimpleCycles(SimpleCyclesOptions::new(3)),
    ]
}

fn traverse(
    question: &Question,
    edges: &RecordBatch,
    account: &Arc<Account>,
) -> Result<usize, ArrowError> {
    let ends = edges.project(&[0, 1])?;
    let arguments = match question {
        Question::Cycles | Question::SimpleCycles(_) => vec![],
        Question::Routes(_) => {
            let pairs = RecordBatch::try_new(
                ends.schema(),
                Vec::from([0, 1].map(|i| ends.column(i).slice(i, 9))),
            );
            vec![argument(Role::Pairs, &pairs?)]
        }
        _ => vec![argument(Role::Sources, &ends.project(&[0])?.slice(0, 3))],
    };
    let query = GraphQuery::try_new(
        question.clone(),
        edges.schema(),
        arguments,
        Some(Arc::clone(account) as _),
    )?;
    query.add_edges(edges)?;
    let batches = query.execute(OutputOptions::default().with_batch_size(1024))?;
    batches
        .into_iter()
        .flatten()
        .map(|batch| Ok(batch?.num_rows()))
        .sum()
}

#[test]
fn graphs_reserve_what_they_use() {
    for naming in ["dense", "sparse", "text"] {
        let edges = edges(naming);
        for question in questions() {
            let account = Account::allowing(usize::MAX);
            let (_, real) = peak_during(|| traverse(&question, &edges, &account).unwrap());
            let (left, reserved) = *account.bytes.lock().unwrap();
            println!(
                "{naming} {question:?}: {:.1} bytes an edge",
                real as f64 / EDGES as f64
            );
            assert_eq!(left, 0);
            assert!(
                real <= reserved + UNRESERVED,
                "{naming} {question:?}: {real} used, {reserved} reserved"
            );
            let most = match question {
                Question::Dfs(_) => 23,
                Question::Routes(_) | Question::Paths(_) => 64,
                _ => 34,
            };
            assert!(
                naming == "text" || real <= most * EDGES,
                "{naming} {question:?}: {real} used"
            );
        }
    }
}

#[test]
fn a_table_difference_reserves_what_it_uses() {
    for naming in ["sparse", "text"] {
        let (y, account) = (
            edges(naming).project(&[0]).unwrap(),
            Account::allowing(usize::MAX),
        );
        let (_, real) = peak_during(|| {
            let options = TableDiffOptions::default().with_monitor(Arc::clone(&account) as _);
            let diff = TableDiff::try_new(&y.schema(), &y.schema(), options).unwrap();
            diff.exclude(&y).unwrap();
        });
        let (left, reserved) = *account.bytes.lock().unwrap();
        assert!(
            left == 0 && real <= reserved + 2 * UNRESERVED,
            "{naming}: {real} used, {reserved} reserved"
        );
    }
}

#[test]
fn cancelling_at_any_stage_stops_and_frees() {
    let edges = edges("sparse").slice(0, 80_000);
    for question in questions() {
        let account = Account::allowing(usize::MAX);
        traverse(&question, &edges, &account).unwrap();
        let checks = usize::MAX - account.checks_left.load(Relaxed);
        for allowed in (0..checks.min(64)).step_by(5).chain([checks - 1]) {
            let account = Account::allowing(allowed);
            assert_eq!(
                traverse(&question, &edges, &account)
                    .unwrap_err()
                    .to_string(),
                "Compute error: stop"
            );
            assert_eq!(account.bytes.lock().unwrap().0, 0);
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
