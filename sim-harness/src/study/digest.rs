//! SHA-256 digests, by which files, builds and runs are recognised.

use std::{
    env,
    fmt::Debug,
    fs::{self, File},
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
    sync::OnceLock,
};

use ring::digest::{Context, SHA256};

struct Hasher(Context);

impl Write for Hasher {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn of_written(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<String> {
    let mut hasher = BufWriter::new(Hasher(Context::new(&SHA256)));
    write(&mut hasher)?;
    let digest = hasher.into_inner().map_err(io::IntoInnerError::into_error)?.0.finish();
    Ok(digest.as_ref().iter().map(|byte| format!("{byte:02x}")).collect())
}

/// The digest of every field of a value. It means nothing to another build.
pub(crate) fn of_value(value: &impl Debug) -> String {
    of_written(|hasher| write!(hasher, "{value:?}")).expect("a hasher takes any write")
}

/// The digest of a file; `None` if it is a pipe, a device or unreadable.
pub(crate) fn of_file(path: &Path) -> Option<String> {
    fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
    of_written(|hasher| io::copy(&mut File::open(path)?, hasher).map(drop)).ok()
}

static BUILD_FILE: OnceLock<PathBuf> = OnceLock::new();

/// Names the file that holds this code, where the running program is only an interpreter.
pub fn set_build_file(path: PathBuf) {
    let _ = BUILD_FILE.set(path);
}

/// The digest of the running program, and so of every strategy in it.
pub(crate) fn of_build() -> Option<&'static str> {
    static BUILD: OnceLock<Option<String>> = OnceLock::new();
    let file = || BUILD_FILE.get().cloned().or_else(|| env::current_exe().ok());
    BUILD.get_or_init(|| of_file(&file()?)).as_deref()
}
