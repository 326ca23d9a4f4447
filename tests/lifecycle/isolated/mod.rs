//! Tests whose program runs in a child process: this binary, started again on the one test.

mod abort_context;
mod aborts;
mod exit;
#[cfg(target_os = "linux")]
mod memory;
mod panic_abort;
mod reporting;
mod stacks;

use std::{
    env,
    os::unix::process::ExitStatusExt,
    process::{self, Command, Output},
    thread,
    time::Duration,
};

use crate::support::assert_says;

const IN_CHILD: &str = "JSIM_LIFECYCLE_CHILD";
/// Only there to turn a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(600);

/// Runs `program` in a child, after the shell commands in `setup`. A test can do this once.
fn isolate_after(setup: &str, program: impl FnOnce()) -> Ended {
    if env::var_os(IN_CHILD).is_some() {
        thread::spawn(|| {
            thread::sleep(PATIENCE);
            eprintln!("the program hangs");
            process::exit(1);
        });
        program();
        eprintln!("{FINISHED}");
        process::exit(0);
    }
    let test = thread::current().name().expect("a test's thread has its name").to_owned();
    Ended::of(
        without_core_dump(setup)
            .arg(env::current_exe().unwrap())
            .args([&test, "--exact", "--nocapture", "--include-ignored"])
            .env(IN_CHILD, "1"),
    )
}

fn isolate(program: impl FnOnce()) -> Ended {
    isolate_after("", program)
}

/// A shell that becomes the program given in its further arguments.
fn without_core_dump(setup: &str) -> Command {
    let mut shell = Command::new("sh");
    shell.args(["-ec", &format!("ulimit -c 0\n{setup}\nexec \"$@\""), "sh"]);
    shell
}

const FINISHED: &str = "the program finished";

/// How a child ended.
#[must_use]
struct Ended {
    status: process::ExitStatus,
    stderr: String,
}

impl Ended {
    fn of(command: &mut Command) -> Self {
        let Output { status, stderr, .. } = command.output().unwrap();
        let stderr = String::from_utf8_lossy(&stderr).into_owned();
        // Shown if the test fails, or with `--nocapture`.
        eprint!("{stderr}");
        Self { status, stderr }
    }

    #[track_caller]
    fn assert_finished(&self) {
        assert!(self.status.success(), "{}", self.status);
        assert_says(&self.stderr, FINISHED);
    }

    #[track_caller]
    fn assert_aborted(&self, messages: &[&str]) {
        assert_eq!(self.status.signal(), Some(libc::SIGABRT), "{}", self.status);
        messages.iter().for_each(|message| assert_says(&self.stderr, message));
    }
}
