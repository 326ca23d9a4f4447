//! The standard streams.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;

/// Writes a line to standard error.
pub(super) fn print_diagnostic(line: impl Display) {
    // With standard error closed there is nobody to tell.
    let _ = writeln!(io::stderr(), "{line}");
}

pub(super) fn is_stdout(path: &Path) -> bool {
    path == Path::new("-")
}
