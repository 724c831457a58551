//! The list of half-written files, which the command line removes when the run is interrupted.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

struct Unfinished {
    paths: Vec<PathBuf>,
    before_first_file: Option<fn()>,
}

static UNFINISHED: Mutex<Unfinished> = Mutex::new(Unfinished { paths: Vec::new(), before_first_file: None });

/// Defers `start_watching` until there is a file to look after, since most runs write none.
pub fn before_first_file(start_watching: fn()) {
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner).before_first_file = Some(start_watching);
}

pub fn register(path: &Path) {
    let mut unfinished = UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner);
    unfinished.paths.push(path.to_owned());
    if let Some(start_watching) = unfinished.before_first_file.take() {
        start_watching();
    }
}

/// The list stays locked while `exit` runs, so that no other thread goes on to write a new file.
pub fn remove_all_then(exit: impl FnOnce()) {
    let unfinished = UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner);
    for path in &unfinished.paths {
        let _ = std::fs::remove_file(path);
    }
    exit();
}
