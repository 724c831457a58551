//! Paths that can be compared with each other, whether or not their files exist.

use std::path::{Component, Path, PathBuf};

use crate::diagnostics::error::{Error, Result};

pub fn working_folder() -> Result<PathBuf> {
    Path::new(".").canonicalize().map_err(|cause| Error::cannot_read("the working directory", &cause))
}

/// `path` as seen from `folder`, without links or `..`. Its last parts need not exist, since a deleted contract's do not.
pub fn absolute(folder: &Path, path: &Path) -> PathBuf {
    let mut resolved = PathBuf::new();
    for part in folder.join(path).components() {
        if part == Component::ParentDir {
            resolved.pop();
        } else {
            resolved.push(part);
            resolved = resolved.canonicalize().unwrap_or(resolved);
        }
    }
    resolved
}

/// The way from `folder` to `file`, which climbs no higher than `top`. Where there is none, `file` itself.
pub fn relative(top: &Path, folder: &Path, file: &Path) -> PathBuf {
    let mut up = PathBuf::new();
    for ancestor in folder.ancestors().take_while(|ancestor| ancestor.starts_with(top)) {
        if let Ok(down) = file.strip_prefix(ancestor) {
            return up.join(down);
        }
        up.push("..");
    }
    file.to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_relative_path_stays_below_the_top() {
        let way = |folder: &str, file: &str| relative("/top".as_ref(), folder.as_ref(), file.as_ref());
        assert_eq!(way("/top", "/top/a/c.yaml"), Path::new("a/c.yaml"));
        assert_eq!(way("/top/b/deep", "/top/a/c.yaml"), Path::new("../../a/c.yaml"));
        assert_eq!(way("/elsewhere", "/top/c.yaml"), Path::new("/top/c.yaml"));
    }

    #[test]
    fn a_missing_file_has_an_absolute_path_too() {
        let folder = working_folder().unwrap();
        assert_eq!(absolute(&folder, "gone/../also-gone/./c.yaml".as_ref()), folder.join("also-gone/c.yaml"));
    }
}
