//! The counts of Kahn's algorithm: for each node, the incoming edges that it still waits for.

use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU32};

use crate::error::Result;
use crate::graph::build::{Adjacency, FEW, RUN, ahead};
use crate::monitor::{CHECK_EVERY, Reservation};
use crate::parallel::{for_each, for_each_with, lock};
use crate::simd::{prefetch, with_isa};

/// The nodes of a level from which sharing it pays for waking threads.
const WIDE: usize = 8 * RUN;

/// Room for [`Adjacency::flat_successors`].
type Scratch = Box<[u32; RUN * FEW]>;

/// A byte of counts that stands for a count which does not fit one.
const MANY: u8 = u8::MAX;

/// The counts are atomic so that threads can share a wide level. One thread alone just loads and stores.
/// Sharing gains little while the counts fit one core's cache, since their lines then travel between cores.
#[derive(Debug)]
pub(crate) struct Waiting {
    /// Every edge reaches into these at random, so they are as small as can be.
    few: Vec<AtomicU8>,
    /// The counts of the nodes that have [`MANY`].
    many: Vec<AtomicU32>,
    scratch: Scratch,
}

impl Waiting {
    pub(crate) fn new(nodes: usize) -> Self {
        Self {
            few: (0..nodes).map(|_| AtomicU8::new(0)).collect(),
            many: (0..nodes).map(|_| AtomicU32::new(0)).collect(),
            scratch: Box::new([0; _]),
        }
    }

    #[inline(always)]
    pub(crate) fn waits(&self, node: u32) -> bool {
        match self.few[node as usize].load(Relaxed) {
            MANY => self.many[node as usize].load(Relaxed) > 0,
            count => count > 0,
        }
    }

    /// Counts an edge into each of `targets`.
    #[inline]
    pub(crate) fn add(&mut self, targets: &[u32]) {
        for target in targets {
            let (few, many) = (
                self.few[*target as usize].get_mut(),
                self.many[*target as usize].get_mut(),
            );
            *few = few.saturating_add(1);
            if *few == MANY {
                *many = (*many + 1).max(MANY.into());
            }
        }
    }

    /// The same on all threads. Each counts in bytes of its own, which stay in its cache far longer, and
    /// passes on every 256 that a node collects.
    pub(crate) fn add_all(&mut self, targets: &[u32], reservation: &Reservation) -> Result<()> {
        let nodes = self.few.len();
        let bytes = (nodes, || vec![0_u8; nodes]);
        let parts = for_each_with(
            reservation,
            targets.chunks(CHECK_EVERY),
            bytes,
            |own, targets| {
                for (i, target) in targets.iter().enumerate() {
                    prefetch(own.as_ptr(), ahead(targets, i));
                    let count = &mut own[*target as usize];
                    *count = count.wrapping_add(1);
                    if *count == 0 {
                        self.many[*target as usize].fetch_add(256, Relaxed);
                    }
                }
                Ok(())
            },
        )?;
        let counts = self
            .few
            .chunks_mut(CHECK_EVERY)
            .zip(self.many.chunks_mut(CHECK_EVERY));
        for_each(reservation, counts.enumerate(), |(chunk, (few, many))| {
            for (own, _) in &parts {
                let sums = many.iter_mut().zip(&own[chunk * CHECK_EVERY..]);
                sums.for_each(|(count, part)| *count.get_mut() += u32::from(*part));
            }
            for (few, count) in few.iter_mut().zip(many) {
                *few.get_mut() = u8::try_from(*count.get_mut()).unwrap_or(MANY);
            }
            Ok(())
        })
    }

    /// Takes away the edges that leave `level`. Writes the nodes that then wait for nothing to `freed`,
    /// which has room for one more, in any order. Returns their number.
    pub(crate) fn release(
        &mut self,
        edges: &Adjacency,
        level: &[u32],
        freed: &mut [u32],
        reservation: &Reservation,
    ) -> Result<usize> {
        if level.len() >= WIDE && reservation.threads() > 1 {
            return self.release_shared(edges, level, freed, reservation);
        }
        let mut len = 0;
        for run in level.chunks(RUN) {
            reservation.check()?;
            with_isa!(_ => edges.flat_successors(run, &mut self.scratch, #[inline(always)] |targets| {
                len += count_down::<false>((&self.few, &self.many), targets, &mut freed[len..]);
            }));
        }
        Ok(len)
    }

    fn release_shared(
        &self,
        edges: &Adjacency,
        level: &[u32],
        freed: &mut [u32],
        reservation: &Reservation,
    ) -> Result<usize> {
        let result = Mutex::new((freed, 0));
        let scratch = (0, || -> [Scratch; 2] {
            [Box::new([0; _]), Box::new([0; _])]
        });
        for_each_with(
            reservation,
            level.chunks(RUN),
            scratch,
            |[gathered, own], run| {
                with_isa!(_ => edges.flat_successors(run, gathered, #[inline(always)] |targets| {
                    for targets in targets.chunks(own.len() - 1) {
                        let count = count_down::<true>((&self.few, &self.many), targets, &mut own[..]);
                        let (freed, len) = &mut *lock(&result);
                        freed[*len..][..count].copy_from_slice(&own[..count]);
                        *len += count;
                    }
                }));
                Ok(())
            },
        )?;
        Ok(lock(&result).1)
    }
}

/// Every target is written to `freed`, and only one that is free moves on, so there is no branch.
#[inline(always)]
fn count_down<const SHARED: bool>(
    (few, many): (&[AtomicU8], &[AtomicU32]),
    targets: &[u32],
    freed: &mut [u32],
) -> usize {
    let mut len = 0;
    for (i, target) in targets.iter().enumerate() {
        prefetch(few.as_ptr(), ahead(targets, i));
        let count = &few[*target as usize];
        let is_last = match count.load(Relaxed) {
            MANY => many[*target as usize].fetch_sub(1, Relaxed) == 1,
            _ if SHARED => count.fetch_sub(1, Relaxed) == 1,
            before => {
                count.store(before - 1, Relaxed);
                before == 1
            }
        };
        freed[len] = *target;
        len += usize::from(is_last);
    }
    len
}
