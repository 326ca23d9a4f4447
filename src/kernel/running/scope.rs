//! The world that this thread is running, and the payloads with which its processes unwind.

#![allow(unsafe_code)]

use std::{
    any::Any,
    cell::Cell,
    mem::DropGuard,
    panic::{self, AssertUnwindSafe, Location},
    ptr::NonNull,
    sync::Once,
    thread,
};

use crate::kernel::{Error, Result, SourceLine, World};

thread_local! {
    /// The innermost world that is inside a run call on this thread.
    static RUNNING: Cell<Option<NonNull<World>>> = const { Cell::new(None) };
}

/// Calls `work` with the innermost world that this thread is running, if there is one.
pub(super) fn with_running_world<R>(work: impl FnOnce(&World) -> R) -> Option<R> {
    // SAFETY: `World::run_scope` stores the pointer only while it borrows the world.
    RUNNING.get().map(|world| work(unsafe { world.as_ref() }))
}

/// Calls `work` with each world that this thread is running, the innermost first.
pub(super) fn for_each_running_world(mut work: impl FnMut(&World)) {
    let mut next = RUNNING.get();
    while let Some(world) = next {
        // SAFETY: as above; an outer world's `run_scope` encloses the inner one's.
        let world = unsafe { world.as_ref() };
        work(world);
        next = world.control.outer_world.get();
    }
}

/// The payload that a mistake unwinds with.
pub(super) struct Mistake(pub Error, pub SourceLine);

/// Ends the running process or action with `error`, which the run call returns with the caller's
/// source line. Outside a run it panics.
#[cold]
#[track_caller]
pub fn fail(error: Error) -> ! {
    // Where unwinding would abort, only a real panic gets its message out.
    if cfg!(panic = "unwind")
        && !thread::panicking()
        && with_running_world(World::request_attention).is_some()
    {
        panic::resume_unwind(Box::new(Mistake(error, Location::caller())));
    }
    panic!("{error}");
}

/// The value of `result`, or else a call of [`fail`] with its error.
#[inline(always)]
#[track_caller]
pub fn or_fail<T>(result: Result<T>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => fail(error),
    }
}

/// A panic with its source line, on its way to the process whose closure another process called.
pub(crate) struct Panicked(Box<dyn Any + Send>, Option<String>);

impl Panicked {
    #[inline]
    pub fn catch<R>(work: impl FnOnce() -> R) -> Result<R, Self> {
        panic::catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
            Self(payload, with_running_world(|world| world.control.panic_line.take()).flatten())
        })
    }

    pub fn resume(self) -> ! {
        with_running_world(|world| {
            world.control.panic_line.set(self.1);
            world.request_attention();
        });
        panic::resume_unwind(self.0)
    }
}

/// Runs a logger, a `Display` or a destructor whose panic must not interrupt the kernel. The panic hook
/// has printed that panic, so it is discarded.
pub(in crate::kernel) fn suppress_panic(work: impl FnOnce()) {
    let panic_line = with_running_world(|world| world.control.panic_line.take()).flatten();
    if let Err(payload) = panic::catch_unwind(AssertUnwindSafe(work)) {
        // The payload's own destructor may panic in turn, and so on without end.
        let _ = panic::catch_unwind(AssertUnwindSafe(|| drop(payload))).map_err(std::mem::forget);
    }
    with_running_world(|world| world.control.panic_line.set(panic_line));
}

thread_local! {
    /// How many `Ending` payloads this thread has seen caught and dropped.
    pub(super) static ENDINGS_DROPPED: Cell<u64> = const { Cell::new(0) };
}

/// The payload that a killed process unwinds with.
pub(super) struct Ending;

impl Drop for Ending {
    fn drop(&mut self) {
        ENDINGS_DROPPED.set(ENDINGS_DROPPED.get() + 1);
    }
}

/// Only a hook learns where a panic happened. This one passes every panic on to the hook before it.
fn install_panic_hook() {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| {
        let previous = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            with_running_world(|world| {
                world.control.panic_line.set(info.location().map(Location::to_string));
                world.request_attention();
            });
            previous(info);
        }));
    });
}

impl World {
    /// This same world, by a pointer that the processor can load at once. One that was kept across a
    /// switch is known only when both stacks have been found, so each step would wait for the last.
    ///
    /// # Safety
    /// Only between the steps of this world's [`run_scope`](Self::run_scope).
    #[inline(always)]
    pub(super) unsafe fn reload_world(&self) -> &Self {
        debug_assert!(RUNNING.get() == Some(self.into()));
        // SAFETY: the caller's promise; a world that a step runs inside this one puts the pointer back.
        unsafe { RUNNING.get().unwrap_unchecked().as_ref() }
    }

    /// Whether a run call of this world is in progress. Its `Simulation` is then borrowed mutably, but
    /// `process::exit` runs the destructors of thread-locals regardless of borrows.
    pub(crate) fn is_running(&self) -> bool {
        let mut is_running = false;
        for_each_running_world(|world| is_running |= std::ptr::eq(world, self));
        is_running
    }

    /// Runs `work` with this world marked as the one that the thread is running.
    ///
    /// # Safety
    /// The world must not be [running](Self::is_running).
    #[inline(always)]
    pub(super) unsafe fn run_scope<R>(&self, work: impl FnOnce() -> R) -> R {
        let outer_panic = thread::panicking();
        self.control.outer_panic.set(outer_panic);
        if !outer_panic {
            install_panic_hook();
        }
        self.control.outer_world.set(RUNNING.get());
        let _restore = DropGuard::new(RUNNING.replace(Some(self.into())), |outer| RUNNING.set(outer));
        work()
    }
}
