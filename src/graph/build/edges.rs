//! All edges of a graph between numbered nodes, and the adjacencies that calls have asked for.

use std::cmp::Ordering;
use std::sync::{Arc, Mutex};

use arrow_ord::ord::{DynComparator, make_comparator};
use arrow_schema::SortOptions;

use super::adjacency::Adjacency;
use super::blocks::Block;
use super::columns::{Columns, NumberColumn, Numbers};
use super::decimals::Decimals;
use super::direction::Direction;
use super::grouping::Successors;
use super::memo::Memo;
use super::nodes::{Nodes, check_count};
use super::view::View;
use crate::error::Result;
use crate::monitor::Reservation;
use crate::parallel::lock;
use crate::spill::Spool;

/// The adjacency that a call needs. Columns are given by their positions in `edges`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Layout {
    pub(crate) direction: Direction,
    pub(crate) order: Order,
    /// The column that orders successors ahead of their own order.
    pub(crate) order_by: Option<usize>,
    pub(crate) edge_id: Option<usize>,
    /// What the edges' values are.
    pub(crate) numbers: Option<NumberColumn>,
    /// More numbers, which are found by each edge's row.
    pub(crate) row_numbers: Option<NumberColumn>,
}

/// The order of a node's edges.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Order {
    /// Any, which may depend on that of the input.
    #[default]
    Any,
    /// By successor, and repeated edges by their value and then their id.
    LeastFirst,
    /// By successor, and repeated edges by their id.
    ById,
}

impl Layout {
    /// The columns that are found by row, ascending.
    pub(super) fn held_columns(&self) -> Vec<usize> {
        let numbers = self
            .row_numbers
            .iter()
            .flat_map(|column| [0, 1, column.position]);
        let mut held = Vec::from_iter(numbers.chain(self.order_by).chain(self.edge_id));
        held.sort_unstable();
        held.dedup();
        held
    }

    fn keeps_rows(&self) -> bool {
        self.edge_id.is_some() || self.row_numbers.is_some()
    }

    fn needs_rows(&self) -> bool {
        self.keeps_rows() || self.order_by.is_some()
    }
}

pub(crate) struct Edges {
    pub(crate) nodes: Arc<Nodes>,
    pub(crate) columns: Columns,
    store: Store,
    arranged: Memo<Layout, Adjacency>,
    /// Pays for what is built for one call and kept for later ones.
    reservation: Reservation,
}

enum Store {
    /// For one call, which uses the blocks up. They have its values, which stand for these decimals.
    Loose(Mutex<Vec<Block>>, Arc<Decimals>),
    /// For any number of calls: forward, with each edge's row.
    Grouped(Arc<Adjacency>),
}

impl Edges {
    pub(super) fn new(
        nodes: Nodes,
        blocks: Vec<Block>,
        decimals: Decimals,
        columns: Columns,
        reservation: Reservation,
    ) -> Self {
        Self {
            nodes: Arc::new(nodes),
            columns,
            store: Store::Loose(Mutex::new(blocks), Arc::new(decimals)),
            arranged: Memo::default(),
            reservation,
        }
    }

    /// These edges, ready for any number of calls. All of their columns must be held.
    pub(crate) fn keep(mut self) -> Result<Self> {
        let blocks = self.blocks(None, false, &self.reservation)?;
        let forward = Adjacency::new(
            self.nodes.len(),
            blocks,
            Successors::Unordered,
            &self.reservation,
        )?;
        self.store = Store::Grouped(Arc::new(forward));
        Ok(self)
    }

    pub(crate) fn is_grouped(&self) -> bool {
        matches!(self.store, Store::Grouped(_))
    }

    /// The edges in no order, with these `numbers` as their values, and perhaps `with_rows`. Loose ones
    /// have what they were collected with.
    pub(crate) fn blocks(
        &self,
        numbers: Option<&Numbers>,
        with_rows: bool,
        call: &Reservation,
    ) -> Result<Vec<Block>> {
        match &self.store {
            Store::Loose(blocks, _) => Ok(std::mem::take(&mut lock(blocks))),
            Store::Grouped(forward) => {
                let rows = forward.all_rows();
                let value =
                    numbers.map(|numbers| |edge: usize| numbers.values[rows[edge] as usize]);
                forward.to_blocks(value, with_rows, call)
            }
        }
    }

