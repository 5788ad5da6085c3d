//! The traversals against their definitions, on small random graphs of every node type.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use arrow_array::{Int64Array, RecordBatch};
use arrow_schema::{ArrowError, DataType};
use fastrand::Rng;
use ragged_kernels::graph::{Graph, GraphQuery, OnCycle, SortStyle, Traversal};
use ragged_layouts::{Kind, Value, decode, encode, seeds};

type Nodes = BTreeSet<usize>;

/// Nodes are small numbers here, and [`Case::value`] gives them values in the same order.
struct Case {
    /// From, to and weight.
    rows: Vec<[Option<usize>; 3]>,
    sources: Vec<usize>,
    naming: u64,
}

impl Case {
    fn any(seed: u64) -> Self {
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
            naming: rng.u64(..8),
        }
    }

    fn kinds(&self) -> [Kind; 2] {
        use DataType::*;
        match self.naming {
            0 => [Int8, Int32].map(Kind::Plain),
            1..4 => [Int64, Int64].map(Kind::Plain),
            4 => [UInt64, UInt64].map(Kind::Plain),
            5 => [Int64, UInt64].map(Kind::Plain),
            6 => [Kind::Text, Kind::Text],
            _ => [Kind::Bytes, Kind::Text],
        }
    }

    fn value(&self, node: usize) -> Value {
        let n = node as i128;
        Value::Integer(match self.naming {
            0 => 3 * n - 60,
            1 => i128::from(i64::MIN) + n,
            2 => (n - 20) << 57,
            3 => n * n * 100_000,
            4 => i128::from(u64::MAX) - 40 + n,
            5 => n << 32,
            _ if node == 0 => return Value::String(Vec::new()),
            _ => {
                return Value::String(
                    format!("{}{node:02}", "a long prefix/".repeat(node / 14)).into_bytes(),
                );
            }
        })
    }

    fn edges(&self) -> impl Iterator<Item = (usize, usize, Option<usize>)> {
        self.rows
            .iter()
            .filter_map(|[from, to, weight]| Some(((*from)?, (*to)?, *weight)))
    }

    fn nodes(&self) -> Nodes {
        self.rows
            .iter()
            .flat_map(|row| &row[..2])
            .flatten()
            .copied()
            .collect()
    }

    fn reach(&self, from: &[usize]) -> Nodes {
        let mut reached: Nodes = from.iter().copied().collect();
        while let Some((_, to, _)) = self
            .edges()
            .find(|(a, b, _)| reached.contains(a) && !reached.contains(b))
        {
            reached.insert(to);
        }
        reached
    }

    fn components(&self) -> BTreeMap<usize, usize> {
        let reach: Vec<Nodes> = (0..41).map(|node| self.reach(&[node])).collect();
        let smallest = |node: usize| {
            *reach[node]
                .iter()
                .find(|other| reach[**other].contains(&node))
                .unwrap()
        };
        (0..41).map(|node| (node, smallest(node))).collect()
    }

    fn run(
        &self,
        seed: u64,
        traversal: Traversal,
        sources: Option<bool>,
    ) -> Result<Vec<Vec<Value>>, ArrowError> {
        let (rng, kinds) = (&mut Rng::with_seed(seed), self.kinds());
        let mut column = |i: usize, kind: &Kind, value: &dyn Fn(usize) -> Value| {
            encode(
                rng,
                kind,
                &self
                    .rows
                    .iter()
                    .map(|row| row[i].map_or(Value::Null, value))
                    .collect::<Vec<_>>(),
            )
        };
        let edges = RecordBatch::try_from_iter([
            ("from", column(0, &kinds[0], &|node| self.value(node))),
            ("to", column(1, &kinds[1], &|node| self.value(node))),
            (
                "weight",
                column(2, &Kind::Text, &|weight| Value::String(vec![b'a'; weight])),
            ),
        ])?;
        let values = self
            .sources
            .iter()
            .map(|node| self.value(*node))
            .chain([Value::Null])
            .collect::<Vec<_>>();
        let sources = sources.map(|listed| match listed {
            true => encode(
                rng,
                &Kind::List(Box::new(kinds[1].clone())),
                &[Value::List(values)],
            ),
            false => encode(rng, &kinds[1], &values),
        });
        let sources =
            sources.map(|sources| RecordBatch::try_from_iter([("source", sources)]).unwrap());

        let mut query = GraphQuery::try_new(
            traversal,
            &edges.schema(),
            sources.as_ref().map(|s| s.schema_ref().as_ref()),
        )?;
        let (schema, split) = (query.schema(), rng.usize(..=edges.num_rows()));
        query.add_edges(&edges.slice(split, edges.num_rows() - split))?;
        query.add_edges(&edges.slice(0, split))?;
        sources
            .iter()
            .try_for_each(|sources| query.add_sources(sources))?;
        let table = query.finish(None)?;
        let batch = table.batch(0..table.len(), None)?;
        assert_eq!(batch.schema(), schema);
        batch
            .columns()
            .iter()
            .try_for_each(|column| column.to_data().validate_full())?;
        let columns: Vec<_> = batch
            .columns()
            .iter()
            .map(|column| decode(column))
            .collect();
        Ok((0..table.len())
            .map(|row| columns.iter().map(|column| column[row].clone()).collect())
            .collect())
    }

    /// Rows of node, depth or level, and parent or component, with their `idx`.
    fn numbered(&self, rows: &[(usize, usize, Option<usize>)]) -> Vec<Vec<Value>> {
        let count = |n: usize| Value::Integer(n as i128);
        let other = |other: Option<usize>| other.map_or(Value::Null, |node| self.value(node));
        let rows = rows.iter().enumerate();
        rows.map(|(idx, row)| vec![self.value(row.0), count(idx), count(row.1), other(row.2)])
            .collect()
    }

    fn walk(
        &self,
        at: (usize, usize, Option<usize>),
        weighted: bool,
        visits: &mut Vec<(usize, usize, Option<usize>)>,
    ) {
        if visits.iter().all(|visit| visit.0 != at.0) {
            visits.push(at);
            let key = |weight: Option<usize>| {
                if weighted {
                    weight.unwrap_or(usize::MAX)
                } else {
                    0
                }
            };
            let successors = self
                .edges()
                .filter(|edge| edge.0 == at.0)
                .map(|edge| (key(edge.2), edge.1));
            for (_, next) in successors.collect::<BTreeSet<_>>() {
                self.walk((next, at.1 + 1, Some(at.0)), weighted, visits);
            }
        }
    }

    /// Peels off, level by level, the units of `scope` whose every counted edge has been peeled.
    fn levels(
        &self,
        scope: &Nodes,
        unit: impl Fn(usize) -> usize,
        counts: impl Fn(usize, usize) -> bool,
    ) -> Vec<(usize, usize, Option<usize>)> {
        let mut rows: Vec<(usize, usize, Option<usize>)> = Vec::new();
        for level in 0..scope.len() {
            let done: Nodes = rows.iter().map(|row| row.0).collect();
            let blocked: Nodes = self
                .edges()
                .filter(|(a, b, _)| counts(*a, *b) && !done.contains(a))
                .map(|edge| unit(edge.1))
                .collect();
            let ready: BTreeSet<_> = scope
                .difference(&done)
                .map(|node| (unit(*node), *node))
                .filter(|(unit, _)| !blocked.contains(unit))
                .collect();
            rows.extend(
                ready
                    .into_iter()
                    .map(|(unit, node)| (node, level, Some(unit))),
            );
        }
        rows
    }
}

