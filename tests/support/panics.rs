//! Checks on the message of a panic.

use std::panic::{UnwindSafe, catch_unwind};

#[track_caller]
pub fn assert_panics<T>(expected: &str, call: impl FnOnce() -> T + UnwindSafe) {
    let Err(payload) = catch_unwind(call) else { panic!("no panic; expected {expected:?}") };
    let message =
        payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
    assert!(message.is_some_and(|message| message.contains(expected)), "{message:?} lacks {expected:?}");
}
