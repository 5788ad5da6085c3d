//! Components, closures and reductions, which all follow from what reaches what.

use std::collections::{BTreeMap, BTreeSet};

use ragged_kernels::graph::*;
use ragged_layouts::seeds;

use super::case::{Case, any_direction, count, sorted};

#[test]
fn a_component_is_named_by_its_smallest_node() {
    for seed in seeds(150) {
        let case = Case::any(seed);
        for (kind, smallest) in [
            (ComponentKind::Strong, case.components()),
            (
                ComponentKind::Weak,
                case.directed(Direction::Both).components(),
            ),
        ] {
            let row = |node| vec![case.value(node), case.value(smallest[&node])];
            let result = case.run(seed, Question::Components(kind), None).unwrap();
            assert_eq!(
                result,
                Vec::from_iter(case.nodes().into_iter().map(row)),
                "seed {seed}"
            );
        }
    }
}

#[test]
fn a_closure_has_each_pair_once_with_its_fewest_edges() {
    for seed in seeds(200) {
        let (case, direction) = (Case::any(seed), any_direction(seed));
        let (directed, has_sources) = (case.directed(direction), seed % 2 == 0);
        let mut options = ClosureOptions::default().with_direction(direction);
        options.max_depth = (seed % 5 < 3).then_some(seed % 5);
        let mut expected = Vec::new();
        for source in if has_sources {
            case.sources.iter().copied().collect()
        } else {
            case.nodes()
        } {
            let mut depths = BTreeMap::from([(source, 0)]);
            for depth in 1..=options.max_depth.unwrap_or(40) as usize {
                for (from, to, _) in directed.edges() {
                    if depths.get(&from) == Some(&(depth - 1)) {
                        depths.entry(to).or_insert(depth);
                    }
                }
            }
            let row = |(node, depth)| vec![case.value(source), case.value(node), count(depth)];
            expected.extend(depths.into_iter().map(row));
        }
        let result = case.run(
            seed,
            Question::Closure(options),
            has_sources.then_some(false),
        );
        assert_eq!(sorted(result.unwrap()), sorted(expected), "seed {seed}");
    }
}

#[test]
fn an_edge_is_implied_if_another_successor_reaches_its_end() {
    for seed in seeds(150) {
        let case = Case::any(seed);
        let (unit, reach) = (
            case.components(),
            Vec::from_iter((0..41).map(|n| case.reach(&[n]))),
        );
        let edges = BTreeSet::from_iter(case.edges().map(|(from, to, _)| (from, to)));
        let implied = |from: usize, to: usize| {
            let mut exits = edges.iter().filter(|(a, _)| unit[a] == unit[&from]);
            exits.any(|(_, via)| {
                ![unit[&from], unit[&to]].contains(&unit[via]) && reach[*via].contains(&to)
            })
        };
        let row = |&(from, to)| {
            vec![
                case.value(from),
                case.value(to),
                count(implied(from, to).into()),
            ]
        };
        let expected = Vec::from_iter(edges.iter().map(row));
        let run = |on_cycle| case.run(seed, Question::Reduction(on_cycle), None);
        assert_eq!(run(OnCycle::Group).unwrap(), expected, "seed {seed}");
        let strict =
            run(OnCycle::Error).map_err(|error| assert!(error.to_string().contains(" -> ")));
        assert_eq!(
            strict.ok(),
            (!case.has_cycle(&case.nodes())).then_some(expected),
            "seed {seed}"
        );
    }
}
