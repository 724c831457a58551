//! Output files that appear whole or not at all.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::diagnostics::error::{Error, Result};

/// The disk starts on a large file in steps of this size, so that little is left to wait for at its end.
const WRITE_BEHIND_BYTES: usize = 16 << 20;

/// Written under a temporary name beside its destination. Dropping it removes that file.
pub struct AtomicFile {
    temporary: NamedTempFile,
    destination: PathBuf,
    /// The bytes that were written since the disk was last told to start on them.
    waiting: usize,
}

impl AtomicFile {
    pub fn create(destination: &Path) -> Result<Self> {
        let failed = |cause: io::Error| Error::cannot_write(destination.display(), cause);
        // A link is followed, so that the file behind it is replaced and the link stays.
        let destination = destination.canonicalize().unwrap_or_else(|_| destination.to_owned());
        let existing = destination.metadata().ok();
        if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            return Err(Error::output(format!("{}: cannot write: it is not a regular file", destination.display()))
                .help("name a file"));
        }
        let folder = destination.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let create = |path: &Path| File::options().read(true).write(true).create_new(true).open(path);
        let temporary =
            tempfile::Builder::new().prefix(".cvc-").suffix(".tmp").make_in(folder, create).map_err(failed)?;
        if let Some(existing) = existing {
            temporary.as_file().set_permissions(existing.permissions()).map_err(failed)?;
        }
        super::unfinished::register(temporary.path());
        Ok(Self { temporary, destination, waiting: 0 })
    }

    pub fn write_whole(destination: &Path, content: &[u8]) -> Result<()> {
        let mut file = Self::create(destination)?;
        file.write_all(content).map_err(|cause| Error::cannot_write(destination.display(), cause))?;
        file.commit()
    }

    /// Forces the content to disk, where a full disk may only now show.
    pub fn sync(&self) -> Result<()> {
        self.temporary.as_file().sync_all().map_err(|cause| Error::cannot_write(self.destination.display(), cause))
    }

    /// Where the content is until [`Self::commit`].
    pub fn temporary_path(&self) -> &Path {
        self.temporary.path()
    }

    pub fn commit(self) -> Result<()> {
        self.sync()?;
        self.temporary
            .persist(&self.destination)
            .map(drop)
            .map_err(|failed| Error::cannot_write(self.destination.display(), failed.error))
    }
}

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.temporary.as_file_mut().write(bytes)?;
        self.waiting += written;
        if self.waiting >= WRITE_BEHIND_BYTES {
            start_writing_to_disk(self.temporary.as_file());
            self.waiting = 0;
        }
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.temporary.as_file_mut().flush()
    }
}

/// It does not wait, so any failure of the disk is still for [`AtomicFile::sync`] to report.
#[cfg(all(feature = "data", target_os = "linux"))]
#[expect(unsafe_code, reason = "sync_file_range has no safe wrapper")]
fn start_writing_to_disk(file: &File) {
    use std::os::fd::AsRawFd;
    // SAFETY: the call takes no pointer, and the descriptor is open.
    unsafe { libc::sync_file_range(file.as_raw_fd(), 0, 0, libc::SYNC_FILE_RANGE_WRITE) };
}

#[cfg(not(all(feature = "data", target_os = "linux")))]
fn start_writing_to_disk(_: &File) {}

/// Refuses an output that is one of the inputs, or another output, by whatever path.
pub fn refuse_overwrite<'a>(outputs: &[&Path], inputs: impl IntoIterator<Item = &'a Path>) -> Result<()> {
    if outputs.is_empty() {
        return Ok(());
    }
    let resolve = |path: &Path| {
        let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        let beside = || Some(absolute.parent()?.canonicalize().ok()?.join(absolute.file_name()?));
        absolute.canonicalize().ok().or_else(beside).unwrap_or(absolute)
    };
    let mut taken: Vec<PathBuf> = inputs.into_iter().map(resolve).collect();
    let inputs = taken.len();
    for output in outputs {
        if is_standard_input(output) {
            let message =
                format!("{}: this output would replace an input, the file on standard input", output.display());
            return Err(Error::usage(message).help("choose another name"));
        }
        let resolved = resolve(output);
        if let Some(position) = taken.iter().position(|other| *other == resolved) {
            let clash = if position < inputs { "would replace an input" } else { "is given for two outputs" };
            return Err(Error::usage(format!("{}: this output {clash}", output.display())).help("choose another name"));
        }
        taken.push(resolved);
    }
    Ok(())
}

/// Whether the shell has redirected standard input from this file, whose name cvc is never told.
#[cfg(unix)]
fn is_standard_input(path: &Path) -> bool {
    use std::os::fd::AsFd;
    use std::os::unix::fs::MetadataExt;

    let input = io::stdin().as_fd().try_clone_to_owned().and_then(|descriptor| File::from(descriptor).metadata());
    let (Ok(input), Ok(file)) = (input, path.metadata()) else { return false };
    file.is_file() && (input.dev(), input.ino()) == (file.dev(), file.ino())
}

/// Windows itself refuses to replace a file that the shell holds open.
#[cfg(not(unix))]
fn is_standard_input(_: &Path) -> bool {
    false
}