#[test]
fn depth_first_is_the_recursive_walk() {
    for seed in seeds(300) {
        let (case, weighted, listed) = (Case::any(seed), seed % 2 == 0, seed % 4 < 2);
        let (mut sources, mut visits) = (case.sources.clone(), Vec::new());
        if !listed {
            sources.sort_unstable();
        }
        sources
            .iter()
            .for_each(|source| case.walk((*source, 0, None), weighted, &mut visits));
        let result = case.run(
            seed,
            Traversal::dfs(weighted.then_some("weight")),
            Some(listed),
        );
        assert_eq!(result.unwrap(), case.numbered(&visits), "seed {seed}");
    }
}

#[test]
fn sorting_peels_levels() {
    for seed in seeds(200) {
        let (case, sources) = (Case::any(seed), (seed % 2 == 0).then_some(true));
        let scope = if sources.is_some() {
            case.reach(&case.sources)
        } else {
            case.nodes()
        };
        let sort = |on_cycle| {
            case.run(
                seed,
                Traversal::toposort(Some(on_cycle), SortStyle::Plain).unwrap(),
                sources,
            )
        };

        let skipping = case.levels(&scope, |node| node, |from, _| scope.contains(&from));
        assert_eq!(
            sort(OnCycle::Skip).unwrap(),
            case.numbered(&skipping),
            "seed {seed}"
        );
        match sort(OnCycle::Error) {
            Ok(rows) => assert_eq!(
                (rows, skipping.len()),
                (case.numbered(&skipping), scope.len()),
                "seed {seed}"
            ),
            Err(error) => assert!(
                skipping.len() < scope.len() && error.to_string().contains("has a cycle"),
                "seed {seed}"
            ),
        }
        let unit = case.components();
        let grouped = case.levels(
            &scope,
            |node| unit[&node],
            |from, to| scope.contains(&from) && unit[&from] != unit[&to],
        );
        assert_eq!(
            sort(OnCycle::Group).unwrap(),
            case.numbered(&grouped),
            "seed {seed}"
        );
    }
}

