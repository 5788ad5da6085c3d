//! `graph_toposort`: topological order, level by level.
//!
//! It is Kahn's algorithm, which `search/kahn.rs` explains, and takes time linear in the edges that the
//! sources reach.

use std::str::FromStr;

use arrow_schema::ArrowError;

use super::build::{Direction, WeightType};
use super::call::{Algorithm, ColumnType, Input, MustBeNodes, Signature, Sources};
use super::output::{Column, RowStream, Rows};
use super::search::OnCycle;
use crate::error::{Result, choose, invalid};

const NAME: &str = "graph_toposort";

/// Whose topological sort to reproduce. Parses from `plain` and `paddle`, in any letter case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SortStyle {
    /// Level by level, from every node that waits for nothing.
    #[default]
    Plain,
    /// PaddlePaddle's. There must be sources, and none may have an incoming edge. A node with a
    /// predecessor that never comes out is left out. It takes no `on_cycle`.
    Paddle,
}

impl FromStr for SortStyle {
    type Err = ArrowError;

    fn from_str(text: &str) -> Result<Self> {
        choose(
            "style",
            text,
            &[("plain", Self::Plain), ("paddle", Self::Paddle)],
        )
    }
}

/// The options of [`Graph::toposort`](super::Graph::toposort).
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct ToposortOptions {
    /// What to do about a cycle, which is an error unless this is set.
    pub on_cycle: Option<OnCycle>,
    /// Whose sort to reproduce.
    pub style: SortStyle,
    /// Which way edges lead.
    pub direction: Direction,
}

impl ToposortOptions {
    /// Sets what to do about a cycle, which is an error unless this is set.
    pub fn with_on_cycle(mut self, on_cycle: OnCycle) -> Self {
        self.on_cycle = Some(on_cycle);
        self
    }

    /// Sets whose sort to reproduce.
    pub fn with_style(mut self, style: SortStyle) -> Self {
        self.style = style;
        self
    }

    /// Sets which way edges lead.
    pub fn with_direction(mut self, direction: Direction) -> Self {
        self.direction = direction;
        self
    }
}

impl Algorithm for ToposortOptions {
    fn signature(&self) -> Signature<'_> {
        let paddle = Sources {
            if_missing: Some("`style` 'paddle' needs `sources`"),
            must_be_nodes: MustBeNodes::None,
        };
        Signature {
            name: NAME,
            direction: self.direction,
            sources: Some(if self.style == SortStyle::Paddle {
                paddle
            } else {
                Sources::default()
            }),
            columns: vec![
                ("node", ColumnType::Node),
                ("idx", ColumnType::Count),
                ("level", ColumnType::Count),
                ("component", ColumnType::Node),
            ],
            ordering: &["idx"],
            ..Signature::default()
        }
    }

    fn check(&self, _: WeightType) -> Result<()> {
        if self.style == SortStyle::Paddle && self.on_cycle.is_some() {
            return Err(invalid(NAME, "`style` 'paddle' takes no `on_cycle`"));
        }
        self.direction.check_is_one_way(NAME)
    }

    fn run(&self, mut input: Input) -> Result<Vec<RowStream>> {
        let graph = match self.style {
            SortStyle::Plain => input.reached()?,
            // A predecessor that no source reaches counts too.
            SortStyle::Paddle => input.graph()?,
        };
        let (most, sources) = (
            graph.node_count().min(input.limit),
            input.sources.as_deref(),
        );
        let reservation = graph.reservation.sibling(12 * most)?;
        let [mut nodes, mut levels, mut components] = [(); 3].map(|()| Vec::with_capacity(most));
        let sort = match self.style {
            SortStyle::Plain => graph.toposort(sources, self.on_cycle.unwrap_or_default())?,
            SortStyle::Paddle => graph.toposort_paddle(sources.unwrap_or_default())?,
        };
        // To the end whatever the limit, since that is where a cycle shows.
        for step in sort {
            let step = step?;
            if nodes.len() < most {
                nodes.push(step.node);
                levels.push(step.level);
                components.push(step.component);
            }
        }
        let len = nodes.len();
        let columns = vec![
            Column::Nodes(nodes),
            Column::PositionFrom(0),
            Column::Counts(levels),
            Column::Nodes(components),
        ];
        Ok(Rows::new(&graph.nodes, len, columns, reservation).into_streams())
    }
}
