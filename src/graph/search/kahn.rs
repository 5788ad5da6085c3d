//! Topological order, by Kahn's algorithm ("Topological sorting of large networks", 1962).
//!
//! Each node counts the incoming edges that it waits for. The nodes that wait for none are a level, and
//! taking them out frees the next. A node that is still waiting at the end lies on a cycle, or after
//! one. It takes time linear in the edges, plus that of sorting each level.

use std::str::FromStr;
use std::sync::Arc;

use arrow_schema::ArrowError;

use super::strong_components::StrongComponents;
use super::waiting::Waiting;
use crate::error::{Result, choose, failed};
use crate::graph::build::{Adjacency, NONE, NodeSet, NodeSorter, View, ahead};
use crate::monitor::Reservation;

/// What a topological sort does about a cycle. Parses from `error`, `skip` and `group`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum OnCycle {
    /// End with an error that spells out one cycle.
    #[default]
    Error,
    /// Leave out cycles and all that follows them.
    Skip,
    /// Sort each strongly connected component as its smallest node, with its members adjacent.
    Group,
}

impl FromStr for OnCycle {
    type Err = ArrowError;

    fn from_str(text: &str) -> Result<Self> {
        let choices = [
            ("error", Self::Error),
            ("skip", Self::Skip),
            ("group", Self::Group),
        ];
        choose("on_cycle", text, &choices)
    }
}

/// One step of a topological sort.
pub(crate) struct Sorted {
    pub(crate) node: u32,
    /// 0 for a root, and otherwise one more than its highest predecessor's.
    pub(crate) level: u32,
    /// The smallest node of its strongly connected component.
    pub(crate) component: u32,
}

/// A topological sort: level by level, and ascending within a level.
pub(crate) struct Toposort<'a> {
    graph: &'a View,
    /// Present under [`OnCycle::Group`], where it is the condensed graph that is sorted.
    groups: Option<Arc<(StrongComponents, Adjacency)>>,
    waiting: Waiting,
    sorter: NodeSorter,
    /// The levels found so far, back to back, then room for the rest and one more.
    order: Vec<u32>,
    /// Positions in `order`: the next node to come out, and the current level's bounds.
    next: usize,
    level_start: usize,
    level_end: usize,
    level: u32,
    /// The next member of the component that is coming out, or [`NONE`].
    member: u32,
    fails_on_cycle: bool,
    reservation: Reservation,
}

impl View {
    /// Sorts the graph, or only `sources` and all that they reach.
    ///
    /// Under [`OnCycle::Error`], the last item is an error if a cycle kept nodes back.
    pub(crate) fn toposort(
        &self,
        sources: Option<&[u32]>,
        on_cycle: OnCycle,
    ) -> Result<Toposort<'_>> {
        let groups = match on_cycle {
            OnCycle::Group => {
                let components = StrongComponents::of(self)?;
                let condensed = components.condense(self)?;
                Some(Arc::new((components, condensed)))
            }
            _ => None,
        };
        let edges = groups.as_ref().map_or(&*self.edges, |groups| &groups.1);
        let leader = |node: u32| {
            groups
                .as_ref()
                .map_or(node, |groups| groups.0.smallest[node as usize])
        };
        let mut sort = Toposort::new(self, groups.clone(), on_cycle == OnCycle::Error)?;
        match sources {
            None => {
                sort.wait_for(edges.targets())?;
                sort.start((0..self.node_count() as u32).filter(|node| leader(*node) == *node))
            }
            Some(sources) => {
                let sources: Vec<u32> = sources.iter().copied().map(leader).collect();
                sort.wait_for_reachable(edges, &sources)?;
                sort.start(NodeSet::of(self.node_count(), sources).iter())
            }
        }
        Ok(sort)
    }

    /// Sorts as PaddlePaddle does. There must be sources, and none may have an incoming edge. A
    /// node with a predecessor that never comes out is left out.
    pub(crate) fn toposort_paddle(&self, sources: &[u32]) -> Result<Toposort<'_>> {
        if sources.is_empty() {
            return Err(failed(
                self.function,
                "with `style` 'paddle', `sources` must not be empty",
            ));
        }
        let sources = NodeSet::of(self.node_count(), sources.iter().copied());
        let mut sort = Toposort::new(self, None, false)?;
        sort.wait_for(self.edges.targets())?;
        if let Some(source) = sources.iter().find(|source| sort.waiting.waits(*source)) {
            let fault = format!(
                "with `style` 'paddle', `sources` must have no incoming edge, but {} has one",
                self.nodes.show(source)
            );
            return Err(failed(self.function, fault));
        }
        sort.start(sources.iter());
        Ok(sort)
    }
}

