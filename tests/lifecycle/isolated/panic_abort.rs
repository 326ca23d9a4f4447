//! Programs built with `panic = "abort"`, where no stack can be unwound.

use std::{
    path::{Path, PathBuf},
    process::Command,
    sync::LazyLock,
};

use super::{Ended, without_core_dump};

/// Tests are always built to unwind, so this is a package of its own.
static PROGRAM: LazyLock<PathBuf> =
    LazyLock::new(|| build("panic-abort", &["--config", &format!("profile.{}.panic='abort'", PROFILE.0)]));

/// The name of the profile, and of its folder.
const PROFILE: (&str, &str) = if cfg!(debug_assertions) { ("dev", "debug") } else { ("release", "release") };

fn build(folder: &str, options: &[&str]) -> PathBuf {
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join(folder);
    let mut build = Command::new(env!("CARGO"));
    build
        .args([
            "rustc",
            "--quiet",
            "--offline",
            "--package",
            "abort-program",
            "--profile",
            PROFILE.0,
            "--target-dir",
        ])
        .arg(&target)
        .args(options)
        .current_dir(env!("CARGO_MANIFEST_DIR"));
    assert!(Ended::of(&mut build).status.success());
    target.join(PROFILE.1).join("abort-program")
}

fn run(scenario: &str) -> Ended {
    Ended::of(without_core_dump("").arg(&*PROGRAM).arg(scenario))
}

#[test]
fn kill_and_shutdown_leave_the_stack_and_go_on() {
    run("kill").assert_finished();
}

#[test]
fn a_returned_error_is_still_returned_by_the_run_call() {
    run("error").assert_finished();
}

#[test]
fn a_mistake_aborts_with_its_message_and_line() {
    run("mistake")
        .assert_aborted(&["a delay must be finite and not negative, but is -1", "abort_program/main.rs"]);
}

/// jsim then expects to unwind, and the model's frames all look as if they had nothing to drop.
#[test]
fn a_kill_aborts_if_only_the_model_was_built_to_abort() {
    let program = build("panic-abort-model", &["--", "-C", "panic=abort"]);
    Ended::of(without_core_dump("").arg(program).arg("kill")).assert_aborted(&[]);
}
