//! Weak components by union-find (Galler and Fischer, 1964; on many threads, Anderson and Woll, 1991).
//!
//! Each node points at a smaller node of its component, or at itself if it knows of none. An edge joins two
//! trees by pointing the larger root at the smaller, so each tree's root is its smallest node whatever the order
//! of the edges. The pointers are atomic, which lets all threads work on one forest.
//!
//! Most large graphs have one *giant* component that holds most edges. An edge between two of its known members
//! can be skipped, and a bit for each node stays in the cache far longer than the pointers do.

use std::hint::select_unpredictable;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use crate::error::Result;
use crate::graph::build::{Adjacency, Block, NodeSet, View};
use crate::monitor::Reservation;
use crate::parallel::{for_each, for_each_with};
use crate::simd::{prefetch, set_bits, with_isa};

/// Edges between the prefetch of their ends and their use.
const LOOKAHEAD: usize = 16;

/// Nodes that a thread takes at a time, and edges that it joins at a time.
const RUN: usize = 1 << 13;

/// The successors of each node among which it looks for a first parent.
const FIRST_EDGES: usize = 4;

pub(crate) struct Forest {
    parents: Vec<AtomicU32>,
}

impl Forest {
    fn new(nodes: usize) -> Self {
        Self {
            parents: (0..nodes as u32).map(AtomicU32::new).collect(),
        }
    }

    /// Each thread notes the nodes that it finds in the component of the first edge, which is likely the giant.
    pub(crate) fn of_blocks(
        nodes: usize,
        blocks: &[Block],
        reservation: &Reservation,
    ) -> Result<Self> {
        let (forest, member) = (
            Self::new(nodes),
            blocks.first().map_or(0, |block| block.nodes[0]),
        );
        let state = (nodes / 8, || (NodeSet::new(nodes), Vec::new()));
        for_each_with(reservation, blocks.iter(), state, |(giant, open), block| {
            let (edges, giant_root) = (not_within(giant, block.edges(), open), forest.root(member));
            forest.join_all(edges, |ends, root| {
                if root == giant_root {
                    giant.extend(ends);
                }
            });
            Ok(())
        })?;
        Ok(forest)
    }

    /// Two edges of each node find the giant, as in Afforest (Sutton, Ben-Nun and Barak, 2018).
    pub(crate) fn of_graph(graph: &View) -> Result<Self> {
        let (edges, nodes, reservation) = (&*graph.edges, graph.node_count(), &graph.reservation);
        let forest = Self::hooked(edges, reservation)?;
        let runs = || {
            (0..nodes)
                .step_by(RUN)
                .map(|start| start as u32..nodes.min(start + RUN) as u32)
        };
        let parent = |node: u32| forest.parents[node as usize].load(Relaxed);
        let scratch = (0, || vec![[0; 2]; RUN + 1]);
        for_each_with(reservation, runs(), scratch, |last, run| {
            let mut len = 0;
            for node in run {
                let span = edges.span(node);
                let target = edges.block(span.end.saturating_sub(1))[0];
                last[len] = [parent(node), parent(target)];
                len += usize::from(!span.is_empty() & (last[len][0] != last[len][1]));
            }
            forest.join_all(&last[..len], |_, _| ());
            Ok(())
        })?;
        let _bits = reservation.sibling(nodes / 8)?;
        let giant = forest.giant(edges, reservation)?;
        for_each_with(reservation, runs(), (0, Vec::new), |open, run| {
            let mut add = |edge| {
                open.push(edge);
                if open.len() == RUN {
                    forest.join_all(open, |_, _| ());
                    open.clear();
                }
            };
            // The edges that end outside the giant, and then those that start there.
            let (span, mut from) = (
                edges.span(run.start).start..edges.span(run.end - 1).end,
                run.start,
            );
            for (start, targets) in span
                .clone()
                .step_by(64)
                .zip(edges.targets()[span].chunks(64))
            {
                for i in set_bits(with_isa!(_ => outside(&giant, targets))) {
                    while edges.span(from).end <= start + i {
                        from += 1;
                    }
                    add([from, targets[i]]);
                }
            }
            for from in run.filter(|node| !giant.contains(*node)) {
                (edges.successors(from).iter()).for_each(|to| add([from, *to]));
            }
            forest.join_all(open, |_, _| ());
            open.clear();
            Ok(())
        })?;
        Ok(forest)
    }

