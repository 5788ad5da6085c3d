//! Small random graphs of every node type, with repeated edges, lone nodes and ties.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, StructArray};
use arrow_schema::{ArrowError, DataType, TimeUnit};
use fastrand::Rng;
use ragged_kernels::graph::{Direction, GraphQuery, Traversal};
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

    /// `sources` tells whether there are any, and if so whether they come as one list.
    pub fn run(
        &self,
        seed: u64,
        traversal: Traversal,
        sources: Option<bool>,
    ) -> Result<Rows, ArrowError> {
        let rng = &mut Rng::with_seed(seed);
        let nodes = Vec::from_iter(self.sources.iter().copied().map(Some).chain([None]));
        let sources = sources.map(|listed| {
            let column = self.column(rng, 1, &nodes);
            let column = if listed {
                crate::limits::one_list(column)
            } else {
                column
            };
            RecordBatch::try_from_iter([("source", column)]).unwrap()
        });
        self.run_with(rng, traversal, sources)
    }

    pub fn schedule(
        &self,
        seed: u64,
        durations: &BTreeMap<usize, usize>,
    ) -> Result<Rows, ArrowError> {
        let rng = &mut Rng::with_seed(seed);
        let nodes = self.column(rng, 1, &Vec::from_iter(durations.keys().copied().map(Some)));
        let numbers = self.numbers(rng, durations.values().copied());
        let durations = RecordBatch::try_from_iter([("node", nodes), ("days", numbers)])?;
        self.run_with(rng, Traversal::schedule(), Some(durations))
    }

    fn run_with(
        &self,
        rng: &mut Rng,
        traversal: Traversal,
        second: Option<RecordBatch>,
    ) -> Result<Rows, ArrowError> {
        let mut rows = self.rows.clone();
        rng.shuffle(&mut rows);
        let [from, to, weights] = [0, 1, 2].map(|i| Vec::from_iter(rows.iter().map(|row| row[i])));
        let text =
            |weight: &Option<usize>| weight.map_or(Value::Null, |n| Value::String(vec![b'a'; n]));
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
        ])?;
        let second_schema = second.as_ref().map(|batch| batch.schema_ref().as_ref());
        let mut query = GraphQuery::try_new(traversal, &edges.schema(), second_schema)?;
        let (schema, split) = (query.schema(), rng.usize(..=edges.num_rows()));
        query.add_edges(&edges.slice(split, edges.num_rows() - split))?;
        query.add_edges(&edges.slice(0, split))?;
        second
            .iter()
            .try_for_each(|batch| query.add_sources(batch))?;
        let table = query.finish(None)?;
        let batch = table.batch(0..table.len(), None)?;
        assert_eq!(batch.schema(), schema);
        (batch.columns().iter()).try_for_each(|column| column.to_data().validate_full())?;
        let columns = Vec::from_iter(batch.columns().iter().map(|column| decode(column)));
        let row = |row: usize| columns.iter().map(|column| column[row].clone()).collect();
        Ok((0..table.len()).map(row).collect())
    }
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
