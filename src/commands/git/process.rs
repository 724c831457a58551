//! Running git.

use std::ffi::OsStr;
use std::fmt::Display;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::interchange::load::MAX_CONTRACT_BYTES;

fn git(folder: &Path) -> Command {
    let mut command = Command::new("git");
    // In English, since one of its messages is recognised.
    command.current_dir(folder).env("LC_ALL", "C").arg("--literal-pathspecs").stdin(Stdio::null());
    command
}

fn cannot_run(cause: io::Error) -> Error {
    Error::git(format!("cannot run git: {cause}")).help("install git, and put it on the PATH")
}

fn failed(stderr: &[u8]) -> Error {
    let said = String::from_utf8_lossy(stderr);
    let said = said.split_whitespace().collect::<Vec<_>>().join(" ");
    // Git exits with 128 for every fatal error, so only its words tell this one apart.
    let kind = if said.contains("not a git repository") { ErrorKind::NotARepository } else { ErrorKind::Git };
    Error::new(kind, format!("git: {}", said.trim_start_matches("fatal: ")))
}

/// Git's output, or `None` if it answers no, which it does with exit code 1.
pub fn ask(folder: &Path, args: &[impl AsRef<OsStr>]) -> Result<Option<Vec<u8>>> {
    let output = git(folder).args(args).output().map_err(cannot_run)?;
    match output.status.code() {
        Some(0) => Ok(Some(output.stdout)),
        Some(1) => Ok(None),
        _ => Err(failed(&output.stderr)),
    }
}

pub fn run(folder: &Path, args: &[impl AsRef<OsStr>]) -> Result<Vec<u8>> {
    let output = git(folder).args(args).output().map_err(cannot_run)?;
    if output.status.success() { Ok(output.stdout) } else { Err(failed(&output.stderr)) }
}

/// The id of the object that `name` stands for, if there is one.
pub fn resolve(folder: &Path, name: &str) -> Result<Option<String>> {
    if name.starts_with('-') {
        return Ok(None);
    }
    Ok(ask(folder, &["rev-parse", "--quiet", "--verify", name])?.map(|id| line(&id)))
}

pub fn line(output: &[u8]) -> String {
    String::from_utf8_lossy(output).trim_end_matches(['\n', '\r']).to_owned()
}

pub fn is_shallow(folder: &Path) -> Result<bool> {
    Ok(line(&run(folder, &["rev-parse", "--is-shallow-repository"])?) == "true")
}

pub const DEEPEN: &str =
    "run `git fetch --unshallow`; in GitHub Actions check out with `fetch-depth: 0`, and in GitLab set `GIT_DEPTH: 0`";

pub fn unknown_ref(folder: &Path, name: &str) -> Error {
    if is_shallow(folder).unwrap_or(false) {
        return Error::git(format!("unknown git ref `{name}`: this clone is shallow, and may lack it")).help(DEEPEN);
    }
    let branch = name.strip_prefix("origin/").unwrap_or(name);
    let remote = format!("origin/{name}");
    let help = match resolve(folder, &remote) {
        Ok(Some(_)) => format!("did you mean `{remote}`?"),
        _ if name.starts_with("HEAD") => "check that the branch has that many commits".into(),
        _ => format!("check the name, or fetch it: `git fetch origin {branch}:refs/remotes/origin/{branch}`"),
    };
    Error::git(format!("unknown git ref `{name}`")).help(help)
}

/// Writes `request` to git, and has `read` take the answer.
pub fn converse<T>(
    folder: &Path,
    args: &[&str],
    request: &[u8],
    read: impl FnOnce(&mut dyn BufRead) -> io::Result<T>,
) -> Result<T> {
    let mut child = git(folder).args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().map_err(cannot_run)?;
    let (Some(mut input), Some(output)) = (child.stdin.take(), child.stdout.take()) else {
        return Err(cannot_run(io::ErrorKind::BrokenPipe.into()));
    };
    let answer = std::thread::scope(|scope| {
        // From its own thread, as git stops reading once its output is full.
        scope.spawn(move || input.write_all(request));
        read(&mut BufReader::new(output))
    });
    let status = child.wait().map_err(cannot_run)?;
    let unread = |cause: &dyn Display| {
        Error::git(format!("git could not read a file: {cause}"))
            .help("run `git fetch` if the clone is partial, or else `git fsck`")
    };
    let answer = answer.map_err(|cause| unread(&cause))?;
    if status.success() { Ok(answer) } else { Err(unread(&status)) }
}

/// The content of each object, from one process. A name is an id or `COMMIT:path`, and gives `None` if it is no file.
pub fn blobs(folder: &Path, names: &[&[u8]]) -> Result<Vec<Option<Vec<u8>>>> {
    if names.is_empty() {
        return Ok(Vec::new());
    }
    // A name with a line break would be read as two, so the empty name, which is no file, stands in.
    let lines = names.iter().map(|&name| if name.contains(&b'\n') { &[] } else { name });
    let request: Vec<u8> = lines.flat_map(|name| name.iter().chain(b"\n")).copied().collect();
    converse(folder, &["cat-file", "--batch", "--buffer"], &request, |output| {
        names.iter().map(|_| next_blob(output)).collect()
    })
}

#[cfg(unix)]
pub fn path_of(bytes: &[u8]) -> PathBuf {
    <OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into()
}

#[cfg(not(unix))]
pub fn path_of(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).into_owned().into()
}

/// Like a file on disk, a blob is cut one byte past the limit on contracts.
fn next_blob(output: &mut dyn BufRead) -> io::Result<Option<Vec<u8>>> {
    let mut header = Vec::new();
    output.read_until(b'\n', &mut header)?;
    let header = line(&header);
    if header.ends_with(" missing") {
        return Ok(None);
    }
    let [_, kind, size] = header.split(' ').collect::<Vec<_>>()[..] else {
        return Err(io::ErrorKind::UnexpectedEof.into());
    };
    let size: u64 = size.parse().map_err(io::Error::other)?;
    let mut content = vec![0; size.min(MAX_CONTRACT_BYTES + 1) as usize];
    output.read_exact(&mut content)?;
    io::copy(&mut Read::take(output, size + 1 - content.len() as u64), &mut io::sink())?;
    Ok((kind == "blob").then_some(content))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_batch_stays_in_step_past_what_is_no_file() {
        let mut output: &[u8] = b"a b missing\n1a tree 2\nxy\n2b blob 3\na\nb\n3c blob 9\ncut";
        for wanted in [None, None, Some(b"a\nb".to_vec())] {
            assert_eq!(next_blob(&mut output).unwrap(), wanted);
        }
        assert!(next_blob(&mut output).is_err());
    }
}
