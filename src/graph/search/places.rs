//! Where a search keeps what it knows of each node that it has met.

use foldhash::HashMap;

use crate::error::Result;
use crate::graph::build::{NONE, NodeSet};
use crate::monitor::Reservation;

/// Nodes are found through a hash map until one in so many of all has been met, and then through an
/// array. So a short route in a large graph never pays for an array of that size.
const NODES_A_PLACE: usize = 16;

/// A map from nodes to positions in a search's own list of them.
#[derive(Default)]
pub(super) struct Places {
    /// One of the two is empty.
    sparse: HashMap<u32, u32>,
    dense: Vec<u32>,
    /// The nodes whose item of `dense` counts. Most have none, and these bits tell so from the cache.
    present: NodeSet,
    /// The nodes that all searches so far have met.
    met: usize,
}

impl Places {
    /// Makes room for `more` of a graph's `nodes`.
    #[inline]
    pub(super) fn make_room(
        &mut self,
        more: usize,
        nodes: usize,
        reservation: &mut Reservation,
    ) -> Result<()> {
        if self.dense.is_empty() && self.met + more > nodes / NODES_A_PLACE {
            reservation.grow(4 * nodes + nodes / 8)?;
            (self.dense, self.present) = (vec![0; nodes], NodeSet::new(nodes));
            for (node, place) in std::mem::take(&mut self.sparse) {
                self.insert(node, place as usize);
            }
        }
        Ok(())
    }

    /// Past the end of any list, if `node` has none.
    #[inline(always)]
    pub(super) fn get(&self, node: u32) -> usize {
        let place = match self.dense.get(node as usize) {
            Some(place) => self.present.contains(node).then_some(place),
            None => self.sparse.get(&node),
        };
        place.copied().unwrap_or(NONE) as usize
    }

    #[inline(always)]
    pub(super) fn insert(&mut self, node: u32, place: usize) {
        match self.dense.get_mut(node as usize) {
            Some(slot) => {
                *slot = place as u32;
                self.present.insert(node);
            }
            None => drop(self.sparse.insert(node, place as u32)),
        }
        self.met += 1;
    }

    /// Forgets `nodes`, which are all that it has.
    pub(super) fn clear(&mut self, nodes: impl Iterator<Item = u32>) {
        if !self.dense.is_empty() {
            nodes.for_each(|node| self.present.remove(node));
        }
        self.sparse.clear();
    }
}
