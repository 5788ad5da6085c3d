//! Memory accounting and cancellation for work that holds a whole input.

use std::fmt::Debug;
use std::fs::File;
use std::io::Write;
use std::sync::Arc;

use arrow_schema::ArrowError;

use crate::error::Result;

/// Lets a caller limit the memory of a graph or a table difference, lend it threads and disk, and
/// stop it early.
///
/// An error from either check ends the work, and reaches the caller unchanged.
pub trait Monitor: Debug + Send + Sync {
    /// Asked before `bytes` more are allocated.
    fn try_grow(&self, bytes: usize) -> std::result::Result<(), ArrowError>;

    /// Told when `bytes` are no longer held.
    fn shrink(&self, bytes: usize);

    /// Asked every few milliseconds whether the work should go on.
    fn check(&self) -> std::result::Result<(), ArrowError>;

    /// How many threads the work may run on. The default is the caller's alone.
    fn threads(&self) -> usize {
        1
    }

    /// How many more bytes could be allocated now. Further threads take only a part of those.
    fn available(&self) -> usize {
        usize::MAX
    }

    /// All the memory that there is to share, if what does not fit may spill to disk. By default nothing may.
    fn spill_limit(&self) -> Option<usize> {
        None
    }

    /// A file to spill to. It is asked for only if there is a [`Monitor::spill_limit`].
    fn spill_file(&self) -> std::result::Result<Box<dyn SpillFile>, ArrowError> {
        Err(no_disk())
    }
}

fn no_disk() -> ArrowError {
    ArrowError::MemoryError(
        "the work does not fit in memory, and its monitor gives no file".to_owned(),
    )
}

/// An empty temporary file that a [`Monitor`] gives out. It is dropped once its data is
/// no longer needed.
///
/// Writing appends to it, unbuffered, and may be refused. It is mapped into memory, so nothing else may
/// change it.
pub trait SpillFile: Write + Send {
    /// The same file, open for reading and writing.
    fn as_file(&self) -> &File;
}

/// As `tempfile::tempfile` makes one.
impl SpillFile for File {
    fn as_file(&self) -> &File {
        self
    }
}

/// Steps of a few nanoseconds each that may pass between two cancellation checks.
pub(crate) const CHECK_EVERY: usize = 1 << 16;

/// A share of a monitor's memory, given back on drop. The default one has no monitor.
#[derive(Debug, Default)]
pub(crate) struct Reservation {
    monitor: Option<Arc<dyn Monitor>>,
    bytes: usize,
}

impl Reservation {
    pub(crate) fn new(monitor: Arc<dyn Monitor>) -> Self {
        Self {
            monitor: Some(monitor),
            bytes: 0,
        }
    }

    /// A separate reservation of `bytes` from the same monitor.
    pub(crate) fn sibling(&self, bytes: usize) -> Result<Self> {
        let mut sibling = self.new_empty();
        sibling.resize(bytes)?;
        Ok(sibling)
    }

    /// A separate reservation from the same monitor, which holds nothing yet.
    pub(crate) fn new_empty(&self) -> Self {
        Self {
            monitor: self.monitor.clone(),
            bytes: 0,
        }
    }

    /// How many threads may share `tasks` if each takes `bytes`, which is at least one.
    ///
    /// The further threads get at most a quarter of the free memory. The rest is left to the work around
    /// them, which would otherwise fail only because the machine has many cores.
    pub(crate) fn affordable_threads(&self, tasks: usize, bytes: usize) -> usize {
        if tasks <= 1 {
            return 1;
        }
        let spare = self.available().saturating_sub(bytes) / 4;
        self.threads().min(tasks).min(1 + spare / bytes.max(1))
    }

    /// `bytes` for each of those threads.
    pub(crate) fn for_threads(&self, tasks: usize, bytes: usize) -> Result<Vec<Self>> {
        let further = self.affordable_threads(tasks, bytes) - 1;
        let mut shares = vec![self.sibling(bytes)?];
        shares.extend((0..further).map_while(|_| self.sibling(bytes).ok()));
        Ok(shares)
    }

    /// Charges these bytes to the monitor of `owner` from now on.
    pub(crate) fn move_to(&mut self, owner: &Self) -> Result<()> {
        let address =
            |reservation: &Self| reservation.monitor.as_ref().map(|m| Arc::as_ptr(m).addr());
        if address(self) == address(owner) {
            return Ok(());
        }
        let bytes = self.bytes;
        // Both may draw on one pool, which need not have room for the bytes twice.
        *self = owner.new_empty();
        self.resize(bytes)
    }

    pub(crate) fn resize(&mut self, bytes: usize) -> Result<()> {
        match &self.monitor {
            Some(monitor) if bytes > self.bytes => monitor.try_grow(bytes - self.bytes)?,
            Some(monitor) if bytes < self.bytes => monitor.shrink(self.bytes - bytes),
            _ => {}
        }
        self.bytes = bytes;
        Ok(())
    }

    pub(crate) fn grow(&mut self, bytes: usize) -> Result<()> {
        self.resize(self.bytes + bytes)
    }

    pub(crate) fn shrink(&mut self, bytes: usize) {
        if let Some(monitor) = &self.monitor {
            monitor.shrink(bytes);
        }
        self.bytes -= bytes;
    }

    /// Makes room in `vec`, whose capacity this reservation covers, for `additional` more items.
    #[inline]
    pub(crate) fn reserve<T>(&mut self, vec: &mut Vec<T>, additional: usize) -> Result<()> {
        let (old, needed) = (vec.capacity(), vec.len() + additional);
        if needed > old {
            let new = needed.max(2 * old);
            // Both allocations are live while the items move.
            self.grow(new * size_of::<T>())?;
            vec.reserve_exact(new - vec.len());
            self.resize(self.bytes - old * size_of::<T>())?;
        }
        Ok(())
    }

    pub(crate) fn threads(&self) -> usize {
        self.monitor.as_ref().map_or(1, |m| m.threads().max(1))
    }

    pub(crate) fn available(&self) -> usize {
        self.monitor.as_ref().map_or(usize::MAX, |m| m.available())
    }

    pub(crate) fn spill_limit(&self) -> Option<usize> {
        self.monitor.as_ref()?.spill_limit()
    }

    pub(crate) fn spill_file(&self) -> Result<Box<dyn SpillFile>> {
        self.monitor.as_ref().ok_or_else(no_disk)?.spill_file()
    }

    pub(crate) fn check(&self) -> Result<()> {
        self.monitor.as_ref().map_or(Ok(()), |m| m.check())
    }

    /// Checks for cancellation on one `step` in every [`CHECK_EVERY`].
    #[inline]
    pub(crate) fn check_at(&self, step: usize) -> Result<()> {
        if step.is_multiple_of(CHECK_EVERY) {
            self.check()?;
        }
        Ok(())
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        if let Some(monitor) = &self.monitor {
            monitor.shrink(self.bytes);
        }
    }
}
