//! Small random graphs of every node type, with repeated edges, lone nodes and ties.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use arrow_array::{ArrayRef, Int64Array, RecordBatch, RecordBatchIterator, StructArray};
use arrow_schema::{ArrowError, DataType, TimeUnit};
use arrow_select::concat::concat_batches;
use fastrand::Rng;
use ragged_kernels::Monitor;
use ragged_kernels::graph::*;
use ragged_layouts::{Kind, Value, decode, encode};

pub type Rows = Vec<Vec<Value>>;
pub type Nodes = BTreeSet<usize>;

/// Nodes are small numbers here, and [`Case::value`] gives them values in the same order.
pub struct Case {
    /// From, to and weight.
    pub rows: Vec<[Option<usize>; 3]>,
    pub sources: Vec<usize>,
    naming: u64,
    pub fractional: bool,
}

impl Case {
    pub fn any(seed: u64) -> Self {
        let rng = &mut Rng::with_seed(seed);
        let (nodes, acyclic) = (rng.usize(1..40), rng.bool());
        let mut names: Vec<usize> = (0..nodes).collect();
        rng.shuffle(&mut names);
        let rows = (0..rng.usize(..nodes * [1, 2, 12][seed as usize % 3])).map(|_| {
            let (a, b) = (rng.usize(..nodes), rng.usize(..nodes));
            let (from, to) = if acyclic {
                (a.min(b), (a != b).then_some(a.max(b)))
            } else {
                (a, Some(b))
            };
            [
                Some(names[from]),
                to.map(|to| names[to]),
                Some(rng.usize(..3)),
            ]
            .map(|end| end.filter(|_| rng.usize(..25) > 0))
        });
        let rows = rows.collect();
        let sources = (0..rng.usize(..4))
            .map(|_| rng.usize(..nodes + 1))
            .collect();
        Self {
            rows,
            sources,
            naming: rng.u64(..12),
            fractional: rng.bool(),
        }
    }

    pub fn kinds(&self) -> [Kind; 2] {
        use DataType::*;
        match self.naming {
            0 => [Int8, Int32].map(Kind::Plain),
            1..4 => [Int64, Int64].map(Kind::Plain),
            4 => [UInt64, UInt64].map(Kind::Plain),
            5 => [Int64, UInt64].map(Kind::Plain),
            6 => [Kind::Text, Kind::Text],
            7 => [Kind::Bytes, Kind::Text],
            8 => [Float64, Int16].map(Kind::Plain),
            9 => [Decimal128(20, 0), Int32].map(Kind::Plain),
            10 => [(); 2].map(|()| Kind::Plain(Timestamp(TimeUnit::Second, None))),
            _ => {
                [Int8, Int64].map(|first| Kind::Struct(Box::new([Kind::Plain(first), Kind::Text])))
            }
        }
    }

    pub fn value(&self, node: usize) -> Value {
        let n = node as i128;
        Value::Integer(match self.naming {
            0 | 8..11 => 3 * n - 60,
            1 => i128::from(i64::MIN) + n,
            2 => (n - 20) << 57,
            3 => n * n * 100_000,
            4 => i128::from(u64::MAX) - 40 + n,
            5 => n << 32,
            11 => {
                let fields = [
                    Value::Integer(n / 7 - 2),
                    Value::String(vec![b'k'; node % 7 * 3]),
                ];
                return Value::Struct(Box::new(fields));
            }
            _ if node == 0 => return Value::String(Vec::new()),
            _ => {
                return Value::String(
                    format!("{}{node:02}", "a long prefix/".repeat(node / 14)).into_bytes(),
                );
            }
        })
    }

    pub fn edges(&self) -> impl Iterator<Item = (usize, usize, Option<usize>)> {
        self.rows
            .iter()
            .filter_map(|[from, to, weight]| Some(((*from)?, (*to)?, *weight)))
    }

    pub fn nodes(&self) -> Nodes {
        self.rows
            .iter()
            .flat_map(|row| &row[..2])
            .flatten()
            .copied()
            .collect()
    }

