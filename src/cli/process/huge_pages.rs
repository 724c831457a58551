//! The allocator asks Linux for huge pages. They speed up a large run, but clearing them can double the
//! time of a small one, so they stay off until the input is known to be large.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

const WORTHWHILE_BYTES: u64 = 16 << 20;

/// Whether [`postpone`] turned huge pages off. If the user had done so, they are never turned on.
static POSTPONED: AtomicBool = AtomicBool::new(false);

pub fn postpone() {
    POSTPONED.store(!set_disabled(true), Relaxed);
}

pub fn allow_for(input_bytes: u64) {
    if input_bytes >= WORTHWHILE_BYTES && POSTPONED.swap(false, Relaxed) {
        set_disabled(false);
    }
}

/// Returns whether huge pages were disabled before.
#[cfg(target_os = "linux")]
fn set_disabled(disabled: bool) -> bool {
    let unused: libc::c_ulong = 0;
    // SAFETY: these calls take no pointer, and only read and set a flag of this process.
    unsafe {
        let before = libc::prctl(libc::PR_GET_THP_DISABLE, unused, unused, unused, unused);
        libc::prctl(libc::PR_SET_THP_DISABLE, libc::c_ulong::from(disabled), unused, unused, unused);
        before != 0
    }
}

#[cfg(not(target_os = "linux"))]
fn set_disabled(_: bool) -> bool {
    true
}
