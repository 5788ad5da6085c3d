//! Routes, all paths, rings and dominators, each against a plain enumeration.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use ragged_kernels::graph::*;
use ragged_layouts::{Value, seeds};

use super::case::{Case, Nodes, any_direction, count, sorted};
use super::weighted::assert_names_a_cycle;

impl Case {
    fn list(&self, nodes: &[usize]) -> Value {
        Value::List(nodes.iter().map(|node| self.value(*node)).collect())
    }

    fn node(&self, value: &Value) -> usize {
        (0..41).find(|node| self.value(*node) == *value).unwrap()
    }

    /// With so few edges among so few nodes that all paths can be listed.
    fn small(seed: u64) -> Self {
        let (mut case, nodes) = (Self::any(seed), 3 + seed as usize % 9);
        case.rows.truncate(22);
        let ends = case.rows.iter_mut().flat_map(|row| &mut row[..2]).flatten();
        ends.chain(&mut case.sources)
            .for_each(|node| *node %= nodes);
        case
    }

    /// The sources that a call has, or `None` if it must fail as a cycle hides a node from every root.
    fn starts(&self, has_sources: bool) -> Option<Vec<usize>> {
        match has_sources {
            true => Some(self.sources.clone()),
            false => Some(self.roots()).filter(|roots| self.reach(roots) == self.nodes()),
        }
    }
}

fn ids(ids: &[usize]) -> Value {
    Value::List(ids.iter().copied().map(count).collect())
}

#[test]
fn a_route_is_a_way_of_the_least_distance() {
    for seed in seeds(400) {
        let (case, direction, weighted) = (Case::any(seed), any_direction(seed), seed % 4 > 0);
        let (graph, rng) = (case.directed(direction), &mut Rng::with_seed(seed));
        let mut options = RoutesOptions::default()
            .with_direction(direction)
            .with_edge_id("id");
        options.weight = weighted.then(|| "number".into());
        options.max_depth = (seed % 7 < 4).then_some(seed % 7);
        // Few ends on one side, so that pairs share them. Some are in no edge.
        let nodes = case
            .nodes()
            .last()
            .map_or(1, |last| last + 1 + usize::from(seed % 5 == 0));
        let mut ends = [rng.usize(1..=nodes), nodes]
            .map(|most| Vec::from_iter((0..25).map(|_| rng.usize(..most))));
        rng.shuffle(&mut ends);
        let (pairs, most) = (
            case.argument(seed, Role::Pairs, &[&ends[0], &ends[1]]),
            options.max_depth.unwrap_or(40),
        );
        let rows = case
            .run_with(seed, Question::Routes(options), vec![pairs])
            .unwrap();

        let pairs = BTreeSet::from_iter(ends[0].iter().copied().zip(ends[1].iter().copied()));
        let given = Vec::from_iter(
            rows.iter()
                .map(|row| (case.node(&row[0]), case.node(&row[1]))),
        );
        assert_eq!(
            (given.len(), BTreeSet::from_iter(given.clone())),
            (pairs.len(), pairs),
            "seed {seed}"
        );
        for ((source, target), row) in given.into_iter().zip(rows) {
            let mut least = BTreeMap::from([(source, 0)]);
            for _ in 0..most {
                let before = least.clone();
                for (from, to, weight) in graph.edges().filter(|edge| before.contains_key(&edge.0))
                {
                    let offer = before[&from] + if weighted { Case::units(weight) } else { 1 };
                    least.insert(to, least.get(&to).map_or(offer, |known| offer.min(*known)));
                }
            }
            let (Some(units), Value::List(path)) = (least.get(&target), &row[4]) else {
                assert!(
                    !least.contains_key(&target)
                        && row[2..].iter().all(|value| *value == Value::Null),
                    "seed {seed}"
                );
                continue;
            };
            let path = Vec::from_iter(path.iter().map(|value| case.node(value)));
            let (steps, edges): (Vec<_>, Vec<_>) = path
                .windows(2)
                .map(|step| case.lightest(direction, step, weighted))
                .unzip();
            let distance = if weighted {
                case.number(*units)
            } else {
                count(*units)
            };
            assert_eq!(
                row[2..],
                [distance, count(steps.len()), case.list(&path), ids(&edges)],
                "seed {seed}"
            );
            assert_eq!(
                (path[0], path[steps.len()], steps.iter().sum()),
                (source, target, *units),
                "seed {seed}"
            );
            assert!(
                steps.len() as u64 <= most && Nodes::from_iter(path.clone()).len() == path.len(),
                "seed {seed}"
            );
        }
    }
}

