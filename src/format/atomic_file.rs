//! Atomic file output: write to a temporary file, then rename it.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

/// An I/O error with the path that caused it.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub(crate) struct FileError {
    pub(crate) path: PathBuf,
    pub(crate) cause: io::Error,
}

impl FileError {
    fn with_path(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self { path: path.to_owned(), cause }
    }
}

/// A file that is renamed to its path by [`finish`](Self::finish). Dropping it earlier leaves an existing
/// file at that path unchanged.
#[derive(Debug)]
pub(crate) struct AtomicFile {
    path: PathBuf,
    writer: BufWriter<File>,
    /// The temporary name and the final one; `None` for a device or a pipe, which must not be replaced.
    rename: Option<(TempPath, PathBuf)>,
}

impl AtomicFile {
    pub(crate) fn create(path: &Path) -> Result<Self, FileError> {
        Self::open(path).map_err(FileError::with_path(path))
    }

    fn open(path: &Path) -> io::Result<Self> {
        let existing = fs::metadata(path).ok();
        if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
            let file = File::options().write(true).open(path)?;
            return Ok(Self { path: path.to_owned(), writer: BufWriter::new(file), rename: None });
        }
        if path.to_string_lossy().ends_with(std::path::is_separator) {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        // Write through a symbolic link, not over it.
        let target = if existing.is_some() { fs::canonicalize(path)? } else { std::path::absolute(path)? };
        let directory = target.parent().ok_or(io::ErrorKind::IsADirectory)?;
        let directory = fs::canonicalize(directory)?;
        let target = directory.join(target.file_name().ok_or(io::ErrorKind::IsADirectory)?);
        let (file, temporary) = tempfile::Builder::new()
            .prefix(".partial-")
            .make_in(directory, |name| File::create_new(name))?
            .into_parts();
        if let Some(existing) = existing {
            file.set_permissions(existing.permissions())?;
        }
        Ok(Self { path: path.to_owned(), writer: BufWriter::new(file), rename: Some((temporary, target)) })
    }

    /// Checks that `path` can be written, and returns its canonical form.
    #[cfg(feature = "cli")]
    pub(crate) fn probe(path: &Path) -> Result<PathBuf, FileError> {
        // Opening and closing a pipe would send end-of-file to its reader.
        if fs::metadata(path).is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir()) {
            return Ok(path.to_owned());
        }
        Ok(Self::create(path)?.rename.map_or_else(|| path.to_owned(), |(_, target)| target))
    }

    /// Copies a file with its permissions.
    #[cfg(feature = "cli")]
    pub(crate) fn copy(from: &Path, to: &Path) -> Result<(), FileError> {
        let mut original = File::open(from).map_err(FileError::with_path(from))?;
        Self::write(to, |copy| {
            copy.writer.get_ref().set_permissions(original.metadata()?.permissions())?;
            io::copy(&mut original, &mut copy.writer).map(drop)
        })
    }

    /// Creates the file, calls `fill`, and finishes it.
    #[cfg(feature = "cli")]
    pub(crate) fn write(
        path: &Path,
        fill: impl FnOnce(&mut Self) -> io::Result<()>,
    ) -> Result<(), FileError> {
        let mut file = Self::create(path)?;
        fill(&mut file).map_err(FileError::with_path(path))?;
        file.finish()
    }

    pub(crate) fn finish(self) -> Result<(), FileError> {
        let Self { path, mut writer, rename } = self;
        writer.flush().map_err(FileError::with_path(&path))?;
        let Some((temporary, target)) = rename else { return Ok(()) };
        writer.get_ref().sync_all().map_err(FileError::with_path(&path))?;
        drop(writer);
        temporary.persist(target).map_err(|error| FileError::with_path(&path)(error.error))
    }
}

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}
