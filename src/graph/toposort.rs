//! Topological order, level by level (Kahn's algorithm).

use std::iter::FusedIterator;
use std::str::FromStr;
use std::sync::Arc;

use arrow_schema::ArrowError;

use super::adjacency::{Adjacency, FEW, ahead, count_each};
use super::components::Components;
use super::node_set::NodeSet;
use super::sort::sort_by;
use super::{Graph, NONE, NodeId};
use crate::error::{Result, choose, failed};
use crate::monitor::{CHECK_EVERY, Lease};
use crate::simd::{prefetch, with_isa};

/// Nodes whose successors are gathered into one flat run.
const RUN: usize = 512;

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
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sorted {
    /// The node.
    pub node: NodeId,
    /// 0 for a root, and otherwise one more than its highest predecessor's.
    pub level: u32,
    /// The smallest node of its strongly connected component.
    pub component: NodeId,
}

/// A lazy topological sort. See [`Graph::toposort`].
#[derive(Clone, Debug)]
pub struct Toposort<'a> {
    graph: &'a Graph,
    /// Present under [`OnCycle::Group`], where it is the condensed graph that is sorted.
    groups: Option<Arc<(Components, Adjacency)>>,
    /// For each node, the incoming edges whose source has not come out.
    waiting: Vec<u32>,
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
    scratch: Vec<u32>,
    lease: Arc<Lease>,
}

impl Graph {
    /// Sorts the graph, or only `sources` and all that they reach: level by level, and ascending
    /// within a level.
    ///
    /// Under [`OnCycle::Error`], the last item is an error if a cycle kept nodes back.
    pub fn toposort(&self, sources: Option<&[NodeId]>, on_cycle: OnCycle) -> Result<Toposort<'_>> {
        let groups = match on_cycle {
            OnCycle::Group => {
                let components = Components::of(self)?;
                let condensed = components.condense(self)?;
                Some(Arc::new((components, condensed)))
            }
            _ => None,
        };
        let edges = groups.as_ref().map_or(&self.edges, |groups| &groups.1);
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
                let sources: Vec<u32> = self.checked(sources)?.into_iter().map(leader).collect();
                sort.wait_for_reachable(edges, &sources)?;
                sort.start(self.distinct(&sources).iter())
            }
        }
        Ok(sort)
    }

    /// Sorts as PaddlePaddle does. There must be sources, and none may have an incoming edge. A
    /// node with a predecessor that never comes out is left out.
    pub fn toposort_paddle(&self, sources: &[NodeId]) -> Result<Toposort<'_>> {
        if sources.is_empty() {
            return Err(failed(
                self.function,
                "with `style` 'paddle', `sources` must not be empty",
            ));
        }
        let sources = self.distinct(&self.checked(sources)?);
        let mut sort = Toposort::new(self, None, false)?;
        sort.wait_for(self.edges.targets())?;
        if let Some(source) = sources
            .iter()
            .find(|source| sort.waiting[*source as usize] > 0)
        {
            let fault = format!(
                "with `style` 'paddle', `sources` must have no incoming edge, but {} has one",
                self.nodes.show(source)?
            );
            return Err(failed(self.function, fault));
        }
        sort.start(sources.iter());
        Ok(sort)
    }

    fn distinct(&self, nodes: &[u32]) -> NodeSet {
        let mut set = NodeSet::new(self.node_count());
        nodes.iter().for_each(|node| set.insert(*node));
        set
    }
}

impl<'a> Toposort<'a> {
    fn new(
        graph: &'a Graph,
        groups: Option<Arc<(Components, Adjacency)>>,
        fails_on_cycle: bool,
    ) -> Result<Self> {
        let nodes = graph.node_count();
        Ok(Self {
            lease: Arc::new(graph.lease.another(8 * nodes + nodes / 8)?),
            graph,
            groups,
            waiting: vec![0; nodes],
            order: vec![0; nodes + 1],
            next: 0,
            level_start: 0,
            level_end: 0,
            level: 0,
            member: NONE,
            fails_on_cycle,
            scratch: vec![0; RUN * FEW],
        })
    }

