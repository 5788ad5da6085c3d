//! Shortest paths, quantities and schedules, each by repeating its defining rule.

use std::collections::{BTreeMap, BTreeSet};

use arrow_schema::ArrowError;
use fastrand::Rng;
use ragged_kernels::graph::{Direction, Distance, ShortestPathsOptions, Traversal};
use ragged_layouts::{Value, seeds};

use super::case::{Case, Rows, any_direction, count, sorted};

#[track_caller]
fn assert_names_a_cycle(result: Result<Rows, ArrowError>) {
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
        options.max_distance = (bound < 3).then(|| match distance(bound) {
            Value::Float(bound) => Distance::Float(bound),
            _ => Distance::Integer(bound as i64),
        });
        let result = case.run(
            seed,
            Traversal::shortest_paths(options),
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
            let path = std::iter::successors(Some(node), |node| best[node].2);
            let mut path = Vec::from_iter(path.map(|node| case.value(node)));
            path.reverse();
            let (_, depth, parent) = best[&node];
            vec![
                case.value(node),
                distance(units),
                count(depth),
                case.shown(parent),
                path[0].clone(),
                Value::List(path),
            ]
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
        let result = case.run(
            seed,
            Traversal::quantities("number"),
            has_sources.then_some(false),
        );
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
        let result = case.schedule(seed, &days);
        if case.has_cycle(&case.nodes()) {
            assert_names_a_cycle(result);
            continue;
        }
        // The work that must come before each task, and after it.
        let (mut before, mut after) = ([0; 41], [0; 41]);
        for (from, to, _) in (0..41).flat_map(|_| case.edges()) {
            before[to] = before[to].max(before[from] + days[&from]);
            after[from] = after[from].max(after[to] + days[&to]);
        }
        let finish = |node: usize| before[node] + days[&node];
        let end = days.keys().map(|node| finish(*node)).max().unwrap_or(0);
        let order = BTreeSet::from_iter(days.keys().map(|node| (before[*node], *node)));
        let expected = order.into_iter().map(|(start, node)| {
            let last = case
                .edges()
                .filter(|(from, to, _)| *to == node && finish(*from) == start);
            let [start, finish, slack] = [start, finish(node), end - finish(node) - after[node]]
                .map(|units| case.number(units));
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