/// One path: its nodes and its edges' ids, and its distance in units and its quantity.
#[derive(Clone)]
struct Path(Vec<usize>, Vec<usize>, usize, f64);

/// `path` and all that extend it, in preorder.
fn extend(case: &Case, options: &PathsOptions, path: Path, found: &mut Vec<Path>) {
    found.push(path.clone());
    if options.max_depth == Some(path.1.len() as u64) {
        return;
    }
    let key = |weight: Option<usize>| {
        options
            .order_by
            .as_ref()
            .map(|_| weight.unwrap_or(usize::MAX))
    };
    let mut edges = case.leaving(options.direction, *path.0.last().unwrap());
    edges.retain(|edge| !path.0.contains(&edge.0));
    edges.sort_by_key(|(to, weight, id)| (key(*weight), *to, *id, Case::units(*weight)));
    for (i, (to, _, id)) in edges.iter().enumerate() {
        let repeats = Vec::from_iter((0..edges.len()).filter(|other| match options.edge_id {
            Some(_) => *other == i,
            None => edges[*other].0 == *to,
        }));
        if repeats[0] == i {
            let (units, mut longer) = (
                repeats.iter().map(|i| Case::units(edges[*i].1)),
                path.clone(),
            );
            longer.0.push(*to);
            longer.1.push(*id);
            longer.2 += units.clone().min().unwrap();
            longer.3 *= units.sum::<usize>() as f64 / if case.fractional { 4.0 } else { 1.0 };
            extend(case, options, longer, found);
        }
    }
}

#[test]
fn paths_come_in_preorder() {
    for seed in seeds(500) {
        let (mut case, rng) = (Case::small(seed), &mut Rng::with_seed(!seed));
        let mut options = PathsOptions::default().with_direction(any_direction(seed));
        case.rows.truncate(if options.direction == Direction::Both {
            11
        } else {
            22
        });
        case.rows
            .iter_mut()
            .for_each(|row| row[2] = row[2].or(Some(3)));
        options.max_depth = rng.bool().then(|| rng.u64(..5));
        let mut column = |name: &str| rng.bool().then(|| name.to_owned());
        (options.order_by, options.edge_id) = (column("weight"), column("id"));
        (options.weight, options.quantity) = (column("number"), column("number"));
        let (has_sources, listed) = (
            seed % 4 > 0 || options.direction == Direction::Both,
            rng.bool(),
        );
        let targets = rng.bool().then(|| [rng.usize(..12), rng.usize(..4)]);
        let mut arguments = Vec::from_iter(has_sources.then(|| case.sources(seed, listed)));
        arguments.extend(targets.map(|targets| case.argument(seed, Role::Targets, &[&targets])));
        let result = case.run_with(seed, Question::Paths(options.clone()), arguments);

        let Some(mut sources) = case.directed(options.direction).starts(has_sources) else {
            assert_names_a_cycle(result);
            continue;
        };
        if !listed {
            sources.sort_unstable();
        }
        let (mut found, mut started) = (Vec::new(), Nodes::new());
        for source in sources.into_iter().filter(|source| started.insert(*source)) {
            extend(
                &case,
                &options,
                Path(vec![source], vec![], 0, 1.0),
                &mut found,
            );
        }
        found.retain(|path| targets.is_none_or(|targets| targets.contains(path.0.last().unwrap())));
        let expected = found
            .iter()
            .enumerate()
            .map(|(idx, Path(nodes, edges, units, product))| {
                let ends = [nodes[0], nodes[edges.len()]].map(|node| case.value(node));
                let mut row = [
                    &ends[..],
                    &[count(idx), count(edges.len()), case.list(nodes)],
                ]
                .concat();
                let product = if case.fractional {
                    Value::Float(*product)
                } else {
                    count(*product as usize)
                };
                row.extend(options.weight.as_ref().map(|_| case.number(*units)));
                row.extend(options.quantity.as_ref().map(|_| product));
                row.extend(options.edge_id.as_ref().map(|_| ids(edges)));
                row
            });
        assert_eq!(result.unwrap(), Vec::from_iter(expected), "seed {seed}");
    }
}

