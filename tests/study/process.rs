//! Runs the test program itself as a model with a command line.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitCode, Output, Stdio};

use libtest_mimic::{Arguments, Trial};
use tempfile::TempDir;

const AS_MODEL: &str = "JSIM_TEST_MODEL";

/// The `main` of a test program: the shop's command line in a child, or else these tests.
pub fn main(tests: &[(&str, fn())]) -> ExitCode {
    if std::env::var_os(AS_MODEL).is_some() {
        return super::model::shop().main();
    }
    let trials = tests.iter().map(|&(name, test)| {
        Trial::test(name, move || {
            test();
            Ok(())
        })
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code()
}

macro_rules! tests {
    ($($(#[$condition:meta])* $test:ident,)*) => {
        fn main() -> std::process::ExitCode {
            study::process::main(&[$($(#[$condition])* (stringify!($test), $test)),*])
        }
    };
}
pub(crate) use tests;

/// An empty working directory, and the program to run in it.
pub struct Desk {
    folder: TempDir,
    pub program: PathBuf,
}

/// A program that has ended.
#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code(), out: text(output.stdout), err: text(output.stderr) }
    }
}

impl Desk {
    pub fn new() -> Self {
        Self { folder: TempDir::new().unwrap(), program: std::env::current_exe().unwrap() }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub fn list(&self, folder: &str) -> Vec<String> {
        let entries = self.path(folder).read_dir().unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// `program` with the words of `line`, split as a shell splits them.
    pub fn command_of(&self, program: impl AsRef<Path>, line: &str) -> Command {
        let mut command = Command::new(program.as_ref());
        command.args(shlex::split(line).unwrap()).env(AS_MODEL, "1").current_dir(self.folder.path());
        command
    }

    pub fn run(&self, line: &str) -> Ran {
        self.command_of(&self.program, line).output().unwrap().into()
    }

    /// Standard output of a command that must succeed.
    #[track_caller]
    pub fn ok(&self, line: &str) -> String {
        let ran = self.run(line);
        assert_eq!(ran.code, Some(0), "{line}\n{}", ran.err);
        ran.out
    }

    /// Checks that a command prints no results, ends with `code` and says all of `words`.
    #[track_caller]
    pub fn refused(&self, line: &str, code: i32, words: &[&str]) {
        let ran = self.run(line);
        assert_eq!((ran.code, ran.out.as_str()), (Some(code), ""), "{line}\n{}", ran.err);
        has(&ran.err, words);
    }

    /// Starts a command and returns when its model has reached the replication that hangs.
    pub fn hanging(&self, line: &str) -> Child {
        spawn_until(self.command_of(&self.program, line), "hanging").0
    }
}

/// Starts `command`, and returns its standard error up to the first line that ends with `suffix`.
pub fn spawn_until(mut command: Command, suffix: &str) -> (Child, String) {
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let (mut reader, mut text) = (BufReader::new(child.stderr.as_mut().unwrap()), String::new());
    while !text.trim_end().ends_with(suffix) {
        assert!(reader.read_line(&mut text).unwrap() > 0, "no `{suffix}` in:\n{text}");
    }
    (child, text)
}

#[cfg(unix)]
pub fn signal(child: Child, name: &str) -> Ran {
    assert!(
        Command::new("sh").arg("-c").arg(format!("kill -{name} {}", child.id())).status().unwrap().success()
    );
    child.wait_with_output().unwrap().into()
}

#[track_caller]
pub fn has(text: &str, words: &[&str]) {
    for word in words {
        assert!(text.contains(word), "no `{word}` in:\n{text}");
    }
}
