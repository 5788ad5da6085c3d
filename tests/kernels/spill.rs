//! Work under limits so small that it spills, with a disk that may fail.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use arrow_array::{ArrayRef, Int64Array, RecordBatch, StringArray};
use arrow_schema::ArrowError;
use fastrand::Rng;
use ragged_kernels::diff::{Repeats, TableDiff, TableDiffOptions};
use ragged_kernels::graph::*;
use ragged_kernels::{Monitor, SpillFile};
use ragged_layouts::{Value, comparable_columns, decode, seeds};

use crate::graph::case::argument;

#[derive(Debug, Default)]
struct Disk {
    /// The bytes that may yet be written.
    room: AtomicUsize,
    opened: AtomicUsize,
    closed: AtomicUsize,
}

struct Temporary(File, Arc<Disk>);

impl Write for Temporary {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self
            .1
            .room
            .fetch_update(Relaxed, Relaxed, |room| room.checked_sub(bytes.len()))
        {
            Ok(_) => self.0.write(bytes),
            Err(_) => Err(io::Error::other("the disk is full")),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl SpillFile for Temporary {
    fn as_file(&self) -> &File {
        &self.0
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        self.1.closed.fetch_add(1, Relaxed);
    }
}

#[derive(Debug)]
struct Machine {
    limit: usize,
    threads: usize,
    held: AtomicUsize,
    disk: Arc<Disk>,
}

impl Machine {
    fn new(limit: usize, threads: usize, disk: usize) -> Arc<Self> {
        let disk = Arc::new(Disk {
            room: disk.into(),
            ..Disk::default()
        });
        Arc::new(Self {
            limit,
            threads,
            held: 0.into(),
            disk,
        })
    }

    fn files(&self) -> usize {
        self.disk.opened.load(Relaxed)
    }

    fn assert_is_clean(&self) {
        assert_eq!(
            (self.held.load(Relaxed), self.disk.closed.load(Relaxed)),
            (0, self.files())
        );
    }
}

impl Monitor for Machine {
    fn try_grow(&self, bytes: usize) -> Result<(), ArrowError> {
        let grown = self.held.fetch_update(Relaxed, Relaxed, |held| {
            Some(held + bytes).filter(|held| *held <= self.limit)
        });
        grown
            .map(drop)
            .map_err(|_| ArrowError::MemoryError("no memory".into()))
    }

    fn shrink(&self, bytes: usize) {
        self.held.fetch_sub(bytes, Relaxed);
    }

    fn check(&self) -> Result<(), ArrowError> {
        Ok(())
    }

    fn threads(&self) -> usize {
        self.threads
    }

    fn available(&self) -> usize {
        self.limit - self.held.load(Relaxed)
    }

    fn spill_limit(&self) -> Option<usize> {
        Some(self.limit)
    }

    fn spill_file(&self) -> Result<Box<dyn SpillFile>, ArrowError> {
        let file = tempfile::tempfile()?;
        self.disk.opened.fetch_add(1, Relaxed);
        Ok(Box::new(Temporary(file, Arc::clone(&self.disk))))
    }
}

fn relation(column: &ArrayRef) -> RecordBatch {
    RecordBatch::try_from_iter([("key", Arc::clone(column))]).unwrap()
}

fn slices(rng: &mut Rng, rows: &RecordBatch, most: usize) -> Vec<(usize, RecordBatch)> {
    let (mut slices, mut start) = (Vec::new(), 0);
    while start < rows.num_rows() {
        let len = rng.usize(..=most).min(rows.num_rows() - start);
        slices.push((start, rows.slice(start, len)));
        start += len;
    }
    slices
}

fn options(seed: u64) -> (TableDiffOptions, bool, bool) {
    let (keep, count) = (seed & 1 == 1, seed & 2 == 2);
    let options = if keep {
        TableDiffOptions::keep()
    } else {
        TableDiffOptions::default()
    };
    (
        options.with_repeats(if count {
            Repeats::Count
        } else {
            Repeats::Ignore
        }),
        keep,
        count,
    )
}

/// The kept values and their positions.
fn subtract(
    rng: &mut Rng,
    diff: TableDiff,
    [x, y]: &[RecordBatch; 2],
    batch: usize,
) -> Result<[Vec<Value>; 2], ArrowError> {
    slices(rng, y, batch)
        .iter()
        .try_for_each(|(_, rows)| diff.exclude(rows))?;
    let x = slices(rng, x, batch).into_iter();
    let kept: Vec<_> = if diff.is_spilled() {
        let waiting = x.map(|(before, rows)| diff.defer(diff.probe(&rows)?, before));
        let (waiting, mut deferred) = (waiting.collect::<Result<Vec<_>, _>>()?, diff.resolve()?);
        waiting
            .iter()
            .map(|rows| deferred.filter(rows))
            .collect::<Result<_, _>>()?
    } else {
        x.map(|(before, rows)| diff.filter(&rows, before))
            .collect::<Result<_, _>>()?
    };
    Ok([0, 1].map(|column| {
        kept.iter()
            .flat_map(|rows| decode(rows.column(column)))
            .collect()
    }))
}

#[test]
fn every_type_in_memory_and_on_disk() {
    let mut spilled = 0;
    for seed in seeds(800) {
        let rng = &mut Rng::with_seed(seed);
        let [(x, xs), (y, mut ys)] = comparable_columns(rng, 150);
        let ((options, keep, count), relations) = (options(seed), [&x, &y].map(relation));
        let mut expected = [Vec::new(), Vec::new()];
        for (position, value) in xs.iter().enumerate() {
            let found = ys.iter().position(|other| other.equals(value));
            if let Some(at) = found.filter(|_| count) {
                ys.remove(at);
            }
            if found.is_some() == keep {
                expected[0].push(value.clone());
                expected[1].push(Value::Integer(position as i128));
            }
        }
        // Other work has most of the memory at the start, and so the difference allows itself little.
        let (machine, taken) = (
            Machine::new(1 << 20, 1 + seed as usize % 3, usize::MAX),
            (1 << 20) - (1 << rng.u32(..16)),
        );
        machine.try_grow(taken).unwrap();
        let options = options.with_monitor(Arc::clone(&machine) as _);
        let diff =
            TableDiff::try_new(&relations[0].schema(), &relations[1].schema(), options).unwrap();
        machine.shrink(taken);
        assert_eq!(
            subtract(rng, diff, &relations, 20).unwrap(),
            expected,
            "seed {seed}: {x:?} {y:?}"
        );
        machine.assert_is_clean();
        spilled += machine.files().min(1);
    }
    assert!(spilled > 200, "{spilled}");
}

/// A third of all keys are one key, and a few are NULL.
fn skewed(rng: &mut Rng, rows: usize, is_text: bool) -> (Vec<Option<i64>>, RecordBatch) {
    let ids = Vec::from_iter((0..rows).map(|_| match rng.usize(..100) {
        0 => None,
        1..33 => Some(7),
        _ => Some(rng.i64(0..30_000)),
    }));
    let name = |id: i64| format!("{id:0width$}", width = id as usize % 40);
    let column: ArrayRef = match is_text {
        true => Arc::new(StringArray::from_iter(ids.iter().map(|id| id.map(name)))),
        false => Arc::new(Int64Array::from(ids.clone())),
    };
    (ids, relation(&column))
}

#[test]
fn several_rounds_with_skewed_keys_and_a_disk_that_fills() {
    for seed in seeds(8) {
        let (rng, (options, keep, count)) = (&mut Rng::with_seed(seed), options(seed));
        let [(xs, x), (ys, y)] = [40_000, 25_000].map(|rows| skewed(rng, rows, seed & 4 == 4));
        let mut left = HashMap::new();
        ys.iter().for_each(|id| *left.entry(id).or_insert(0) += 1);
        let is_kept = |position: &usize| {
            let left = left.entry(&xs[*position]).or_insert(0);
            let is_matched = *left > 0;
            *left -= i32::from(is_matched && count);
            is_matched == keep
        };
        let expected = Vec::from_iter(
            (0..xs.len())
                .filter(is_kept)
                .map(|at| Value::Integer(at as i128)),
        );
        let relations = [x, y];
        let mut run = |disk| {
            let machine = Machine::new(48 << 10, 1 + seed as usize % 2, disk);
            let (schema, options) = (
                relations[0].schema(),
                options.clone().with_monitor(Arc::clone(&machine) as _),
            );
            let outcome = subtract(
                rng,
                TableDiff::try_new(&schema, &schema, options).unwrap(),
                &relations,
                100,
            );
            machine.assert_is_clean();
            (
                outcome,
                machine.files(),
                disk - machine.disk.room.load(Relaxed),
            )
        };
        let (kept, files, written) = run(usize::MAX);
        assert!(
            kept.unwrap()[1] == expected && files > 4,
            "seed {seed}: {files} files"
        );
        for disk in [0, written / 20, written / 3, written / 3 * 2] {
            let error = run(disk).0.unwrap_err().to_string();
            assert!(
                error.ends_with("cannot spill to disk: the disk is full"),
                "{error}"
            );
        }
    }
}

#[test]
fn batches_out_of_turn_are_refused() {
    let rows = relation(&(Arc::new(Int64Array::from_iter_values(0..5000)) as _));
    let new = |options| TableDiff::try_new(&rows.schema(), &rows.schema(), options).unwrap();
    let counting = new(TableDiffOptions::default().with_repeats(Repeats::Count));
    assert!(
        counting
            .filter(&rows, 9)
            .unwrap_err()
            .to_string()
            .contains("in order")
    );
    let spilled =
        new(TableDiffOptions::default().with_monitor(Machine::new(1 << 12, 1, usize::MAX)));
    spilled.exclude(&rows).unwrap();
    assert!(
        spilled
            .filter(&rows, 0)
            .unwrap_err()
            .to_string()
            .contains("must be deferred")
    );
}

fn ask(
    question: &Question,
    edges: &RecordBatch,
    machine: Option<Arc<Machine>>,
) -> Result<Vec<String>, ArrowError> {
    let [sources, pairs] = [&[0][..], &[0, 1]].map(|ends| edges.project(ends).unwrap().slice(0, 3));
    let arguments = match question {
        Question::Dfs(_) | Question::Closure(_) | Question::ShortestPaths(_) => {
            vec![argument(Role::Sources, &sources)]
        }
        Question::Routes(_) => vec![argument(Role::Pairs, &pairs)],
        _ => vec![],
    };
    let query = GraphQuery::try_new(
        question.clone(),
        edges.schema(),
        arguments,
        machine.map(|m| m as _),
    )?;
    query.add_edges(edges)?;
    let mut rows = Vec::new();
    for batch in query
        .execute(OutputOptions::default())?
        .into_iter()
        .flatten()
    {
        let columns = Vec::from_iter(batch?.columns().iter().map(|column| decode(column)));
        rows.extend(
            (0..columns[0].len())
                .map(|row| format!("{:?}", Vec::from_iter(columns.iter().map(|c| &c[row])))),
        );
    }
    if question.ordering().is_empty() {
        rows.sort();
    }
    Ok(rows)
}

#[test]
fn a_graph_needs_memory_only_for_its_nodes() {
    const LIMIT: usize = 4 << 20;
    for seed in seeds(2) {
        let rng = &mut Rng::with_seed(seed);
        // Sparse nodes are hashed. Half of all edges leave the first few.
        let from =
            Vec::from_iter((0..600_000).map(|i| rng.i64(0..if i % 2 == 0 { 9 } else { 2000 })));
        let to = Vec::from_iter(
            from.iter()
                .map(|from| (from + rng.i64(1..40)).min(2000) % 1990),
        );
        let weights = Vec::from_iter(from.iter().map(|_| rng.i64(0..999)));
        let column = |values: Vec<i64>, shift| {
            Arc::new(Int64Array::from_iter_values(
                values.into_iter().map(|n| n << shift),
            )) as _
        };
        let shift = 33 * (seed % 2);
        let edges = RecordBatch::try_from_iter([
            ("a", column(from, shift)),
            ("b", column(to, shift)),
            ("w", column(weights, 0)),
        ])
        .unwrap();
        for question in [
            Question::Toposort(ToposortOptions::default().with_on_cycle(OnCycle::Group)),
            Question::Cycles,
            Question::Dfs(DfsOptions::default()),
            Question::ShortestPaths(
                ShortestPathsOptions::default()
                    .with_weight("w")
                    .with_direction(Direction::Both),
            ),
            Question::Closure(ClosureOptions::default().with_direction(Direction::Backward)),
            Question::Routes(RoutesOptions::default()),
        ] {
            let machine = Machine::new(LIMIT, 1 + seed as usize % 2, usize::MAX);
            let rows = ask(&question, &edges, Some(Arc::clone(&machine)))
                .unwrap_or_else(|error| panic!("{question:?}: {error}"));
            assert!(
                !rows.is_empty() && rows == ask(&question, &edges, None).unwrap(),
                "{question:?}"
            );
            machine.assert_is_clean();
            let written = usize::MAX - machine.disk.room.load(Relaxed);
            let full = Machine::new(LIMIT, 1, rng.usize(..written / 10 * 9));
            let error = ask(&question, &edges, Some(Arc::clone(&full)))
                .unwrap_err()
                .to_string();
            assert!(error.contains("the disk is full"), "{error}");
            full.assert_is_clean();
        }
    }
}
