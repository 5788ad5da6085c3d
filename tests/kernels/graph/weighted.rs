//! Shortest paths, quantities and schedules, each by repeating its defining rule.

use std::collections::{BTreeMap, BTreeSet};

use arrow_schema::ArrowError;
use fastrand::Rng;
use ragged_kernels::graph::*;
use ragged_layouts::{Value, seeds};

use super::case::{Case, Rows, any_direction, count, sorted};

#[track_caller]
pub fn assert_names_a_cycle(result: Result<Rows, ArrowError>) {
    let message = result.unwrap_err().to_string();
    assert!(
        message.contains("cycle") && message.contains(" -> "),
        "{message}"
    );
}

/// Each reached node's distance, depth and parent.
fn least_offers(
    graph: &Case,
    sources: &[usize],
    weighted: bool,
) -> BTreeMap<usize, (usize, usize, Option<usize>)> {
    let mut best = BTreeMap::from_iter(sources.iter().map(|source| (*source, (0, 0, None))));
    for _ in 0..41 {
        for (from, to, weight) in graph.edges() {
            if let Some((distance, depth, _)) = best.get(&from) {
                let step = if weighted { Case::units(weight) } else { 1 };
                let offer = (distance + step, depth + 1, Some(from));
                best.insert(to, best.get(&to).map_or(offer, |known| offer.min(*known)));
            }
        }
    }
    best
}

#[test]
fn each_node_takes_the_least_offer() {
    for seed in seeds(400) {
        let (case, direction, weighted) = (Case::any(seed), any_direction(seed), seed % 4 > 0);
        let (graph, has_sources) = (
            case.directed(direction),
            seed % 5 > 1 || direction == Direction::Both,
        );
        let (mut options, bound) = (
            ShortestPathsOptions::default().with_direction(direction),
            seed as usize % 7,
        );
        let distance = |units| {
            if weighted {
                case.number(units)
            } else {
                count(units)
            }
        };
        options.weight = weighted.then(|| "number".into());
        options.edge_id = (seed % 2 == 1).then(|| "id".into());
        let with_ids = options.edge_id.is_some();
        options.max_distance = (bound < 3).then(|| match distance(bound) {
            Value::Float(bound) => Distance::Float(bound),
            _ => Distance::Integer(bound as i64),
        });
        let result = case.run(
            seed,
            Question::ShortestPaths(options),
            has_sources.then_some(seed % 2 == 0),
        );

        let best = least_offers(
            &graph,
            &if has_sources {
                case.sources.clone()
            } else {
                graph.roots()
            },
            weighted,
        );
        if !has_sources && best.len() < case.nodes().len() {
            assert_names_a_cycle(result);
            continue;
        }
        let order = BTreeSet::from_iter(best.iter().map(|(node, offer)| (offer.0, *node)));
        let within = order
            .into_iter()
            .filter(|(units, _)| bound >= 3 || *units <= bound);
        let expected = within.map(|(units, node)| {
            let mut nodes = Vec::from_iter(std::iter::successors(Some(node), |node| best[node].2));
            nodes.reverse();
            let path = Vec::from_iter(nodes.iter().map(|node| case.value(*node)));
            let (_, depth, parent) = best[&node];
            let mut row = vec![
                case.value(node),
                distance(units),
                count(depth),
                case.shown(parent),
                path[0].clone(),
                Value::List(path),
            ];
            let ids = nodes
                .windows(2)
                .map(|step| count(case.lightest(direction, step, weighted).1));
            row.extend(with_ids.then(|| Value::List(ids.collect())));
            row
        });
        assert_eq!(result.unwrap(), Vec::from_iter(expected), "seed {seed}");
    }
}

#[test]
fn a_quantity_sums_the_products_along_all_paths() {
    for seed in seeds(300) {
        let (mut case, has_sources) = (Case::any(seed), seed % 2 == 0);
        // Few and small factors, so that nothing overflows or is rounded.
        case.rows.truncate(45);
        case.rows
            .iter_mut()
            .for_each(|row| row[2] = row[2].or(Some(3)));
        let direction = [Direction::Forward, Direction::Backward][seed as usize / 2 % 2];
        let options = QuantitiesOptions::from("number").with_direction(direction);
        let result = case.run(
            seed,
            Question::Quantities(options),
            has_sources.then_some(false),
        );
        let case = case.directed(direction);
        let sources = if has_sources {
            case.sources.clone()
        } else {
            case.roots()
        };
        if case.has_cycle(&if has_sources {
            case.reach(&sources)
        } else {
            case.nodes()
        }) {
            assert_names_a_cycle(result);
            continue;
        }
        let mut expected = Vec::new();
        for source in BTreeSet::from_iter(sources) {
            let (mut totals, mut paths) = (BTreeMap::new(), vec![(source, 1.0)]);
            while let Some((node, product)) = paths.pop() {
                *totals.entry(node).or_insert(0.0) += product;
                let factor =
                    |weight| Case::units(weight) as f64 / if case.fractional { 4.0 } else { 1.0 };
                let onward = case.edges().filter(|edge| edge.0 == node);
                paths.extend(onward.map(|(_, to, weight)| (to, product * factor(weight))));
            }
            expected.extend(totals.into_iter().map(|(node, total)| {
                let total = if case.fractional {
                    Value::Float(total)
                } else {
                    count(total as usize)
                };
                vec![case.value(source), case.value(node), total]
            }));
        }
        assert_eq!(sorted(result.unwrap()), sorted(expected), "seed {seed}");
    }
}

#[test]
fn a_task_starts_when_its_last_predecessor_finishes() {
    for seed in seeds(300) {
        let (case, mut rng) = (Case::any(seed), Rng::with_seed(seed));
        let tasks = case.nodes().into_iter().chain(case.sources.clone());
        let days = BTreeMap::from_iter(tasks.map(|node| (node, rng.usize(..4))));
        let mut options = ScheduleOptions::default();
        options.lag = (seed % 2 == 0).then(|| "lag".into());
        // Times are in units, of which a whole lag has four if they are quarters.
        let scale = i64::from(options.lag.is_some()) * if case.fractional { 4 } else { 1 };
        let result = case.schedule(seed, options, &days);
        if case.has_cycle(&case.nodes()) {
            assert_names_a_cycle(result);
            continue;
        }
        let edges = Vec::from_iter(
            case.edges()
                .map(|(from, to, weight)| (from, to, scale * Case::lag(weight))),
        );
        // The time that must pass before each task, and after it.
        let (mut before, mut after, day) = ([0; 41], [0; 41], |node: usize| days[&node] as i64);
        for &(from, to, lag) in (0..41).flat_map(|_| &edges) {
            before[to] = before[to].max(before[from] + day(from) + lag);
            after[from] = after[from].max(after[to] + day(to) + lag);
        }
        let finish = |node: usize| before[node] + day(node);
        let end = days.keys().map(|node| finish(*node)).max().unwrap_or(0);
        let order = BTreeSet::from_iter(days.keys().map(|node| (before[*node], *node)));
        let expected = order.into_iter().map(|(start, node)| {
            let last = (edges.iter())
                .filter(|(from, to, lag)| *to == node && finish(*from) + lag == start);
            let [start, finish, slack] = [start, finish(node), end - finish(node) - after[node]]
                .map(|units| case.number(units as usize));
            vec![
                case.value(node),
                start,
                finish,
                slack,
                case.shown(last.map(|edge| edge.0).min()),
            ]
        });
        assert_eq!(result.unwrap(), Vec::from_iter(expected), "seed {seed}");
    }
}