    /// The forest in which each node hangs under the least of its first successors, if that is smaller. A node
    /// writes only its own pointer, so this takes no exchange, and no branch either.
    fn hooked(edges: &Adjacency, reservation: &Reservation) -> Result<Self> {
        let mut parents = vec![0; edges.node_count()];
        for_each(
            reservation,
            parents.chunks_mut(RUN).enumerate(),
            |(i, parents)| {
                for (node, parent) in ((i * RUN) as u32..).zip(parents) {
                    let span = edges.span(node);
                    let first = edges.block(span.start)[..FIRST_EDGES].iter().enumerate();
                    *parent = first.fold(node, |least, (i, target)| {
                        least.min(select_unpredictable(i < span.len(), *target, node))
                    });
                }
                Ok(())
            },
        )?;
        let forest = Self {
            parents: parents.into_iter().map(AtomicU32::new).collect(),
        };
        // A parent is smaller than its child, so most point at their root by the child's turn.
        for_each(reservation, forest.parents.chunks(RUN), |parents| {
            for parent in parents {
                let grandparent = &forest.parents[parent.load(Relaxed) as usize];
                parent.store(grandparent.load(Relaxed), Relaxed);
            }
            Ok(())
        })?;
        Ok(forest)
    }

    /// For each node, the smallest of its component.
    pub(crate) fn into_roots(self) -> Vec<u32> {
        let mut roots = Vec::from_iter(self.parents.into_iter().map(AtomicU32::into_inner));
        // A parent is smaller than its child, so it has its final value by the child's turn.
        for node in 0..roots.len() {
            roots[node] = roots[roots[node] as usize];
        }
        roots
    }

    /// The tree in which most of a sample of the `edges` end.
    fn giant(&self, edges: &Adjacency, reservation: &Reservation) -> Result<NodeSet> {
        let sample = edges
            .targets()
            .iter()
            .step_by(edges.targets().len() / 256 + 1);
        let mut roots = Vec::from_iter(sample.map(|node| self.root(*node)));
        roots.sort_unstable();
        let commonest = roots.chunk_by(u32::eq).max_by_key(|same| same.len());
        let (root, mut giant) = (
            commonest.map_or(0, |same| same[0]),
            NodeSet::new(self.parents.len()),
        );
        let runs = giant.0.chunks_mut(RUN / 64).zip(self.parents.chunks(RUN));
        for_each(reservation, runs, |(words, parents)| {
            for (word, parents) in words.iter_mut().zip(parents.chunks(64)) {
                for (i, parent) in parents.iter().enumerate() {
                    let own = self.root(parent.load(Relaxed));
                    parent.store(own, Relaxed);
                    *word |= u64::from(own == root) << i;
                }
            }
            Ok(())
        })?;
        Ok(giant)
    }

    /// Shows `joined` each edge with the root that it then has.
    #[inline(always)]
    fn join_all(&self, edges: &[[u32; 2]], mut joined: impl FnMut([u32; 2], u32)) {
        let parents = &self.parents[..];
        for (i, [from, to]) in edges.iter().enumerate() {
            for end in edges.get(i + LOOKAHEAD).into_iter().flatten() {
                prefetch(parents.as_ptr(), *end as usize);
            }
            // Those ends' parents are loaded by now, and tell where to look next.
            for end in edges.get(i + LOOKAHEAD / 2).into_iter().flatten() {
                prefetch(
                    parents.as_ptr(),
                    parents[*end as usize].load(Relaxed) as usize,
                );
            }
            joined([*from, *to], self.join(*from, *to));
        }
    }

    /// Returns the root of the joined tree.
    #[inline(always)]
    fn join(&self, mut a: u32, mut b: u32) -> u32 {
        loop {
            (a, b) = (self.root(a), self.root(b));
            let (smaller, larger) = (a.min(b), a.max(b));
            // The exchange fails if another thread has given that root a parent meanwhile.
            let parent = &self.parents[larger as usize];
            if a == b
                || parent
                    .compare_exchange(larger, smaller, Relaxed, Relaxed)
                    .is_ok()
            {
                return smaller;
            }
        }
    }

    /// Halves the path on its way. That needs no exchange: any ancestor will do as a parent.
    #[inline(always)]
    fn root(&self, mut node: u32) -> u32 {
        let parents = &self.parents[..];
        loop {
            let parent = parents[node as usize].load(Relaxed);
            let grandparent = parents[parent as usize].load(Relaxed);
            if parent == grandparent {
                return parent;
            }
            parents[node as usize].store(grandparent, Relaxed);
            node = grandparent;
        }
    }
}

/// Bit `i` is set if `nodes[i]`, of at most 64, is not in `set`.
#[inline(always)]
fn outside(set: &NodeSet, nodes: &[u32]) -> u64 {
    let bits = nodes.iter().enumerate();
    bits.fold(0, |word, (i, node)| {
        word | u64::from(!set.contains(*node)) << i
    })
}

/// The `edges` that have an end outside `nodes`, as copies in `open`.
fn not_within<'a>(
    nodes: &NodeSet,
    edges: &[[u32; 2]],
    open: &'a mut Vec<[u32; 2]>,
) -> &'a [[u32; 2]] {
    open.resize(edges.len(), [0; 2]);
    let (open, mut len) = (&mut open[..], 0);
    for edge in edges {
        open[len] = *edge;
        len += usize::from(!(nodes.contains(edge[0]) & nodes.contains(edge[1])));
    }
    &open[..len]
}
