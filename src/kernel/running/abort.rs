//! The message that identifies the process and the replication when the program aborts.
//!
//! Signal handlers call this code, so it neither allocates nor locks.

use std::{
    cell::Cell,
    fmt::{self, Write},
    mem::{DropGuard, ManuallyDrop},
    rc::Rc,
    sync::Arc,
};

use super::scope::for_each_running_world;

const REPLICATION_PLACEHOLDER: &str = "{replication}";

thread_local! {
    /// The context of the innermost run call on this thread that has one. It has no destructor,
    /// because registering one would allocate.
    static ACTIVE_CONTEXT: ManuallyDrop<Cell<Option<Rc<AbortContext>>>> =
        const { ManuallyDrop::new(Cell::new(None)) };
}

/// Makes `context` the active one until the guard is dropped.
pub(super) fn activate_context(context: &Rc<AbortContext>) -> impl Sized + use<> {
    let replace_context = |context| ACTIVE_CONTEXT.with(|active| active.replace(context));
    DropGuard::new(replace_context(Some(context.clone())), move |outer| drop(replace_context(outer)))
}

/// Text that is appended to an abort message.
pub(super) struct AbortContext {
    pub template: Arc<str>,
    /// Replaces each [`REPLICATION_PLACEHOLDER`] in `template`.
    pub replication: u64,
}

impl fmt::Display for AbortContext {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut parts = self.template.split(REPLICATION_PLACEHOLDER);
        f.write_str(parts.next().unwrap_or_default())?;
        parts.try_for_each(|part| write!(f, "{}{part}", self.replication))
    }
}

/// Writes a line for each simulation that this thread is running, the innermost first, and then the
/// active context. It writes nothing outside a run call.
pub(super) fn write_abort_location(output: &mut dyn Write) {
    for_each_running_world(|world| {
        let _ = output.write_str("jsim: aborting ");
        if let Some(record) = world.current.get() {
            let _ = write!(output, "in process {} #{} ", &*record.name(), record.number.get());
        }
        let (seed, replication) = (world.seed(), world.replication_number());
        let _ = writeln!(output, "at time {} (seed {seed}, replication {replication})", world.now());
    });
    ACTIVE_CONTEXT.with(|active| {
        let context = active.take();
        if let Some(context) = &context {
            let _ = writeln!(output, "{context}");
        }
        active.set(context);
    });
}

/// If a process is unwinding, writes the two causes for which the Rust runtime aborts it.
#[cfg(unix)]
pub(super) fn write_unwind_hint(output: &mut dyn Write) {
    super::scope::with_running_world(|world| {
        let is_unwinding = |record: &crate::kernel::table::RecordRef| {
            cfg!(panic = "unwind")
                && (world.is_unwinding() || record.kill_pending.get() && std::thread::panicking())
        };
        if let Some(record) = world.current.get().filter(is_unwinding) {
            let _ = writeln!(
                output,
                "jsim: the stack of process {} #{} (last at {}) could not be unwound; a destructor must not \
                 panic, and a callback that blocks or panics must be `extern \"C-unwind\"`, not `extern \"C\"`",
                &*record.name(),
                record.number.get(),
                record.line.get(),
            );
        }
    });
}
