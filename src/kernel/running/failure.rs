//! Turning panics, mistakes and returned errors into errors of the run call.

use std::{
    any::Any,
    panic::{self, AssertUnwindSafe, Location},
    thread,
};

use super::scope::{Ending, Mistake, suppress_panic};
use crate::kernel::{Error, Failure, World, table::RecordRef};

/// Adds the likely causes to a panic message that names only a type which the model may not use.
fn explain(message: &str) -> String {
    if message.starts_with("RefCell already") {
        format!(
            "{message} (is an object used inside its own callback, or state borrowed across a blocking call?)"
        )
    } else {
        message.into()
    }
}

impl World {
    /// Whether the running process is known to be unwinding.
    #[inline(always)]
    pub(in crate::kernel) fn is_unwinding(&self) -> bool {
        thread::panicking() && !self.control.outer_panic.get()
    }

    /// Runs user code from the step loop, and reports its panic instead of unwinding the loop.
    #[inline(always)]
    pub(in crate::kernel) fn contain(&self, record: Option<RecordRef>, work: impl FnOnce()) {
        if let Err(payload) = panic::catch_unwind(AssertUnwindSafe(work)) {
            self.report_unwind(record, payload);
        }
    }

    #[cold]
    pub(in crate::kernel) fn report_unwind(&self, record: Option<RecordRef>, payload: Box<dyn Any + Send>) {
        if payload.is::<Ending>() {
            return;
        }
        let panic_line = self.control.panic_line.take();
        match payload.downcast::<Mistake>() {
            Ok(mistake) => self.report_failure(record, mistake.0, Some(mistake.1.to_string())),
            Err(payload) => {
                let literal = payload.downcast_ref::<&str>().copied();
                let text = literal.or(payload.downcast_ref::<String>().map(String::as_str));
                let error = Error::Panic(explain(text.unwrap_or("with a payload that is not text")));
                self.report_failure(record, error, panic_line);
                suppress_panic(|| drop(payload));
            }
        }
    }

    /// As [`report_unwind`](Self::report_unwind), at the root of a fiber. A panic that left the root
    /// would end the coroutine, which [`FiberRef::resume`](crate::kernel::fiber::FiberRef::resume)
    /// assumes impossible; so a panic in the kernel's own reporting aborts.
    #[cold]
    pub(in crate::kernel) fn report_root_unwind(&self, payload: Box<dyn Any + Send>) {
        let record = self.current.get();
        // The frame that called the body is gone.
        record.and_then(|record| record.fiber.get()).inspect(|fiber| fiber.body_frame.set(0));
        if let Err(_payload) = panic::catch_unwind(AssertUnwindSafe(|| self.report_unwind(record, payload))) {
            std::process::abort();
        }
    }

    #[cold]
    pub(in crate::kernel) fn report_error(&self, record: Option<RecordRef>, error: Error) {
        let line = error.line().map(Location::to_string);
        self.report_failure(record, error, line);
    }

    /// Lets the run call return `error` after the present step, as the failure of the running
    /// process or action, which itself goes on. This is how an action reports an error.
    #[cold]
    #[track_caller]
    pub fn raise(&self, error: Error) {
        let line = error.line().unwrap_or(Location::caller()).to_string();
        self.report_failure(self.current.get(), error, Some(line));
    }

    /// Queues a failure for the run call. Without a line, it takes the record's last known one.
    #[cold]
    pub(in crate::kernel) fn report_failure(
        &self,
        record: Option<RecordRef>,
        error: Error,
        line: Option<String>,
    ) {
        let failure = Failure {
            process: record.filter(|record| record.is_process()).map(|record| self.named(record)),
            time: self.now(),
            seed: self.seed(),
            replication: self.replication_number(),
            line: line
                .or(record.map(|record| record.line.get().to_string()))
                .unwrap_or("an unknown line".into()),
            error,
        };
        suppress_panic(|| log::debug!("{failure}"));
        self.failures.borrow_mut().push_back(Error::Failed(Box::new(failure)));
        self.request_attention();
    }
}
