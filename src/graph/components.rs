//! `graph_components`: which nodes belong together.
//!
//! Weak components come from union-find (Galler and Fischer, 1964; on many threads, Anderson and Woll,
//! 1991), in time all but linear in the edges. Strong ones come from `search/strong_components.rs`.
//!
//! Each node points at a smaller node of its component, or at
//! itself if it knows of none. An edge joins two trees by pointing the larger root at the smaller,
//! so each tree's root is its smallest node whatever the order of the edges. The pointers are
//! atomic, which lets all threads work on one forest.

use std::str::FromStr;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use arrow_schema::ArrowError;

use super::build::NodeSet;
use super::call::{Algorithm, ColumnType, Input, Signature};
use super::output::{Column, RowStream, Rows};
use super::search::StrongComponents;
use crate::error::{Result, choose};
use crate::parallel::for_each_with;
use crate::simd::prefetch;

/// Edges between the prefetch of their ends and their use.
const LOOKAHEAD: usize = 16;

/// What joins nodes into a component. Parses from `weak` and `strong`, in any letter case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ComponentKind {
    /// A path, whichever way its edges point.
    #[default]
    Weak,
    /// A path from each to the other.
    Strong,
}

impl FromStr for ComponentKind {
    type Err = ArrowError;

    fn from_str(text: &str) -> Result<Self> {
        choose(
            "kind",
            text,
            &[("weak", Self::Weak), ("strong", Self::Strong)],
        )
    }
}

impl Algorithm for ComponentKind {
    fn signature(&self) -> Signature<'_> {
        Signature {
            name: "graph_components",
            columns: vec![("node", ColumnType::Node), ("component", ColumnType::Node)],
            ordering: &["node"],
            summarizes: *self == Self::Weak,
            ..Signature::default()
        }
    }

    fn run(&self, input: Input) -> Result<Vec<RowStream>> {
        let nodes = input.nodes();
        let reservation = input.reservation.sibling(4 * nodes.len())?;
        let smallest = match self {
            Self::Weak => weak_components(&input)?,
            Self::Strong => StrongComponents::of(&input.graph()?)?.smallest,
        };
        let columns = vec![Column::EveryNode, Column::Nodes(smallest)];
        Ok(Rows::new(nodes, nodes.len(), columns, reservation).into_streams())
    }
}

fn weak_components(input: &Input) -> Result<Vec<u32>> {
    let (blocks, nodes) = (input.blocks()?, input.nodes().len());
    let parents = Vec::from_iter((0..nodes as u32).map(AtomicU32::new));
    // Most large graphs have one component that holds most edges, and so likely this one's start. Each
    // thread notes who it finds in there: bits stay in the cache far longer than parents do.
    let member = blocks.first().map_or(0, |block| block.nodes[0]);
    let state = (nodes / 8, || (NodeSet::new(nodes), Vec::new()));
    for_each_with(
        &input.reservation,
        blocks.iter(),
        state,
        |(giant, open), block| {
            let (edges, giant_root) = (
                not_within(giant, block.edges(), open),
                root(&parents, member),
            );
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
                if union(&parents, *from, *to) == giant_root {
                    giant.insert(*from);
                    giant.insert(*to);
                }
            }
            Ok(())
        },
    )?;
    let mut smallest = Vec::from_iter(parents.into_iter().map(AtomicU32::into_inner));
    // A parent is smaller than its child, so it has its final value by the child's turn.
    for node in 0..smallest.len() {
        smallest[node] = smallest[smallest[node] as usize];
    }
    Ok(smallest)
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

/// Returns the root of the joined tree.
#[inline(always)]
fn union(parents: &[AtomicU32], mut a: u32, mut b: u32) -> u32 {
    loop {
        (a, b) = (root(parents, a), root(parents, b));
        let (smaller, larger) = (a.min(b), a.max(b));
        // The exchange fails if another thread has given that root a parent meanwhile.
        if a == b
            || parents[larger as usize]
                .compare_exchange(larger, smaller, Relaxed, Relaxed)
                .is_ok()
        {
            return smaller;
        }
    }
}

/// Halves the path on its way. That needs no exchange: any ancestor will do as a parent.
#[inline(always)]
fn root(parents: &[AtomicU32], mut node: u32) -> u32 {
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
