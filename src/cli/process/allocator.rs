//! mimalloc, with running out of memory as exit code 2 rather than an abort.
//!
//! A damaged file can claim a page of any size, and its reader will ask for that much.

use std::alloc::{GlobalAlloc, Layout};

use mimalloc::MiMalloc;

struct Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

/// By default mimalloc reserves address space a GiB at a time. Under `ulimit -v` that can leave none for thread stacks
/// or for the C library's `malloc`, which zstd uses, while the GiB stands empty. Rust's runtime allocates before `main`,
/// so the loader must call this.
#[cfg(target_os = "linux")]
#[used]
#[unsafe(link_section = ".init_array")]
static RESERVE_IN_SMALL_STEPS: extern "C" fn() = {
    extern "C" fn set_step() {
        const STEP_KIB: std::ffi::c_long = 128 << 10;
        // SAFETY: the call only stores a number, and no other thread has started.
        unsafe { mimalloc::sys::mi_option_set_default(mimalloc::sys::mi_option_arena_reserve, STEP_KIB) }
    }
    set_step
};

#[inline]
fn exit_if_null(memory: *mut u8) -> *mut u8 {
    if memory.is_null() { out_of_memory() } else { memory }
}

#[cold]
fn out_of_memory() -> ! {
    const MESSAGE: &str = "error: out of memory, so nothing was checked\n help: lower --memory-limit or --threads; \
        a damaged file can also claim more than it holds\n";
    // SAFETY: the pointer and length are those of MESSAGE. Neither call allocates.
    unsafe {
        libc::write(2, MESSAGE.as_ptr().cast(), MESSAGE.len() as _);
        libc::_exit(2)
    }
}

// SAFETY: each method hands its arguments to mimalloc, and returns its answer or not at all.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        exit_if_null(unsafe { MiMalloc.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        exit_if_null(unsafe { MiMalloc.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        exit_if_null(unsafe { MiMalloc.realloc(memory, layout, size) })
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        unsafe { MiMalloc.dealloc(memory, layout) }
    }
}