#[test]
fn paddle_waits_for_every_predecessor() {
    for seed in seeds(300) {
        let case = Case::any(seed);
        let result = case.run(
            seed,
            Traversal::toposort(None, SortStyle::Paddle).unwrap(),
            Some(true),
        );
        if case.sources.is_empty() || case.edges().any(|edge| case.sources.contains(&edge.1)) {
            assert!(
                result.unwrap_err().to_string().contains("'paddle'"),
                "seed {seed}"
            );
        } else {
            let expected = case.levels(&case.reach(&case.sources), |node| node, |_, _| true);
            assert_eq!(result.unwrap(), case.numbered(&expected), "seed {seed}");
        }
    }
}

#[test]
fn cycles_are_the_nodes_that_reach_themselves() {
    for seed in seeds(150) {
        let case = Case::any(seed);
        let unit = case.components();
        let members: BTreeSet<_> = case
            .edges()
            .filter(|(a, b, _)| unit[a] == unit[b])
            .map(|(a, ..)| (unit[&a], a))
            .collect();
        let expected: Vec<_> = members
            .into_iter()
            .map(|(unit, node)| vec![case.value(node), case.value(unit)])
            .collect();
        assert_eq!(
            case.run(seed, Traversal::cycles(), None).unwrap(),
            expected,
            "seed {seed}"
        );
    }
}

#[test]
fn the_named_cycle_is_real_whatever_the_order_of_edges() {
    for seed in seeds(100) {
        let mut edges: Vec<(i64, i64)> = Case::any(seed)
            .edges()
            .map(|(a, b, _)| (a as i64, b as i64))
            .collect();
        let message = |edges: &[(i64, i64)]| {
            let (from, to): (Vec<_>, Vec<_>) = edges.iter().copied().unzip();
            let edges = RecordBatch::try_from_iter([
                ("a", Arc::new(Int64Array::from(from)) as _),
                ("b", Arc::new(Int64Array::from(to)) as _),
            ])
            .unwrap();
            let mut query = GraphQuery::try_new(
                Traversal::toposort(None, SortStyle::Plain).unwrap(),
                &edges.schema(),
                None,
            )
            .unwrap();
            query.add_edges(&edges).unwrap();
            query.finish(Some(0)).err().map(|error| error.to_string())
        };
        let Some(first) = message(&edges) else {
            continue;
        };
        Rng::with_seed(seed).shuffle(&mut edges);
        assert_eq!(message(&edges).unwrap(), first);
        let path = first
            .split("cycle: ")
            .nth(1)
            .unwrap()
            .split(". Use")
            .next()
            .unwrap();
        let nodes: Vec<Option<i64>> = path.split(" -> ").map(|node| node.parse().ok()).collect();
        assert_eq!(nodes.first(), nodes.last());
        assert!(
            nodes
                .windows(2)
                .filter_map(|pair| pair[0].zip(pair[1]))
                .all(|edge| edges.contains(&edge)),
            "{first}"
        );
    }
}

#[test]
fn a_clone_goes_on_from_the_same_place() {
    let graph = Graph::try_new(
        &Int64Array::from(vec![1, 1, 2, 3, 4]),
        &Int64Array::from(vec![2, 3, 4, 4, 3]),
    )
    .unwrap();
    let mut walk = graph
        .dfs(&graph.find(&Int64Array::from(vec![1])).unwrap())
        .unwrap();
    let mut sort = graph
        .toposort(None, OnCycle::Group)
        .unwrap()
        .map(Result::unwrap);
    walk.next();
    sort.nth(2);
    for walk in [walk.clone(), walk] {
        assert_eq!(
            walk.map(|visit| visit.node.index()).collect::<Vec<_>>(),
            [1, 3, 2]
        );
    }
    for sort in [sort.clone(), sort] {
        assert_eq!(
            sort.map(|sorted| (sorted.node.index(), sorted.component.index()))
                .collect::<Vec<_>>(),
            [(3, 2)]
        );
    }
}

#[test]
fn a_foreign_node_is_an_error() {
    let graph = |nodes: Vec<i64>| {
        Graph::try_new(&Int64Array::from(nodes.clone()), &Int64Array::from(nodes)).unwrap()
    };
    let (small, large, nine) = (graph(vec![1]), graph(vec![1, 9]), Int64Array::from(vec![9]));
    assert!(
        small
            .find(&nine)
            .unwrap_err()
            .to_string()
            .contains("9 is not a node")
    );
    assert!(
        small
            .dfs(&large.find(&nine).unwrap())
            .unwrap_err()
            .to_string()
            .contains("another graph")
    );
}
