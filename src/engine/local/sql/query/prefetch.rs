//! With a million groups, a query spends most of its time waiting for memory, unless it asks for many groups at once.

/// So many rows ask together: enough to overlap their waits, and few enough that what they asked for stays in cache.
pub const ROWS_AT_ONCE: usize = 128;

/// Starts to bring an element into the cache, if the list has one at that position.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
#[expect(unsafe_code, reason = "the instruction has no safe wrapper")]
pub fn prefetch<T>(list: &[T], position: usize) {
    use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
    if let Some(element) = list.get(position) {
        // SAFETY: every x86-64 has SSE, and a prefetch changes nothing that a program can see.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(element).cast()) }
    }
}

/// Stable Rust has that instruction only for x86.
#[cfg(not(target_arch = "x86_64"))]
pub fn prefetch<T>(_: &[T], _: usize) {}
