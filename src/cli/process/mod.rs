//! All that belongs to the whole process: its environment, panic hook, signals and allocator.

#[cfg(all(feature = "data", unix))]
#[expect(unsafe_code, reason = "sigaction has no safe wrapper")]
mod interrupt;

/// Sets the process up for a command. It must run before the command starts any thread.
pub fn prepare(threads: Option<usize>) {
    if let Some(threads) = threads {
        limit_polars_threads(threads);
    }
    // A panic is reported as an error where it is caught, so the default hook would only repeat it.
    if std::env::var_os("CVC_BACKTRACE").is_none() {
        std::panic::set_hook(Box::new(|_| {}));
    }
    #[cfg(all(feature = "data", unix))]
    crate::data::write::unfinished::before_first_file(interrupt::watch);
}

#[expect(unsafe_code, reason = "Polars takes the size of its thread pool only from the environment")]
fn limit_polars_threads(threads: usize) {
    // SAFETY: the only other thread is the main one, which does nothing but wait for this one.
    unsafe { std::env::set_var("POLARS_MAX_THREADS", threads.to_string()) };
}