    pub fn reach(&self, from: &[usize]) -> Nodes {
        let mut reached: Nodes = from.iter().copied().collect();
        while let Some((_, to, _)) = self
            .edges()
            .find(|(a, b, _)| reached.contains(a) && !reached.contains(b))
        {
            reached.insert(to);
        }
        reached
    }

    pub fn has_cycle(&self, among: &Nodes) -> bool {
        (self.edges())
            .any(|(from, to, _)| among.contains(&from) && self.reach(&[to]).contains(&from))
    }

    /// The nodes with no edge from another node.
    pub fn roots(&self) -> Vec<usize> {
        let is_root = |node: &usize| self.edges().all(|(from, to, _)| to != *node || from == to);
        self.nodes().into_iter().filter(is_root).collect()
    }

    /// The graph in which every edge leads forward where this one's lead in `direction`.
    pub fn directed(&self, direction: Direction) -> Self {
        let reversed = self
            .rows
            .iter()
            .map(|[from, to, weight]| [*to, *from, *weight]);
        let rows = match direction {
            Direction::Forward => self.rows.clone(),
            Direction::Backward => reversed.collect(),
            _ => reversed.chain(self.rows.clone()).collect(),
        };
        Self {
            rows,
            sources: self.sources.clone(),
            ..*self
        }
    }

    /// The edges that leave `node` in `direction`: each one's other end, weight and id.
    pub fn leaving(&self, direction: Direction, node: usize) -> Vec<(usize, Option<usize>, usize)> {
        let rows = self
            .directed(direction)
            .rows
            .into_iter()
            .zip((0..self.rows.len()).cycle());
        let leaving = rows.filter(|([from, ..], _)| *from == Some(node));
        leaving
            .filter_map(|([_, to, weight], row)| Some((to?, weight, Self::id(row))))
            .collect()
    }

    /// The units and the id of the edge that a shortest path takes for this `step` of two nodes.
    pub fn lightest(&self, direction: Direction, step: &[usize], weighted: bool) -> (usize, usize) {
        let edges = self
            .leaving(direction, step[0])
            .into_iter()
            .filter(|edge| edge.0 == step[1]);
        edges
            .map(|(_, weight, id)| (if weighted { Self::units(weight) } else { 1 }, id))
            .min()
            .unwrap()
    }

    /// Each node's smallest companion in its strongly connected component.
    pub fn components(&self) -> BTreeMap<usize, usize> {
        let reach: Vec<Nodes> = (0..41).map(|node| self.reach(&[node])).collect();
        let smallest = |node: usize| {
            *reach[node]
                .iter()
                .find(|other| reach[**other].contains(&node))
                .unwrap()
        };
        (0..41).map(|node| (node, smallest(node))).collect()
    }

    /// The value that a node has in a result, where a float has become an integer.
    pub fn shown(&self, node: Option<usize>) -> Value {
        node.map_or(Value::Null, |node| self.value(node))
    }

    /// Weights are whole or quarters, so that every order of adding them gives the same float.
    pub fn number(&self, units: usize) -> Value {
        match self.fractional {
            true => Value::Float(units as f64 / 4.0),
            false => Value::Integer(units as i128),
        }
    }

    /// A row's weight, or a node's duration, in units. It is 0 often.
    pub fn units(weight: Option<usize>) -> usize {
        weight.unwrap_or(300)
    }

    fn numbers(&self, rng: &mut Rng, units: impl Iterator<Item = usize>) -> ArrayRef {
        let data_type = [DataType::UInt16, DataType::Float32][usize::from(self.fractional)].clone();
        encode(
            rng,
            &Kind::Plain(data_type),
            &Vec::from_iter(units.map(|units| self.number(units))),
        )
    }

