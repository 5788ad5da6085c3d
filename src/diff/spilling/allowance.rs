//! The memory that the held part of `y` may take.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use arrow_schema::ArrowError;

use crate::error::Result;
use crate::monitor::{Monitor, Reservation};
use crate::parallel::lock;

/// A monitor within another. It notes a refusal of memory, which an error alone would not tell from others.
#[derive(Debug)]
pub(super) struct Allowance {
    pub(super) bytes: usize,
    threads: usize,
    used: AtomicUsize,
    is_used_up: AtomicBool,
    held: Mutex<Reservation>,
    /// Of the same monitor, to ask it without the lock.
    outer: Reservation,
}

impl Allowance {
    pub(super) fn new(outer: &Reservation, bytes: usize, threads: usize) -> Arc<Self> {
        Arc::new(Self {
            bytes,
            threads,
            used: AtomicUsize::new(0),
            is_used_up: AtomicBool::new(false),
            held: Mutex::new(outer.new_empty()),
            outer: outer.new_empty(),
        })
    }

    pub(super) fn is_used_up(&self) -> bool {
        self.is_used_up.load(Relaxed) && self.outer.check().is_ok()
    }
}

impl Monitor for Allowance {
    fn try_grow(&self, bytes: usize) -> Result<()> {
        let mut held = lock(&self.held);
        if self.used.load(Relaxed) + bytes > self.bytes || held.grow(bytes).is_err() {
            self.is_used_up.store(true, Relaxed);
            return Err(ArrowError::MemoryError(
                "the rest of `y` has to spill".to_owned(),
            ));
        }
        self.used.fetch_add(bytes, Relaxed);
        Ok(())
    }

    fn shrink(&self, bytes: usize) {
        lock(&self.held).shrink(bytes);
        self.used.fetch_sub(bytes, Relaxed);
    }

    fn check(&self) -> Result<()> {
        self.outer.check()
    }

    fn threads(&self) -> usize {
        self.threads
    }
}
