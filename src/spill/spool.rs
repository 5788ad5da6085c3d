//! A temporary file whose parts are written once and then mapped.

use std::panic::RefUnwindSafe;
use std::ptr::NonNull;
use std::sync::{Arc, Mutex};

use arrow_buffer::Buffer;
use arrow_schema::ArrowError;
use memmap2::{MmapOptions, MmapRaw};

use crate::error::Result;
use crate::monitor::{Reservation, SpillFile};
use crate::parallel::lock;

/// Many parts share one mapping of this size, since a process may have only so many.
const WINDOW: usize = 64 << 20;

/// Every part starts on a cache line, which suits any type.
const ALIGNMENT: usize = 64;

static ZEROS: [u8; 1 << 18] = [0; _];

/// Its file is made on first use, and lasts as long as any part does.
pub(crate) struct Spool {
    state: Mutex<State>,
    pub(crate) reservation: Reservation,
}

#[derive(Default)]
struct State {
    file: Option<Arc<Mutex<Box<dyn SpillFile>>>>,
    len: u64,
    /// The last one, and where in the file it starts.
    window: Option<(Arc<Window>, u64)>,
}

struct Window {
    map: MmapRaw,
    _file: Arc<Mutex<Box<dyn SpillFile>>>,
}

/// Bytes of the file that no other part has.
pub(crate) struct Part {
    pub(super) bytes: NonNull<[u8]>,
    _window: Arc<Window>,
}

// SAFETY: a part owns its bytes, as a `Box<[u8]>` does.
unsafe impl Send for Part {}
// SAFETY: as above.
unsafe impl Sync for Part {}
impl RefUnwindSafe for Part {}

impl Spool {
    pub(crate) fn new(reservation: &Reservation) -> Self {
        Self {
            state: Mutex::default(),
            reservation: reservation.new_empty(),
        }
    }

    /// A part that starts with `bytes`, and has zeros up to `len`.
    ///
    /// The zeros are really written. A hole would have no room on the disk, and a full disk would then end
    /// the process when the part is changed.
    pub(crate) fn append(&self, bytes: &[u8], len: usize) -> Result<Part> {
        let mut state = lock(&self.state);
        // After a failure the file's length is unknown, so the next part starts a new one.
        let State {
            file,
            len: start,
            window,
        } = std::mem::take(&mut *state);
        let shared = match file {
            Some(file) => file,
            None => Arc::new(Mutex::new(self.reservation.spill_file()?)),
        };
        let (mut file, padded) = (lock(&shared), len.next_multiple_of(ALIGNMENT));
        file.write_all(bytes).map_err(cannot_spill)?;
        for at in (bytes.len()..padded).step_by(ZEROS.len()) {
            self.reservation.check()?;
            (file.write_all(&ZEROS[..ZEROS.len().min(padded - at)])).map_err(cannot_spill)?;
        }
        let end = start + padded as u64;
        let (window, first) = match window {
            Some((window, first)) if end <= first + window.map.len() as u64 => (window, first),
            _ => {
                // It may reach past the end of the file. Only what has been written is ever touched.
                let mut options = MmapOptions::new();
                let map = options
                    .offset(start)
                    .len(padded.max(WINDOW))
                    .map_raw(file.as_file());
                let (map, _file) = (map.map_err(cannot_spill)?, Arc::clone(&shared));
                (Arc::new(Window { map, _file }), start)
            }
        };
        drop(file);
        let address = window
            .map
            .as_mut_ptr()
            .wrapping_add((start - first) as usize);
        let address = NonNull::new(address).expect("a mapping has an address");
        *state = State {
            file: Some(shared),
            len: end,
            window: Some((Arc::clone(&window), first)),
        };
        Ok(Part {
            bytes: NonNull::slice_from_raw_parts(address, len),
            _window: window,
        })
    }

    /// A copy of `bytes` on disk.
    pub(crate) fn buffer(&self, bytes: &[u8]) -> Result<Buffer> {
        let part = self.append(bytes, bytes.len())?;
        // SAFETY: the part keeps these bytes mapped, and nothing else can reach them.
        Ok(unsafe {
            Buffer::from_custom_allocation(part.bytes.cast(), bytes.len(), Arc::new(part))
        })
    }
}

fn cannot_spill(error: std::io::Error) -> ArrowError {
    ArrowError::ComputeError(format!(
        "the work does not fit in memory, and cannot spill to disk: {error}"
    ))
}