    fn wait_for(&mut self, targets: &[u32]) -> Result<()> {
        for targets in targets.chunks(CHECK_EVERY) {
            self.lease.check()?;
            count_each(&mut self.waiting, targets);
        }
        Ok(())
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
            self.lease.check_at(head)?;
            edges.prefetch_span(ahead(&queue[..tail], head) as u32);
            edges.prefetch_successors(queue[(head + 16).min(tail - 1)]);
            arrivals = edges.successors(queue[head]);
            count_each(&mut self.waiting, arrivals);
            head += 1;
        }
    }

    /// Makes the first level of those `candidates`, which ascend, that wait for nothing.
    fn start(&mut self, candidates: impl Iterator<Item = u32>) {
        for node in candidates {
            self.order[self.level_end] = node;
            self.level_end += usize::from(self.waiting[node as usize] == 0);
        }
    }

    /// Finds the next level, and tells whether there is one.
    fn advance(&mut self) -> Result<bool> {
        let edges = self
            .groups
            .as_ref()
            .map_or(&self.graph.edges, |groups| &groups.1);
        let (done, rest) = self.order.split_at_mut(self.level_end);
        let mut next = Level {
            waiting: &mut self.waiting,
            nodes: rest,
            len: 0,
        };
        for run in done[self.level_start..].chunks(RUN) {
            self.lease.check()?;
            with_isa!(_ => next.release_successors(edges, run, &mut self.scratch));
        }
        let (len, nodes) = (next.len, edges.node_count());
        let level = &mut rest[..len];
        if len > nodes / 256 + 16 {
            // A pass over a bitmap of all nodes then costs less than sorting.
            let mut set = NodeSet::new(nodes);
            level.iter().for_each(|node| set.insert(*node));
            set.iter().enumerate().for_each(|(i, node)| level[i] = node);
        } else {
            sort_by(level, &self.lease, u32::cmp)?;
        }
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
        if advanced? || !fails || self.waiting.iter().all(|edges| *edges == 0) {
            return Ok(false);
        }
        let cycle = self
            .graph
            .describe_cycle(|node| self.waiting[node as usize] > 0)?;
        let fault = format!(
            "`edges` has a cycle: {cycle}. Use on_cycle => 'group' to sort each cycle as one node, \
             on_cycle => 'skip' to leave out cycles and all that follows them, or graph_cycles to \
             list them"
        );
        Err(failed(self.graph.function, fault))
    }
}

/// The level being found.
struct Level<'a> {
    waiting: &'a mut [u32],
    nodes: &'a mut [u32],
    len: usize,
}

impl Level<'_> {
    /// Copies short successor lists into one run first: a loop over each would mispredict its end,
    /// and could not prefetch.
    #[inline(always)]
    fn release_successors(&mut self, edges: &Adjacency, run: &[u32], scratch: &mut [u32]) {
        run.iter().for_each(|node| edges.prefetch_span(*node));
        let mut gathered = 0;
        for (i, node) in run.iter().enumerate() {
            edges.prefetch_successors(run[(i + 24).min(run.len() - 1)]);
            let span = edges.span(*node);
            if span.len() > FEW {
                self.release(edges.successors(*node));
            } else {
                scratch[gathered..gathered + FEW].copy_from_slice(edges.block(span.start));
                gathered += span.len();
            }
        }
        self.release(&scratch[..gathered]);
    }

    #[inline(always)]
    fn release(&mut self, targets: &[u32]) {
        let mut len = self.len;
        for (i, target) in targets.iter().enumerate() {
            prefetch(self.waiting.as_ptr(), ahead(targets, i));
            let waiting = &mut self.waiting[*target as usize];
            *waiting -= 1;
            self.nodes[len] = *target;
            len += usize::from(*waiting == 0);
        }
        self.len = len;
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
            node: NodeId(node),
            level: self.level,
            component: NodeId(self.order[self.next - 1]),
        }))
    }
}

impl FusedIterator for Toposort<'_> {}