    /// Fails on a bad number in the columns that `layout` reads. Loose edges were checked as they came.
    pub(crate) fn check_numbers(
        &self,
        function: &str,
        layout: &Layout,
        call: &Reservation,
    ) -> Result<()> {
        let unchecked = layout.numbers.filter(|_| self.is_grouped());
        (unchecked.into_iter().chain(layout.row_numbers))
            .try_for_each(|column| self.columns.numbers(function, column, call).map(drop))
    }

    /// The edges as `layout` has them.
    pub(crate) fn view(
        &self,
        function: &'static str,
        layout: &Layout,
        call: &Reservation,
    ) -> Result<View> {
        let read = |column| self.columns.numbers(function, column, call);
        let (numbers, decimals) = match (&self.store, layout.numbers) {
            (Store::Loose(_, decimals), _) => (None, Arc::clone(decimals)),
            (Store::Grouped(_), None) => (None, Arc::default()),
            (Store::Grouped(_), Some(column)) => {
                let numbers = read(column)?;
                (Some(Arc::clone(&numbers)), Arc::clone(&numbers.decimals))
            }
        };
        let arrange = || {
            let blocks = self.blocks(numbers.as_deref(), layout.needs_rows(), call)?;
            let blocks = directed(function, blocks, layout.direction, call)?;
            let is_bare = layout.numbers.is_none() && !layout.needs_rows();
            let successors = match layout.order {
                Order::LeastFirst | Order::ById if is_bare => Successors::Ascending,
                _ => Successors::Unordered,
            };
            let mut adjacency = Adjacency::new(self.nodes.len(), blocks, successors, call)?;
            if layout.order != Order::Any && !is_bare {
                let more = layout.row_numbers.map(read).transpose()?;
                self.sort(&mut adjacency, layout, (&decimals, more.as_deref()), call)?;
            }
            adjacency.move_to(&self.reservation)?;
            Ok(adjacency)
        };
        let edges = match &self.store {
            Store::Grouped(forward) if *layout == Layout::default() => Arc::clone(forward),
            _ => self.arranged.get_or_try(*layout, arrange)?,
        };
        Ok(View {
            function,
            nodes: Arc::clone(&self.nodes),
            edges,
            direction: layout.direction,
            decimals,
            reservation: call.new_empty(),
        })
    }

    /// Every column that the call reads breaks ties, so that no answer depends on the order of the rows.
    fn sort(
        &self,
        adjacency: &mut Adjacency,
        layout: &Layout,
        (decimals, more): (&Decimals, Option<&Numbers>),
        call: &Reservation,
    ) -> Result<()> {
        let options = SortOptions::default().nulls_last();
        let keys = layout
            .order_by
            .map(|column| self.columns.concat(column, call))
            .transpose()?;
        let ids = layout
            .edge_id
            .map(|column| self.columns.whole(column, call))
            .transpose()?;
        let by_key = keys
            .as_ref()
            .map(|(keys, _)| make_comparator(keys, keys, options))
            .transpose()?;
        let by_id = ids
            .map(|ids| make_comparator(&ids, &ids, options))
            .transpose()?;
        let rank = |row: u32| more.map(|more| more.decimals.rank(more.values[row as usize]));
        adjacency.sort_edges(call, |a, b| {
            let by = |compare: &Option<DynComparator>| {
                (compare.as_ref()).map_or(Ordering::Equal, |compare| {
                    compare(a.row as usize, b.row as usize)
                })
            };
            let by_value = || decimals.rank(a.value).cmp(&decimals.rank(b.value));
            let repeats = || match layout.order {
                Order::ById => by(&by_id).then_with(by_value),
                _ => by_value().then_with(|| by(&by_id)),
            };
            let by_ends = by(&by_key).then(a.target.cmp(&b.target));
            by_ends
                .then_with(repeats)
                .then_with(|| rank(a.row).cmp(&rank(b.row)))
        })?;
        if !layout.keeps_rows() {
            adjacency.drop_rows();
        }
        Ok(())
    }
}

fn directed(
    function: &str,
    mut blocks: Vec<Block>,
    direction: Direction,
    call: &Reservation,
) -> Result<Vec<Block>> {
    let mut reversed = match direction {
        Direction::Forward => Vec::new(),
        Direction::Backward => std::mem::take(&mut blocks),
        Direction::Both => {
            let codes = blocks.iter().map(|block| block.nodes.len());
            check_count(function, "edges, counted both ways", codes.sum())?;
            let spool = Spool::new(call);
            (blocks.iter().map(|block| block.try_clone(&spool))).collect::<Result<_>>()?
        }
    };
    reversed.iter_mut().for_each(Block::reverse);
    blocks.append(&mut reversed);
    Ok(blocks)
}
