//! Every input buffer ends at an unreadable page, so that reading past one is a crash.
//!
//! This covers the AVX-512 loads, which valgrind cannot run.

use std::ptr::NonNull;
use std::sync::Arc;

use arrow_array::{Array, make_array};
use arrow_buffer::Buffer;
use arrow_data::ArrayData;
use ragged_layouts::{Argument, Call, check_scalar_functions, seeds};

/// A multiple of every page size in use.
const PAGE: usize = 1 << 16;

struct Mapping {
    address: usize,
    size: usize,
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: this is the whole of a mapping, and the last buffer in it has gone.
        unsafe { libc::munmap(self.address as _, self.size) };
    }
}

fn guarded(buffer: &Buffer) -> Buffer {
    // Never zero, which qemu would refuse.
    let readable = buffer.len().max(1).next_multiple_of(PAGE);
    let (size, flags) = (readable + PAGE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: the copy lies in the readable part of a new mapping, which the buffer keeps alive.
    unsafe {
        let start = libc::mmap(std::ptr::null_mut(), size, libc::PROT_NONE, flags, -1, 0);
        assert_ne!(start, libc::MAP_FAILED);
        assert_eq!(
            libc::mprotect(start, readable, libc::PROT_READ | libc::PROT_WRITE),
            0
        );
        let copy = start.cast::<u8>().add(readable - buffer.len());
        copy.copy_from_nonoverlapping(buffer.as_ptr(), buffer.len());
        let mapping = Arc::new(Mapping {
            address: start as usize,
            size,
        });
        Buffer::from_custom_allocation(NonNull::new(copy).unwrap(), buffer.len(), mapping)
    }
}

fn against_guards(data: &ArrayData) -> ArrayData {
    let builder = data
        .clone()
        .into_builder()
        .buffers(data.buffers().iter().map(guarded).collect());
    builder
        .child_data(data.child_data().iter().map(against_guards).collect())
        .build()
        .unwrap()
}

#[test]
fn no_kernel_reads_past_its_input() {
    check_scalar_functions(seeds(1000), |call| {
        let arguments = call.arguments.iter().map(|argument| Argument {
            array: make_array(against_guards(&argument.array.to_data())),
            constant: argument.constant,
        });
        let call = Call {
            arguments: arguments.collect(),
            options: call.options.clone(),
            ..*call
        };
        crate::scalar::run(&call).map_err(|error| error.to_string())
    });
}
