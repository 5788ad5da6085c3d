//! Files for the kernels to spill to, from DataFusion's disk manager.

use std::fs::File;
use std::io::{self, Write};
use std::sync::Arc;

use datafusion::common::{Result, exec_datafusion_err};
use datafusion::execution::{DiskManager, SpillFile, SpillWriter};
use datafusion::physical_plan::metrics::SpillMetrics;

/// All writing goes through the manager, which so counts it against its limit.
pub(super) struct ManagedFile {
    file: File,
    writer: Box<dyn SpillWriter>,
    metrics: SpillMetrics,
    _managed: Arc<dyn SpillFile>,
}

impl ManagedFile {
    pub(super) fn try_new(
        disk: &Arc<DiskManager>,
        name: &str,
        metrics: SpillMetrics,
    ) -> Result<Self> {
        let cannot = |error: &dyn std::fmt::Display| {
            exec_datafusion_err!("{name} does not fit in memory, and cannot spill to disk: {error}")
        };
        let managed = disk
            .create_tmp_file(name)
            .map_err(|error| cannot(&error.message()))?;
        let path = managed
            .path()
            .ok_or_else(|| cannot(&"the session's spill files are not local"))?;
        let file = File::options()
            .read(true)
            .write(true)
            .open(path)
            .map_err(|error| cannot(&error))?;
        let writer = managed.open_writer()?;
        // With no name, it goes even if the process is killed. Where that is not allowed, the manager
        // removes it later.
        let _ = std::fs::remove_file(path);
        metrics.spill_file_count.add(1);
        Ok(Self {
            file,
            writer,
            metrics,
            _managed: managed,
        })
    }
}

impl Write for ManagedFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        (self.writer.write(bytes)).inspect(|written| self.metrics.spilled_bytes.add(*written))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

impl ragged_kernels::SpillFile for ManagedFile {
    fn as_file(&self) -> &File {
        &self.file
    }
}
