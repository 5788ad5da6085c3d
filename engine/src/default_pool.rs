//! The memory pool of a session that was given no limit.

use std::fmt::{self, Display, Formatter};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use datafusion::common::{Result, human_readable_size, resources_err};
use datafusion::execution::memory_pool::{MemoryLimit, MemoryPool, MemoryReservation};
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

/// Four fifths of the memory that the process may use, a container's limit included.
static LIMIT: LazyLock<Option<usize>> = LazyLock::new(|| {
    let mut system = System::new();
    system.refresh_memory();
    let total = system
        .cgroup_limits()
        .map_or(system.total_memory(), |limits| limits.total_memory);
    usize::try_from(total / 5 * 4)
        .ok()
        .filter(|limit| *limit > 0)
});

/// Refuses memory before the system would end the process for taking it.
///
/// DataFusion charges each slice of an array for the whole array, and so can claim a thousand times what it
/// holds. Nobody asked for this limit, so a query is refused only if the process is really that large.
#[derive(Debug)]
pub(crate) struct DefaultPool {
    limit: usize,
    reserved: AtomicUsize,
}

impl DefaultPool {
    /// `None` if the system does not tell its memory.
    pub(crate) fn new() -> Option<Self> {
        Some(Self {
            limit: (*LIMIT)?,
            reserved: AtomicUsize::new(0),
        })
    }
}

fn resident_bytes() -> Option<usize> {
    let (mut system, process) = (System::new(), sysinfo::get_current_pid().ok()?);
    let memory = ProcessRefreshKind::nothing().with_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[process]), false, memory);
    system.process(process)?.memory().try_into().ok()
}

impl MemoryPool for DefaultPool {
    fn name(&self) -> &str {
        "default"
    }

    fn grow(&self, _: &MemoryReservation, bytes: usize) {
        self.reserved.fetch_add(bytes, Relaxed);
    }

    fn shrink(&self, _: &MemoryReservation, bytes: usize) {
        self.reserved.fetch_sub(bytes, Relaxed);
    }

    fn try_grow(&self, reservation: &MemoryReservation, bytes: usize) -> Result<()> {
        let fits = |held: usize| held.saturating_add(bytes) <= self.limit;
        if fits(self.reserved()) || resident_bytes().is_some_and(fits) {
            self.grow(reservation, bytes);
            return Ok(());
        }
        resources_err!(
            "{} needs {} more, which would pass the default limit of {}: four fifths of the memory that the process may use",
            reservation.consumer().name(),
            human_readable_size(bytes),
            human_readable_size(self.limit)
        )
    }

    fn reserved(&self) -> usize {
        self.reserved.load(Relaxed)
    }

    fn memory_limit(&self) -> MemoryLimit {
        MemoryLimit::Finite(self.limit)
    }
}

impl Display for DefaultPool {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "default(limit: {})", human_readable_size(self.limit))
    }
}