    fn column(&self, rng: &mut Rng, side: usize, nodes: &[Option<usize>]) -> ArrayRef {
        let (kind, values) = (
            &self.kinds()[side],
            nodes.iter().map(|node| self.shown(*node)),
        );
        match kind {
            Kind::Plain(DataType::Float64) => {
                let float = |value| match value {
                    Value::Integer(n) => Value::Float(n as f64),
                    null => null,
                };
                encode(rng, kind, &Vec::from_iter(values.map(float)))
            }
            // Fields match by position here, and a NULL one makes the whole key NULL.
            Kind::Struct(kinds) => {
                let field = |i: usize| {
                    let values = nodes
                        .iter()
                        .map(|node| match self.value(node.unwrap_or(0)) {
                            Value::Struct(fields) if node.is_some() || i != side => {
                                fields[i].clone()
                            }
                            _ => Value::Null,
                        });
                    (
                        ["a", "b"][i],
                        encode(rng, &kinds[i], &Vec::from_iter(values)),
                    )
                };
                Arc::new(StructArray::try_from(Vec::from([0, 1].map(field))).unwrap())
            }
            _ => encode(rng, kind, &Vec::from_iter(values)),
        }
    }

    /// A relation with these columns of nodes.
    pub fn argument(&self, seed: u64, role: Role, columns: &[&[usize]]) -> Argument {
        let rng = &mut Rng::with_seed(seed);
        let columns = columns.iter().map(|nodes| {
            let nodes = Vec::from_iter(nodes.iter().copied().map(Some).chain([None]));
            ("node", self.column(rng, 1, &nodes))
        });
        argument(role, &RecordBatch::try_from_iter(columns).unwrap())
    }

    /// `sources` tells whether there are any, and if so whether they come as one list.
    pub fn run(
        &self,
        seed: u64,
        question: Question,
        sources: Option<bool>,
    ) -> Result<Rows, ArrowError> {
        self.run_with(
            seed,
            question,
            Vec::from_iter(sources.map(|listed| self.sources(seed, listed))),
        )
    }

    pub fn sources(&self, seed: u64, listed: bool) -> Argument {
        if !listed {
            return self.argument(seed, Role::Sources, &[&self.sources]);
        }
        let nodes = Vec::from_iter(self.sources.iter().copied().map(Some).chain([None]));
        let list = crate::limits::one_list(self.column(&mut Rng::with_seed(seed), 1, &nodes));
        argument(
            Role::Sources,
            &RecordBatch::try_from_iter([("source", list)]).unwrap(),
        )
    }

    pub fn schedule(
        &self,
        seed: u64,
        options: ScheduleOptions,
        durations: &BTreeMap<usize, usize>,
    ) -> Result<Rows, ArrowError> {
        let rng = &mut Rng::with_seed(seed);
        let nodes = self.column(rng, 1, &Vec::from_iter(durations.keys().copied().map(Some)));
        let numbers = self.numbers(rng, durations.values().copied());
        let durations = RecordBatch::try_from_iter([("node", nodes), ("days", numbers)])?;
        self.run_with(
            seed,
            Question::Schedule(options),
            vec![argument(Role::Durations, &durations)],
        )
    }

    /// A row's `id` is its position in [`Case::rows`], divided by 2 so that some are equal.
    pub fn id(row: usize) -> usize {
        row / 2
    }

    /// A row's `lag`, which is always whole.
    pub fn lag(weight: Option<usize>) -> i64 {
        weight.map_or(-5, |n| n as i64 - 1)
    }

