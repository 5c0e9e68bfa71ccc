//! Writing a file whole or not at all.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
    process,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

/// The most symbolic links that are followed, as in Linux.
const MAX_LINKS: usize = 40;

/// A new content for a file. It lies beside the file until [`Self::commit`] swaps it in.
///
/// A pipe or a device has no content to lose, and is written directly.
pub(crate) struct Draft {
    file: File,
    /// Where it lies, and the file that it is to replace.
    swap: Option<(PathBuf, PathBuf)>,
}

/// The file that a write to `path` would replace, or `None` for a pipe or a device.
pub(crate) fn destination(path: &Path) -> Option<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        // `/dev/stdout` may lead to a file, which the shell holds open.
        if path.starts_with("/dev/fd") || path.starts_with("/proc") {
            return None;
        }
        let Ok(target) = fs::read_link(&path) else { break };
        path = path.with_file_name(target);
    }
    fs::metadata(&path).map_or(true, |found| found.is_file() || found.is_dir()).then_some(path)
}

impl Draft {
    pub fn new(path: &Path) -> io::Result<Self> {
        static SERIAL: AtomicU64 = AtomicU64::new(0);
        let Some(target) = destination(path) else {
            return Ok(Self { file: File::create(path)?, swap: None });
        };
        // A rename would replace a file that its owner has protected.
        let permissions = match File::options().append(true).open(&target) {
            Ok(old) => Some(old.metadata()?.permissions()),
            Err(error) if error.kind() == io::ErrorKind::NotFound && !names_a_folder(&target) => {
                None
            }
            Err(error) => return Err(error),
        };
        let name = format!(".neighbourcast-{}-{}.tmp", process::id(), SERIAL.fetch_add(1, Relaxed));
        let own = target.with_file_name(name);
        let draft = Self { file: File::create_new(&own)?, swap: Some((own, target)) };
        permissions.map_or(Ok(()), |old| draft.file.set_permissions(old))?;
        Ok(draft)
    }

    /// Finds out whether `path` can be written, and leaves it as it is.
    pub fn check(path: &Path) -> io::Result<()> {
        destination(path).map_or(Ok(()), |_| Self::new(path).map(drop))
    }

    /// Replaces the file at `path` with these bytes.
    pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
        let mut draft = Self::new(path)?;
        draft.write_all(bytes)?;
        draft.commit()
    }

    pub fn commit(mut self) -> io::Result<()> {
        if let Some((own, target)) = &self.swap {
            self.file.sync_all()?;
            fs::rename(own, target)?;
        }
        self.swap = None;
        Ok(())
    }
}

fn names_a_folder(path: &Path) -> bool {
    path.file_name().is_none() || path.to_string_lossy().ends_with(std::path::is_separator)
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        if let Some((own, _)) = &self.swap {
            let _ = fs::remove_file(own);
        }
    }
}

/// The message for a file that could not be written.
pub(crate) fn unwritable(path: &Path, error: io::Error) -> String {
    format!("cannot write {}: {error}", path.display())
}
