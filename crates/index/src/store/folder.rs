//! A site's own folder under `state_dir`, held by one process at a time.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use url::Url;

use super::{Error, Result};

const MAX_PROCESSES_PER_SITE: usize = 32;
const DATABASE: &str = "index.sqlite";

pub struct Folder {
    path: PathBuf,
    _lock: File,
}

impl Folder {
    /// Takes the folder named after `site`, or a numbered one beside it if another process holds that.
    pub fn claim(state_dir: &Path, site: &Url) -> Result<Self> {
        let host =
            site.host_str().unwrap_or_default().replace(|c: char| !c.is_alphanumeric() && c != '.', "-");
        let name = site.port().map_or(host.clone(), |port| format!("{host}_{port}"));
        let unwritable = |cause: String| Error::Unwritable { path: state_dir.to_owned(), cause };
        for number in 1..=MAX_PROCESSES_PER_SITE {
            let path = state_dir.join(if number == 1 { name.clone() } else { format!("{name}+{number}") });
            match lock(&path).map_err(|cause| unwritable(cause.to_string()))? {
                Some(lock) => return Ok(Self { path, _lock: lock }),
                None => {
                    tracing::warn!(folder = ?path, "another agentedge holds this index, so this one keeps its own")
                }
            }
        }
        Err(unwritable("other agentedge processes hold all of this site's folders".to_owned()))
    }

    pub fn database(&self) -> PathBuf {
        self.path.join(DATABASE)
    }

    pub fn unwritable(&self, cause: impl ToString) -> Error {
        Error::Unwritable { path: self.path.clone(), cause: cause.to_string() }
    }

    /// Moves the store out of the way, over any earlier damaged one, and says where to.
    pub fn set_aside(&self) -> Result<PathBuf> {
        let aside = |suffix: &str| self.path.join(format!("{DATABASE}.damaged{suffix}"));
        for suffix in ["-shm", "-wal", ""] {
            match fs::rename(self.path.join(format!("{DATABASE}{suffix}")), aside(suffix)) {
                Err(cause) if cause.kind() != io::ErrorKind::NotFound => return Err(self.unwritable(cause)),
                _ => {}
            }
        }
        Ok(aside(""))
    }
}

fn lock(folder: &Path) -> io::Result<Option<File>> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    let file = File::create(folder.join("lock"))?;
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(cause)) => Err(cause),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_processes_never_share_a_folder() {
        let state = tempfile::tempdir().unwrap();
        let site = "http://127.0.0.1:3000".parse().unwrap();
        let first = Folder::claim(state.path(), &site).unwrap();
        let path = first.database();
        assert_eq!(path, state.path().join("127.0.0.1_3000/index.sqlite"));
        assert_ne!(Folder::claim(state.path(), &site).unwrap().database(), path);
        drop(first);
        assert_eq!(Folder::claim(state.path(), &site).unwrap().database(), path);
    }
}