#[test]
fn a_ring_is_a_path_back_to_its_smallest_node() {
    for seed in seeds(400) {
        let (case, max_length) = (Case::small(seed), seed / 2 % 8);
        let (mut options, mut all) = (
            SimpleCyclesOptions::new(max_length),
            PathsOptions::default(),
        );
        options.edge_id = (seed % 2 == 0).then(|| "id".into());
        all.edge_id = options.edge_id.clone();
        let (mut paths, mut expected) = (Vec::new(), Vec::new());
        for start in case.nodes() {
            extend(&case, &all, Path(vec![start], vec![], 0, 1.0), &mut paths);
        }
        paths.retain(|path| {
            path.0.len() as u64 <= max_length && path.0.iter().all(|node| *node >= path.0[0])
        });
        for Path(nodes, edges, ..) in paths {
            let back = case
                .leaving(Direction::Forward, nodes[edges.len()])
                .into_iter()
                .filter(|edge| edge.0 == nodes[0]);
            for (.., id) in back.take(if all.edge_id.is_some() { usize::MAX } else { 1 }) {
                let mut row = vec![count(nodes.len()), case.list(&nodes)];
                row.extend(
                    all.edge_id
                        .as_ref()
                        .map(|_| ids(&[&edges[..], &[id]].concat())),
                );
                expected.push(row);
            }
        }
        let result = case.run(seed, Question::SimpleCycles(options), None);
        assert_eq!(result.unwrap(), sorted(expected), "seed {seed}");
    }
}

#[test]
fn without_its_dominator_a_node_is_out_of_reach() {
    for seed in seeds(300) {
        let (case, direction) = (Case::any(seed), any_direction(seed));
        let (graph, has_sources) = (
            case.directed(direction),
            seed % 4 > 0 || direction == Direction::Both,
        );
        let options = DominatorsOptions::default().with_direction(direction);
        let result = case.run(
            seed,
            Question::Dominators(options),
            has_sources.then_some(false),
        );
        let Some(sources) = graph.starts(has_sources) else {
            assert_names_a_cycle(result);
            continue;
        };
        let reached = graph.reach(&sources);
        let lost_without = |gone: usize| {
            let mut rest = graph.directed(Direction::Forward);
            rest.rows.retain(|row| !row[..2].contains(&Some(gone)));
            let sources = Vec::from_iter(sources.iter().copied().filter(|source| *source != gone));
            (gone, &reached - &rest.reach(&sources))
        };
        let lost = BTreeMap::from_iter(reached.iter().copied().map(lost_without));
        let expected = reached.iter().map(|node| {
            let above = lost
                .iter()
                .filter(|(other, lost)| *other != node && lost.contains(node));
            let nearest = above
                .min_by_key(|(_, lost)| lost.len())
                .map(|(other, _)| *other);
            vec![
                case.value(*node),
                case.shown(nearest),
                count(lost[node].len()),
            ]
        });
        assert_eq!(result.unwrap(), Vec::from_iter(expected), "seed {seed}");
    }
}
