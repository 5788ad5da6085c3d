//! A walk over the paths that repeat no node, which can pause after any step.

use std::ops::Range;

use arrow_array::ArrayRef;

use super::per_source::CHUNK;
use crate::error::Result;
use crate::graph::build::{NONE, NodeSet, View};
use crate::graph::output::{Column, PathTree, Rows};
use crate::monitor::Reservation;

/// Rows are handed over after this many steps, however few they are, so that a `LIMIT` can end the work.
const PATIENCE: usize = 1 << 20;

/// A node on the current path.
struct Frame {
    node: u32,
    /// The position of the edge by which the walk came.
    edge: u32,
    /// The next of the node's edges to try.
    next: u32,
    /// Its number in the tree of the rows that are being collected, if it is there yet.
    step: u32,
}

pub(crate) struct Walk {
    pub(crate) graph: View,
    /// The edges' ids, with which each repeated edge is a step of its own.
    ids: Option<ArrayRef>,
    /// The positions of the edges in the order in which they are tried, if that is not their own. Repeats
    /// must be adjacent unless they have ids.
    order: Option<Vec<u32>>,
    path: Vec<Frame>,
    on_path: NodeSet,
    /// How many of the first frames are in that tree.
    in_tree: usize,
    steps: usize,
    _reservation: Reservation,
}

/// The rows that a walk has found since it last paused.
pub(crate) struct Rowset {
    pub(crate) depths: Vec<u32>,
    /// `None` if the query reads no path.
    tree: Option<PathTree>,
    most: usize,
    first_step: usize,
}

impl Walk {
    pub(crate) fn try_new(
        graph: View,
        ids: Option<ArrayRef>,
        order: Option<Vec<u32>>,
        most_depth: u64,
    ) -> Result<Self> {
        let frames = graph
            .node_count()
            .min(most_depth.try_into().unwrap_or(usize::MAX))
            + 1;
        let bytes = frames * size_of::<Frame>()
            + graph.node_count() / 8
            + 4 * order.as_ref().map_or(0, Vec::len);
        Ok(Self {
            _reservation: graph.reservation.sibling(bytes)?,
            on_path: NodeSet::new(graph.node_count()),
            path: Vec::with_capacity(frames),
            in_tree: 0,
            steps: 0,
            graph,
            ids,
            order,
        })
    }

    /// The number of nodes on the path.
    pub(crate) fn len(&self) -> usize {
        self.path.len()
    }

    pub(crate) fn is_on_path(&self, node: u32) -> bool {
        self.on_path.contains(node)
    }

    /// The position of the edge that is tried `nth`.
    pub(crate) fn edge(&self, nth: usize) -> usize {
        self.order.as_ref().map_or(nth, |order| order[nth] as usize)
    }

    /// The next untried step from the end of the path: its node, and its edges, which are several if they
    /// are repeats. With none left, the walk goes back by one node.
    pub(crate) fn next_step(&mut self) -> Result<Option<(u32, Range<usize>)>> {
        self.steps += 1;
        self.graph.reservation.check_at(self.steps)?;
        let Some(frame) = self.path.last() else {
            return Ok(None);
        };
        let (first, end) = (frame.next as usize, self.graph.edges.span(frame.node).end);
        if first == end {
            self.leave();
            return Ok(None);
        }
        let target = |nth: usize| self.graph.edges.targets()[self.edge(nth)];
        let is_other = |nth: &usize| self.ids.is_some() || target(*nth) != target(first);
        let (node, end) = (
            target(first),
            (first + 1..end).find(is_other).unwrap_or(end),
        );
        self.path
            .last_mut()
            .into_iter()
            .for_each(|frame| frame.next = end as u32);
        Ok(Some((node, first..end)))
    }

    /// Goes on to `node`, by the edge that is tried `nth`, or else starts there.
    pub(crate) fn enter(&mut self, node: u32, nth: Option<usize>) {
        self.on_path.insert(node);
        self.path.push(Frame {
            node,
            edge: nth.map_or(NONE, |nth| self.edge(nth) as u32),
            next: self.graph.edges.span(node).start as u32,
            step: NONE,
        });
    }

    pub(crate) fn leave(&mut self) {
        if let Some(frame) = self.path.pop()
            // A cycle's first node is entered again as its last, and stays on the path.
            && self.path.first().is_none_or(|first| first.node != frame.node)
        {
            self.on_path.remove(frame.node);
        }
        self.in_tree = self.in_tree.min(self.path.len());
    }

    /// Starts to collect at most `limit` rows.
    pub(crate) fn start_rows(&mut self, with_paths: bool, limit: usize) -> Rowset {
        self.in_tree = 0;
        Rowset {
            depths: Vec::new(),
            tree: with_paths.then(|| PathTree::new(&self.graph.reservation)),
            most: CHUNK.min(limit),
            first_step: self.steps,
        }
    }

    /// Whether it is time to hand `rows` over.
    pub(crate) fn has_enough(&self, rows: &Rowset) -> bool {
        let found = rows.depths.len();
        found >= rows.most || found > 0 && self.steps - rows.first_step > PATIENCE
    }

    /// Makes a row of the current path.
    pub(crate) fn record(&mut self, rows: &mut Rowset) -> Result<()> {
        let depth = self.path.len() - 1;
        rows.depths.push(depth as u32);
        let Some(tree) = &mut rows.tree else {
            return Ok(());
        };
        let mut step = self
            .in_tree
            .checked_sub(1)
            .map_or(NONE, |last| self.path[last].step);
        for frame in &mut self.path[self.in_tree..] {
            let row = self.graph.edges.all_rows().get(frame.edge as usize);
            step = tree.step(step, frame.node, row.copied().unwrap_or(NONE))?;
            frame.step = step;
        }
        self.in_tree = self.path.len();
        tree.end(step, depth as u32);
        Ok(())
    }

    /// The result's rows, if there are any. `arrange` is given their depths and their `path`, and
    /// returns all columns but for `edges`.
    pub(crate) fn finish_rows(
        &self,
        rows: Rowset,
        closed: bool,
        arrange: impl FnOnce(Column, Column) -> Vec<Column>,
    ) -> Option<Rows> {
        let (len, tree) = (
            rows.depths.len(),
            rows.tree
                .unwrap_or_else(|| PathTree::new(&self.graph.reservation)),
        );
        let (lists, reservation) = tree.into_lists(self.ids.as_ref(), closed);
        let mut lists = lists.into_iter().map(Column::Paths);
        let mut columns = arrange(Column::Counts(rows.depths), lists.next()?);
        columns.extend(lists);
        (len > 0).then(|| Rows::new(&self.graph.nodes, len, columns, reservation))
    }
}
