//! A graph function with its options, as a value.

use arrow_schema::{Schema, SchemaRef};

use super::call::{Algorithm, Argument, Binding};
use super::closure::ClosureOptions;
use super::components::ComponentKind;
use super::cycles::Cycles;
use super::dfs::DfsOptions;
use super::dominators::DominatorsOptions;
use super::paths::PathsOptions;
use super::quantities::QuantitiesOptions;
use super::reduction::Reduction;
use super::routes::RoutesOptions;
use super::schedule::ScheduleOptions;
use super::search::OnCycle;
use super::shortest_paths::ShortestPathsOptions;
use super::simple_cycles::SimpleCyclesOptions;
use super::toposort::ToposortOptions;
use crate::error::Result;

/// What [`Graph::ask`](super::Graph::ask) and [`GraphQuery`](super::GraphQuery) answer. Each is the
/// method of [`Graph`](super::Graph) that has its name.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Question {
    /// `graph_toposort`.
    Toposort(ToposortOptions),
    /// `graph_cycles`.
    Cycles,
    /// `graph_dfs`.
    Dfs(DfsOptions),
    /// `graph_components`.
    Components(ComponentKind),
    /// `graph_shortest_paths`.
    ShortestPaths(ShortestPathsOptions),
    /// `graph_routes`.
    Routes(RoutesOptions),
    /// `graph_paths`.
    Paths(PathsOptions),
    /// `graph_simple_cycles`.
    SimpleCycles(SimpleCyclesOptions),
    /// `graph_dominators`.
    Dominators(DominatorsOptions),
    /// `graph_closure`.
    Closure(ClosureOptions),
    /// `graph_quantities`.
    Quantities(QuantitiesOptions),
    /// `graph_schedule`.
    Schedule(ScheduleOptions),
    /// `graph_reduction`.
    Reduction(OnCycle),
}

impl Question {
    pub(super) fn with_algorithm<T>(&self, work: impl FnOnce(&dyn Algorithm) -> T) -> T {
        match self {
            Self::Toposort(options) => work(options),
            Self::Cycles => work(&Cycles),
            Self::Dfs(options) => work(options),
            Self::Components(kind) => work(kind),
            Self::ShortestPaths(options) => work(options),
            Self::Routes(options) => work(options),
            Self::Paths(options) => work(options),
            Self::SimpleCycles(options) => work(options),
            Self::Dominators(options) => work(options),
            Self::Closure(options) => work(options),
            Self::Quantities(options) => work(options),
            Self::Schedule(options) => work(options),
            Self::Reduction(on_cycle) => work(&Reduction(*on_cycle)),
        }
    }

    pub(super) fn bind(&self, edges: &Schema, arguments: Vec<Argument>) -> Result<Binding> {
        self.with_algorithm(|algorithm| {
            let binding = Binding::try_new(&algorithm.signature(), edges, arguments)?;
            algorithm.check(binding.weight_type()).map(|()| binding)
        })
    }

    /// The columns of the result, once those of `edges` and of the `arguments` are checked. The
    /// arguments need no rows.
    pub fn schema(&self, edges: &Schema, arguments: Vec<Argument>) -> Result<SchemaRef> {
        Ok(self.bind(edges, arguments)?.schema)
    }

    /// The names of the columns by which the result ascends. Empty if its order is unspecified.
    pub fn ordering(&self) -> &'static [&'static str] {
        self.with_algorithm(|algorithm| algorithm.signature().ordering)
    }

    /// Whether it reads the column of the edges that has this `name`, beside their two ends.
    pub fn reads_column(&self, name: &str) -> bool {
        self.with_algorithm(|algorithm| {
            let signature = algorithm.signature();
            let [numbers, more] =
                [signature.numbers, signature.row_numbers].map(|column| Some(column?.1));
            [signature.order_by, signature.edge_id, numbers, more].contains(&Some(name))
        })
    }

    /// Whether the result is that of many separate searches, which
    /// [`OutputOptions::with_share`](super::OutputOptions::with_share) can deal out.
    pub fn divides(&self) -> bool {
        matches!(
            self,
            Self::Closure(_) | Self::Quantities(_) | Self::Routes(_)
        )
    }

    /// Whether the result for a part of the edges can replace that part. If so, the parts can be
    /// summarized apart, and one last call on the summaries gives the answer for the whole.
    pub fn summarizes(&self) -> bool {
        self.with_algorithm(|algorithm| algorithm.signature().summarizes)
    }
}
