//! The walk, the sort and the cycles against their definitions.

use std::collections::BTreeSet;
use std::sync::Arc;

use arrow_array::{Int64Array, RecordBatch};
use fastrand::Rng;
use ragged_kernels::graph::*;
use ragged_layouts::{Value, seeds};

use super::case::{Case, Nodes, any_direction};

impl Case {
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
        let direction = any_direction(seed);
        sources.iter().for_each(|source| {
            case.directed(direction)
                .walk((*source, 0, None), weighted, &mut visits)
        });
        let mut options = DfsOptions::default().with_direction(direction);
        options.order_by = weighted.then(|| "weight".into());
        let result = case.run(seed, Question::Dfs(options), Some(listed));
        assert_eq!(result.unwrap(), case.numbered(&visits), "seed {seed}");
    }
}

#[test]
fn sorting_peels_levels() {
    for seed in seeds(200) {
        let (given, sources) = (Case::any(seed), (seed % 2 == 0).then_some(true));
        let direction = [Direction::Forward, Direction::Backward][seed as usize / 2 % 2];
        let case = given.directed(direction);
        let scope = if sources.is_some() {
            case.reach(&case.sources)
        } else {
            case.nodes()
        };
        let sort = |on_cycle| {
            given.run(
                seed,
                Question::Toposort(
                    ToposortOptions::default()
                        .with_on_cycle(on_cycle)
                        .with_direction(direction),
                ),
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
            Question::Toposort(ToposortOptions::default().with_style(SortStyle::Paddle)),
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
            case.run(seed, Question::Cycles, None).unwrap(),
            expected,
            "seed {seed}"
        );
    }
}

#[test]
fn the_named_cycle_is_real_whatever_the_order_of_edges() {
    for seed in seeds(100) {
        let case = Case::any(seed);
        let mut edges: Vec<(i64, i64)> =
            case.edges().map(|(a, b, _)| (a as i64, b as i64)).collect();
        let message = |edges: &[(i64, i64)]| {
            let (from, to): (Vec<_>, Vec<_>) = edges.iter().copied().unzip();
            let edges = RecordBatch::try_from_iter([
                ("a", Arc::new(Int64Array::from(from)) as _),
                ("b", Arc::new(Int64Array::from(to)) as _),
            ])
            .unwrap();
            let sort = Question::Toposort(ToposortOptions::default());
            let query = GraphQuery::try_new(sort, edges.schema(), vec![], None).unwrap();
            query.add_edges(&edges).unwrap();
            query
                .execute(OutputOptions::default().with_limit(0))
                .err()
                .map(|error| error.to_string())
        };
        assert_eq!(
            message(&edges).is_some(),
            case.has_cycle(&case.nodes()),
            "seed {seed}"
        );
        let Some(first) = message(&edges) else {
            continue;
        };
        Rng::with_seed(seed).shuffle(&mut edges);
        assert_eq!(message(&edges).unwrap(), first);
        let path = first.split("cycle: ").nth(1).unwrap();
        let nodes: Vec<Option<i64>> = path.split(" -> ").map(|node| node.parse().ok()).collect();
        assert!(
            nodes.len() > 1 && nodes[0].is_some() && nodes.first() == nodes.last(),
            "{first}"
        );
        assert!(
            nodes
                .windows(2)
                .filter_map(|pair| pair[0].zip(pair[1]))
                .all(|edge| edges.contains(&edge)),
            "{first}"
        );
    }
}
