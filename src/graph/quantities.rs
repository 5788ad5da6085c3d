//! `graph_quantities`: the explosion of a bill of materials.
//!
//! Paths are never listed, as there can be exponentially many. From each source, a first pass counts
//! the incoming edges of what it reaches. A second visits those nodes in topological order: a node's
//! total is complete once all of its incoming edges have added to it, and is then passed on.
//! Successors ascend, so the additions come in one order, and sums of floats are reproducible.

use super::adjacency::Successors;
use super::digraph::Graph;
use super::edge_list::Direction;
use super::node_set::NodeSet;
use super::per_source::{CHUNK, Search, search_each};
use super::rows::{Column, RowStream};
use super::signature::{Algorithm, ColumnType, EdgeColumn, Input, SecondRelation, Signature};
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
                must_be_nodes: true,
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
        search_each(graph, &sources, || Explosion {
            weight_type: input.weight_type,
            waiting: vec![0; nodes],
            totals: vec![0; nodes],
            queue: vec![0; CHUNK + nodes + 1],
            quantities: Vec::new(),
        })
    }
}

struct Explosion {
    weight_type: WeightType,
    /// For each node, its incoming edges that have yet to add to its total. Zero between searches.
    waiting: Vec<u32>,
    /// Zero between searches, which has the same bits as an integer and as a float.
    totals: Vec<u64>,
    /// The rows' nodes, with room for one more search. Each search uses its own as its queue.
    queue: Vec<u32>,
    quantities: Vec<u64>,
}

impl Explosion {
    /// `add_product` gives `total + a * b`, unless that overflows.
    #[inline(always)]
    fn explode(
        &mut self,
        graph: &Graph,
        source: u32,
        one: u64,
        add_product: impl Fn(u64, u64, u64) -> Option<u64>,
    ) -> Result<usize> {
        let queue = &mut self.queue[self.quantities.len()..];
        let (waiting, totals) = (&mut self.waiting[..], &mut self.totals[..]);
        (queue[0], totals[source as usize]) = (source, one);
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
                let Some(total) = add_product(totals[*target as usize], quantity, *factor) else {
                    let (part, whole) = (graph.nodes.show(*target), graph.nodes.show(source));
                    let data_type = self.weight_type.data_type();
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
}

impl Search for Explosion {
    const BYTES_A_NODE: usize = 12;
    const BYTES_A_ROW: usize = 16;

    fn search(&mut self, graph: &Graph, source: u32) -> Result<usize> {
        if self.weight_type == WeightType::Float {
            return self.explode(graph, source, 1_f64.to_bits(), |total, a, b| {
                let total = f64::from_bits(total) + f64::from_bits(a) * f64::from_bits(b);
                total.is_finite().then_some(total.to_bits())
            });
        }
        self.explode(graph, source, 1, |total, a, b| {
            Some(
                (a as i64)
                    .checked_mul(b as i64)?
                    .checked_add(total as i64)? as u64,
            )
        })
    }

    fn take_columns(&mut self) -> [Column; 2] {
        let quantities = std::mem::replace(&mut self.quantities, Vec::with_capacity(2 * CHUNK));
        let nodes = self.queue[..quantities.len()].to_vec();
        [
            Column::Nodes(nodes),
            Column::Weights(quantities, self.weight_type),
        ]
    }
}
