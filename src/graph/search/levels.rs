//! Passes over a graph in topological order, on all threads.

use std::borrow::Cow;
use std::ops::Range;

use super::kahn::OnCycle;
use crate::error::Result;
use crate::graph::build::{Direction, View};
use crate::monitor::Reservation;
use crate::parallel::for_each;

/// Nodes that one thread takes at a time. A level needs a few such runs to be worth sharing.
const RUN: usize = 1024;

/// A topological order. No edge joins two nodes of one level, so threads can share a wide one.
pub(crate) struct Levels {
    pub(crate) order: Vec<u32>,
    /// Where the wide levels lie in `order`.
    wide: Vec<Range<usize>>,
}

impl Levels {
    pub(crate) fn of(graph: &View) -> Result<Self> {
        let (mut order, mut wide) = (Vec::with_capacity(graph.node_count()), Vec::new());
        let (mut level, mut start) = (0, 0);
        let mut close =
            |level: Range<usize>| wide.extend((level.len() >= 4 * RUN).then_some(level));
        for step in graph.toposort(None, OnCycle::Error)? {
            let step = step?;
            if step.level != level {
                close(start..order.len());
                (level, start) = (step.level, order.len());
            }
            order.push(step.node);
        }
        close(start..order.len());
        Ok(Self { order, wide })
    }

    /// Passes all nodes to `work` in runs, each node after its predecessors or, backward, after its successors.
    pub(crate) fn visit(
        &self,
        direction: Direction,
        reservation: &Reservation,
        work: impl Fn(&[u32]) + Sync,
    ) -> Result<()> {
        let (mut order, mut wide) = (Cow::from(&self.order), self.wide.clone());
        if direction == Direction::Backward {
            order.to_mut().reverse();
            wide = wide
                .iter()
                .rev()
                .map(|level| order.len() - level.end..order.len() - level.start)
                .collect();
        }
        let (mut done, end) = (0, order.len()..order.len());
        for level in wide.into_iter().chain([end]) {
            for run in order[done..level.start].chunks(RUN) {
                reservation.check()?;
                work(run);
            }
            done = level.end;
            for_each(reservation, order[level].chunks(RUN), |run| {
                work(run);
                Ok(())
            })?;
        }
        Ok(())
    }
}
