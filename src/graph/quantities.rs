//! `graph_quantities`: the explosion of a bill of materials.
//!
//! Paths are never listed, as there can be exponentially many. From each source, a first pass counts
//! the incoming edges of what it reaches. A second visits those nodes in topological order: a node's
//! total is complete once all of its incoming edges have added to it, and is then passed on.
//! Successors ascend, so the additions come in one order, and sums of floats are reproducible.

use std::sync::Arc;

use super::adjacency::Successors;
use super::decimals::{Decimals, QUANTITY_SCALE};
use super::digraph::Graph;
use super::edge_list::Direction;
use super::node_set::NodeSet;
use super::per_source::{CHUNK, Search, search_each};
use super::rows::{Column, RowStream};
use super::signature::{
    Algorithm, ColumnType, EdgeColumn, Input, MustBeNodes, SecondRelation, Signature,
};
use super::toposort::OnCycle;
use super::traversal::Traversal;
use super::weights::WeightType;
use crate::error::{Result, failed};

impl Traversal {
    /// `graph_quantities`, with the columns `source`, `node` and `quantity`: the sum, over all paths,
    /// of the product of the edge column `quantity`. Without sources, they are the roots.
    pub fn quantities(quantity: &str) -> Self {
        Self::new(Quantities(quantity.to_owned()))
    }
}

#[derive(Debug)]
struct Quantities(String);

impl Algorithm for Quantities {
    fn signature(&self) -> Signature<'_> {
        Signature {
            name: "graph_quantities",
            edge_column: Some(EdgeColumn::Quantity(&self.0)),
            second: SecondRelation::Sources {
                if_missing: None,
                must_be_nodes: MustBeNodes::All,
            },
            columns: &[
                ("source", ColumnType::Node),
                ("node", ColumnType::Node),
                ("quantity", ColumnType::Weight),
            ],
            ordering: &[],
            summarizes: false,
        }
    }

    fn run(&self, input: Input) -> Result<Vec<RowStream>> {
        let graph = input
            .edges
            .into_graph(Direction::Forward, Successors::Ascending)?;
        let nodes = graph.node_count();
        // A cycle is reported before any row is, rather than whenever a search meets it.
        graph
            .toposort_from(input.sources.as_deref(), OnCycle::Error)?
            .try_for_each(|step| step.map(drop))?;
        let sources = match input.sources {
            Some(sources) => NodeSet::of(nodes, sources),
            None => graph.roots()?,
        };
        match input.weight_type {
            WeightType::Float => search_each(graph, &sources, || Rollup::new(Floats, nodes)),
            WeightType::Decimal(_) => {
                let decimals = Arc::new(input.decimals);
                search_each(graph, &sources, || {
                    Rollup::new(Arc::clone(&decimals), nodes)
                })
            }
            _ => search_each(graph, &sources, || Rollup::new(Integers, nodes)),
        }
    }
}

/// The arithmetic of one kind of quantity.
trait Factors: Send + 'static {
    /// Its default is zero.
    type Total: Copy + Default + Send;
    const ONE: Self::Total;
    const TYPE: WeightType;

    /// `total` plus `quantity` times the factor that an edge's `value` stands for, unless that overflows.
    fn add_product(
        &self,
        total: Self::Total,
        quantity: Self::Total,
        value: u64,
    ) -> Option<Self::Total>;

    fn column(totals: Vec<Self::Total>) -> Column;
}

struct Integers;

impl Factors for Integers {
    type Total = i64;
    const ONE: i64 = 1;
    const TYPE: WeightType = WeightType::Integer;

    fn add_product(&self, total: i64, quantity: i64, value: u64) -> Option<i64> {
        quantity.checked_mul(value as i64)?.checked_add(total)
    }

    fn column(totals: Vec<i64>) -> Column {
        Column::Weights(
            totals.into_iter().map(i64::cast_unsigned).collect(),
            Self::TYPE,
        )
    }
}

struct Floats;

impl Factors for Floats {
    type Total = f64;
    const ONE: f64 = 1.0;
    const TYPE: WeightType = WeightType::Float;

    fn add_product(&self, total: f64, quantity: f64, value: u64) -> Option<f64> {
        Some(total + quantity * f64::from_bits(value)).filter(|total| total.is_finite())
    }

    fn column(totals: Vec<f64>) -> Column {
        Column::Weights(totals.into_iter().map(f64::to_bits).collect(), Self::TYPE)
    }
}

impl Factors for Arc<Decimals> {
    type Total = i128;
    const ONE: i128 = 10_i128.pow(QUANTITY_SCALE as u32);
    const TYPE: WeightType = WeightType::Decimal(QUANTITY_SCALE);

    fn add_product(&self, total: i128, quantity: i128, value: u64) -> Option<i128> {
        Decimals::add_product(self, total, quantity, value)
    }

    fn column(totals: Vec<i128>) -> Column {
        Column::Decimals(totals)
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
    fn new(factors: F, nodes: usize) -> Self {
        Self {
            factors,
            waiting: vec![0; nodes],
            totals: vec![Default::default(); nodes],
            queue: vec![0; CHUNK + nodes + 1],
            quantities: Vec::new(),
        }
    }
}

impl<F: Factors> Search for Rollup<F> {
    const BYTES_A_NODE: usize = 4 + size_of::<F::Total>();
    const BYTES_A_ROW: usize = 8 + size_of::<F::Total>();

    fn search(&mut self, graph: &Graph, source: u32) -> Result<usize> {
        let queue = &mut self.queue[self.quantities.len()..];
        let (waiting, totals) = (&mut self.waiting[..], &mut self.totals[..]);
        (queue[0], totals[source as usize]) = (source, F::ONE);
        let (mut head, mut tail) = (0, 1);
        while head < tail {
            for target in graph.edges.successors(queue[head]) {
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
        let quantities = std::mem::replace(&mut self.quantities, Vec::with_capacity(2 * CHUNK));
        let nodes = self.queue[..quantities.len()].to_vec();
        [Column::Nodes(nodes), F::column(quantities)]
    }
}