    /// The rows, which must be the same, as must any error, on a kept graph whose rows came in another order.
    pub fn run_with(
        &self,
        seed: u64,
        question: Question,
        arguments: Vec<Argument>,
    ) -> Result<Rows, ArrowError> {
        let (edges, rng) = (self.batch(seed), &mut Rng::with_seed(seed));
        let rows = |answer: Result<Vec<GraphBatches>, ArrowError>| -> Result<Rows, ArrowError> {
            let (schema, mut rows) = (
                question.schema(&edges.schema(), arguments.clone())?,
                Vec::new(),
            );
            for batch in answer?.into_iter().flatten() {
                let batch = batch?;
                assert_eq!(batch.schema(), schema);
                (batch.columns().iter()).try_for_each(|column| column.to_data().validate_full())?;
                let columns = Vec::from_iter(batch.columns().iter().map(|column| decode(column)));
                let row = |row: usize| columns.iter().map(|column| column[row].clone()).collect();
                rows.extend((0..batch.num_rows()).map(row));
            }
            Ok(if question.ordering().is_empty() {
                sorted(rows)
            } else {
                rows
            })
        };
        let query = GraphQuery::try_new(question.clone(), edges.schema(), arguments.clone(), None)?;
        let split = rng.usize(..=edges.num_rows());
        query.add_edges(&edges.slice(split, edges.num_rows() - split))?;
        query.add_edges(&edges.slice(0, split))?;
        let once = rows(query.execute(OutputOptions::default()));

        let starts = (0..edges.num_rows()).step_by(3);
        let mut pieces = Vec::from_iter(
            starts.map(|start| Ok(edges.slice(start, 3.min(edges.num_rows() - start)))),
        );
        rng.shuffle(&mut pieces);
        let graph = Graph::try_from_reader(RecordBatchIterator::new(pieces, edges.schema()))?;
        assert_eq!(
            graph.batches().map(RecordBatch::num_rows).sum::<usize>(),
            self.rows.len()
        );
        let shown =
            |rows: &Result<Rows, ArrowError>| rows.as_ref().map_err(ToString::to_string).cloned();
        // The second time finds its adjacency built.
        for batch_size in [8192, 3] {
            let options = OutputOptions::default().with_batch_size(batch_size);
            let kept = rows(graph.ask(&question, arguments.clone(), None, options));
            assert_eq!(shown(&kept), shown(&once), "seed {seed}: {question:?}");
        }
        once
    }

    /// The rows, in the order and the layouts that `seed` draws.
    fn batch(&self, seed: u64) -> RecordBatch {
        let (rng, mut rows) = (
            &mut Rng::with_seed(seed),
            Vec::from_iter(0..self.rows.len()),
        );
        rng.shuffle(&mut rows);
        let [from, to, weights] =
            [0, 1, 2].map(|i| Vec::from_iter(rows.iter().map(|row| self.rows[*row][i])));
        let text =
            |weight: &Option<usize>| weight.map_or(Value::Null, |n| Value::String(vec![b'a'; n]));
        let ids = Int64Array::from_iter_values(rows.iter().map(|row| Self::id(*row) as i64));
        let edges = RecordBatch::try_from_iter([
            ("from", self.column(rng, 0, &from)),
            ("to", self.column(rng, 1, &to)),
            (
                "weight",
                encode(rng, &Kind::Text, &Vec::from_iter(weights.iter().map(text))),
            ),
            (
                "number",
                self.numbers(rng, weights.iter().copied().map(Self::units)),
            ),
            ("id", Arc::new(ids)),
            (
                "lag",
                Arc::new(Int64Array::from_iter_values(
                    weights.iter().copied().map(Self::lag),
                )),
            ),
        ]);
        edges.unwrap()
    }
}

pub fn argument(role: Role, batch: &RecordBatch) -> Argument {
    Argument::new(role, batch.schema(), vec![batch.clone()])
}

/// The whole answer to one `question`.
pub fn answer(
    question: Question,
    edges: &RecordBatch,
    arguments: Vec<Argument>,
    monitor: Option<Arc<dyn Monitor>>,
) -> Result<RecordBatch, ArrowError> {
    let query = GraphQuery::try_new(question, edges.schema(), arguments, monitor)?;
    query.add_edges(edges)?;
    let (schema, batches) = (query.schema(), query.execute(OutputOptions::default())?);
    concat_batches(
        &schema,
        &batches
            .into_iter()
            .flatten()
            .collect::<Result<Vec<_>, _>>()?,
    )
}

pub fn count(n: usize) -> Value {
    Value::Integer(n as i128)
}

pub fn any_direction(seed: u64) -> Direction {
    [Direction::Forward, Direction::Backward, Direction::Both][seed as usize / 3 % 3]
}

/// For results whose order is unspecified.
pub fn sorted(mut rows: Rows) -> Rows {
    rows.sort_by_cached_key(|row| format!("{row:?}"));
    rows
}