impl<'a> Toposort<'a> {
    fn new(
        graph: &'a View,
        groups: Option<Arc<(StrongComponents, Adjacency)>>,
        fails_on_cycle: bool,
    ) -> Result<Self> {
        let nodes = graph.node_count();
        Ok(Self {
            reservation: graph.reservation.sibling(9 * nodes + nodes / 4)?,
            graph,
            groups,
            waiting: Waiting::new(nodes),
            sorter: NodeSorter::new(nodes),
            order: vec![0; nodes + 1],
            next: 0,
            level_start: 0,
            level_end: 0,
            level: 0,
            member: NONE,
            fails_on_cycle,
        })
    }

    fn wait_for(&mut self, targets: &[u32]) -> Result<()> {
        self.waiting.add_all(targets, &self.reservation)
    }

    /// Counts only the edges that leave `sources` and what they reach.
    fn wait_for_reachable(&mut self, edges: &Adjacency, sources: &[u32]) -> Result<()> {
        let mut reached = NodeSet::new(edges.node_count());
        let (queue, mut head, mut tail) = (&mut self.order, 0, 0);
        let mut arrivals = sources;
        loop {
            for node in arrivals {
                queue[tail] = *node;
                tail += usize::from(!reached.contains(*node));
                reached.insert(*node);
            }
            if head == tail {
                return Ok(());
            }
            self.reservation.check_at(head)?;
            edges.prefetch_span(ahead(&queue[..tail], head) as u32);
            edges.prefetch_successors(queue[(head + 16).min(tail - 1)]);
            arrivals = edges.successors(queue[head]);
            self.waiting.add(arrivals);
            head += 1;
        }
    }

    /// Makes the first level of those `candidates`, which ascend, that wait for nothing.
    fn start(&mut self, candidates: impl Iterator<Item = u32>) {
        for node in candidates {
            self.order[self.level_end] = node;
            self.level_end += usize::from(!self.waiting.waits(node));
        }
    }

    /// Finds the next level, and tells whether there is one.
    fn advance(&mut self) -> Result<bool> {
        let edges = self
            .groups
            .as_ref()
            .map_or(&*self.graph.edges, |groups| &groups.1);
        let (done, rest) = self.order.split_at_mut(self.level_end);
        let len =
            self.waiting
                .release(edges, &done[self.level_start..], rest, &self.reservation)?;
        self.sorter.sort(&mut rest[..len]);
        (self.level_start, self.level_end) = (self.level_end, self.level_end + len);
        self.level += u32::from(len > 0);
        Ok(len > 0)
    }

    /// Called once a level has come out: whether another follows, or else why not all nodes came.
    #[inline(never)]
    fn refill(&mut self) -> Result<bool> {
        let advanced = self.advance();
        if matches!(advanced, Ok(true)) {
            return advanced;
        }
        self.level_start = self.level_end;
        let fails = std::mem::take(&mut self.fails_on_cycle);
        if advanced?
            || !fails
            || !(0..self.graph.node_count() as u32).any(|node| self.waiting.waits(node))
        {
            return Ok(false);
        }
        let cycle = self
            .graph
            .find_cycle(|node| self.waiting.waits(node), true)?;
        let fault = format!("`edges` has a cycle: {}", self.graph.show_cycle(&cycle));
        Err(failed(self.graph.function, fault))
    }
}

impl Iterator for Toposort<'_> {
    type Item = Result<Sorted>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let mut node = self.member;
        if node == NONE {
            if self.next == self.level_end {
                match self.refill() {
                    Ok(true) => {}
                    Ok(false) => return None,
                    Err(error) => return Some(Err(error)),
                }
            }
            node = self.order[self.next];
            self.next += 1;
        }
        if let Some(groups) = &self.groups {
            self.member = groups.0.next[node as usize];
        }
        Some(Ok(Sorted {
            node,
            level: self.level,
            component: self.order[self.next - 1],
        }))
    }
}
