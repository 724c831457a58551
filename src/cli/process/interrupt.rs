//! Removes half-written outputs when the run is interrupted. Spill files have no name, so need no care.

use crate::data::write::unfinished;

pub fn watch() {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
    // SAFETY: with no new action, sigaction only fills in the current one, for which zeroes are valid.
    let under_nohup = unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(SIGHUP, std::ptr::null(), &mut current) == 0 && current.sa_sigaction == libc::SIG_IGN
    };
    let watched = [SIGINT, SIGTERM, SIGXFSZ].into_iter().chain((!under_nohup).then_some(SIGHUP));
    let Ok(mut signals) = signal_hook::iterator::Signals::new(watched) else { return };
    // With SIGXFSZ caught, a file-size limit is a failed write like any other.
    let _ = std::thread::Builder::new().spawn(move || {
        if let Some(signal) = signals.forever().find(|signal| *signal != SIGXFSZ) {
            unfinished::remove_all_then(|| {
                let _ = signal_hook::low_level::emulate_default_handler(signal);
            });
        }
    });
}
