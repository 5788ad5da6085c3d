//! `graph_quantities`: the total requirements of a bill of materials (Vazsonyi's "Gozinto" method, 1954).
//!
//! Paths are never listed, as there can be exponentially many. From each source, a first pass counts
//! the incoming edges of what it reaches. A second visits those nodes in topological order: a node's
//! total is complete once all of its incoming edges have added to it, and is then passed on. So a source
//! costs twice the edges that it reaches. Successors ascend, so the additions come in one order, and sums
//! of floats are reproducible.

use std::sync::Arc;

use super::build::{Direction, Measure, NodeSet, Order, View, WeightType};
use super::call::{Algorithm, ColumnType, Input, Role, Signature, Sources};
use super::output::{Column, RowStream};
use super::search::{Factors, Floats, Integers, OnCycle, Search, search_each};
use crate::error::{Result, failed};
use crate::simd::prefetch;

const NAME: &str = "graph_quantities";

/// The options of [`Graph::quantities`](super::Graph::quantities).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct QuantitiesOptions {
    /// The edge column that says how many of *to* one *from* takes.
    pub quantity: String,
    /// Which way edges lead.
    pub direction: Direction,
}

impl QuantitiesOptions {
    /// Sets which way edges lead.
    pub fn with_direction(mut self, direction: Direction) -> Self {
        self.direction = direction;
        self
    }
}

impl From<&str> for QuantitiesOptions {
    fn from(quantity: &str) -> Self {
        Self {
            quantity: quantity.to_owned(),
            direction: Direction::Forward,
        }
    }
}

impl Algorithm for QuantitiesOptions {
    fn signature(&self) -> Signature<'_> {
        Signature {
            name: NAME,
            direction: self.direction,
            order: Order::LeastFirst,
            numbers: Some((Measure::Quantity, &self.quantity)),
            sources: Some(Sources::default()),
            roles: &[Role::SourceFilter],
            columns: vec![
                ("source", ColumnType::Node),
                ("node", ColumnType::Node),
                ("quantity", ColumnType::Weight),
            ],
            ..Signature::default()
        }
    }

    fn check(&self, _: WeightType) -> Result<()> {
        self.direction.check_is_one_way(NAME)
    }

    fn run(&self, mut input: Input) -> Result<Vec<RowStream>> {
        let graph = input.reached()?;
        let nodes = graph.node_count();
        // A cycle is reported before any row is, rather than whenever a search meets it.
        (graph.toposort(input.sources.as_deref(), OnCycle::Error)?)
            .try_for_each(|step| step.map(drop))?;
        let mut sources = match input.sources {
            Some(sources) => NodeSet::of(nodes, sources),
            None => graph.roots()?,
        };
        if let Some(wanted) = input.source_filter {
            sources = NodeSet::of(
                nodes,
                wanted.into_iter().filter(|node| sources.contains(*node)),
            );
        }
        let sources = input.share.of(sources.iter());
        match (input.weight_type, Arc::clone(&graph.decimals)) {
            (WeightType::Float, _) => {
                search_each(graph, sources, |rows| Rollup::new(Floats, nodes, rows))
            }
            (WeightType::Decimal(_), decimals) => search_each(graph, sources, |rows| {
                Rollup::new(Arc::clone(&decimals), nodes, rows)
            }),
            _ => search_each(graph, sources, |rows| Rollup::new(Integers, nodes, rows)),
        }
    }
}

/// One thread's search, which rolls the quantities up from each source in turn.
struct Rollup<F: Factors> {
    factors: F,
    /// For each node, its incoming edges that have yet to add to its total. Zero between searches.
    waiting: Vec<u32>,
    /// Zero between searches.
    totals: Vec<F::Total>,
    /// The rows' nodes, with room for one more search. Each search uses its own as its queue.
    queue: Vec<u32>,
    quantities: Vec<F::Total>,
}

impl<F: Factors> Rollup<F> {
    fn new(factors: F, nodes: usize, rows: usize) -> Self {
        Self {
            factors,
            waiting: vec![0; nodes],
            totals: vec![Default::default(); nodes],
            queue: vec![0; rows + 1],
            quantities: Vec::new(),
        }
    }
}

impl<F: Factors> Search for Rollup<F> {
    const BYTES_A_NODE: usize = 4 + size_of::<F::Total>();
    const BYTES_A_ROW: usize = 8 + size_of::<F::Total>();

    fn search(&mut self, graph: &View, source: u32) -> Result<usize> {
        let queue = &mut self.queue[self.quantities.len()..];
        let (waiting, totals) = (&mut self.waiting[..], &mut self.totals[..]);
        (queue[0], totals[source as usize]) = (source, F::ONE);
        let (mut head, mut tail) = (0, 1);
        while head < tail {
            graph.edges.prefetch_ahead(&queue[..tail], head);
            for target in graph.edges.successors(queue[head]) {
                prefetch(totals.as_ptr(), *target as usize);
                queue[tail] = *target;
                tail += usize::from(waiting[*target as usize] == 0);
                waiting[*target as usize] += 1;
            }
            head += 1;
            graph.reservation.check_at(head)?;
        }
        (head, tail) = (0, 1);
        while head < tail {
            let node = queue[head];
            let quantity = std::mem::take(&mut totals[node as usize]);
            self.quantities.push(quantity);
            for (target, factor) in graph
                .edges
                .successors(node)
                .iter()
                .zip(graph.edges.values(node))
            {
                let Some(total) =
                    self.factors
                        .add_product(totals[*target as usize], quantity, *factor)
                else {
                    let (part, whole) = (graph.nodes.show(*target), graph.nodes.show(source));
                    let data_type = F::TYPE.data_type();
                    let fault = format!("the quantity of {part} in {whole} overflows {data_type}");
                    return Err(failed(graph.function, fault));
                };
                totals[*target as usize] = total;
                waiting[*target as usize] -= 1;
                queue[tail] = *target;
                tail += usize::from(waiting[*target as usize] == 0);
            }
            head += 1;
            graph.reservation.check_at(head)?;
        }
        Ok(tail)
    }

    fn take_columns(&mut self) -> [Column; 2] {
        let quantities = std::mem::take(&mut self.quantities);
        let nodes = self.queue[..quantities.len()].to_vec();
        [Column::Nodes(nodes), F::column(quantities)]
    }
}
