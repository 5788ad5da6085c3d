//! Paths as the ends of a tree, so that they share their beginnings and are written out only when read.

use std::sync::Arc;

use arrow_array::{ArrayRef, UInt32Array};
use arrow_buffer::{BooleanBuffer, NullBuffer};
use arrow_schema::DataType;

use crate::error::Result;
use crate::graph::build::{NONE, Nodes};
use crate::layout::{Lists, build_list, take_or_null};
use crate::monitor::Reservation;

/// A column of lists.
#[derive(Debug)]
pub(crate) struct Paths {
    /// Each row's last step, or [`NONE`] for NULL.
    pub(crate) ends: Vec<u32>,
    /// The length of each row's list.
    pub(crate) lens: Vec<u32>,
    /// For each step, the one before it.
    pub(crate) parents: Arc<Vec<u32>>,
    pub(crate) steps: Steps,
}

/// What a list holds for each step.
#[derive(Debug)]
pub(crate) enum Steps {
    /// The node whose id is the step's own number.
    EveryNode,
    Nodes(Vec<u32>),
    /// The value in this row of that column.
    Edges(Vec<u32>, ArrayRef),
}

impl Paths {
    pub(super) fn to_array(
        &self,
        rows: &[usize],
        nodes: &Nodes,
        data_type: &DataType,
    ) -> Result<ArrayRef> {
        let total = rows.iter().map(|row| self.lens[*row] as usize).sum();
        Lists::check_elements(total, self.parents.len() + rows.len())?;
        let (mut steps, mut offsets) = (vec![0; total], Vec::with_capacity(rows.len()));
        for row in rows {
            let (start, mut step) = (offsets.last().copied().unwrap_or(0), self.ends[*row]);
            let end = start + self.lens[*row] as usize;
            for place in steps[start..end].iter_mut().rev() {
                (*place, step) = (step, self.parents[step as usize]);
            }
            offsets.push(end);
        }
        if let Steps::Nodes(items) | Steps::Edges(items, _) = &self.steps {
            steps
                .iter_mut()
                .for_each(|step| *step = items[*step as usize]);
        }
        let elements = match &self.steps {
            Steps::Edges(_, ids) => take_or_null(ids, &UInt32Array::from(steps))?,
            _ => nodes.values(steps)?,
        };
        let present = BooleanBuffer::collect_bool(rows.len(), |i| self.ends[rows[i]] != NONE);
        let nulls = Some(NullBuffer::new(present)).filter(|nulls| nulls.null_count() > 0);
        build_list("graph", data_type, offsets.into_iter(), elements, nulls)
    }
}

/// The paths of some rows, as a search finds them.
pub(crate) struct PathTree {
    parents: Vec<u32>,
    nodes: Vec<u32>,
    /// The row of the edge by which each step was taken.
    edges: Vec<u32>,
    /// For each row of the result, its last step and its number of edges.
    ends: Vec<[u32; 2]>,
    pub(crate) reservation: Reservation,
}

impl PathTree {
    pub(crate) fn new(reservation: &Reservation) -> Self {
        Self {
            parents: Vec::new(),
            nodes: Vec::new(),
            edges: Vec::new(),
            ends: Vec::new(),
            reservation: reservation.new_empty(),
        }
    }

    pub(crate) fn step_count(&self) -> usize {
        self.parents.len()
    }

    /// Adds a step after `parent`, or with [`NONE`] a first one, and returns its number.
    pub(crate) fn step(&mut self, parent: u32, node: u32, edge: u32) -> Result<u32> {
        for (items, item) in [
            (&mut self.parents, parent),
            (&mut self.nodes, node),
            (&mut self.edges, edge),
        ] {
            self.reservation.reserve(items, 1)?;
            items.push(item);
        }
        Ok(self.parents.len() as u32 - 1)
    }

    /// Adds a row, whose path has `depth` edges and ends in `step`. With [`NONE`], it is NULL.
    pub(crate) fn end(&mut self, step: u32, depth: u32) {
        self.ends.push([step, depth]);
    }

    /// Each row's nodes and, if there are `ids`, its edges. A `closed` path does not list its last node,
    /// which is its first again.
    pub(crate) fn into_lists(
        self,
        ids: Option<&ArrayRef>,
        closed: bool,
    ) -> (Vec<Paths>, Reservation) {
        let parents = Arc::new(self.parents);
        let list = |steps, end: &dyn Fn([u32; 2]) -> (u32, u32)| {
            let ends = self
                .ends
                .iter()
                .map(|row| if row[0] == NONE { (NONE, 0) } else { end(*row) });
            let ((ends, lens), parents) = (ends.unzip(), Arc::clone(&parents));
            Paths {
                ends,
                lens,
                parents,
                steps,
            }
        };
        let nodes = list(Steps::Nodes(self.nodes), &|[step, depth]| match closed {
            true => (parents[step as usize], depth),
            false => (step, depth + 1),
        });
        let edges =
            ids.map(|ids| list(Steps::Edges(self.edges, Arc::clone(ids)), &|row| row.into()));
        (
            Vec::from_iter([nodes].into_iter().chain(edges)),
            self.reservation,
        )
    }
}
