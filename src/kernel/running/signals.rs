//! Signal handlers that explain a stack overflow or an abort during a run call.

#![allow(unsafe_code)]

use std::{
    ffi::{c_int, c_void},
    fmt::{self, Write},
    mem, ptr,
    sync::{Once, OnceLock},
};

use super::{
    abort::{write_abort_location, write_unwind_hint},
    scope::{for_each_running_world, with_running_world},
};
use crate::kernel::stack;

/// Covers a guard page and the rounding of a stack to pages, at the largest page size in use.
const GUARD_MARGIN: usize = 128 << 10;

type SignalHandler = unsafe extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);

/// The action that a signal had before jsim's handler was installed.
struct PreviousAction {
    signal: c_int,
    action: OnceLock<libc::sigaction>,
}

static SEGMENTATION_FAULT: PreviousAction = PreviousAction::new(libc::SIGSEGV);
static BUS_ERROR: PreviousAction = PreviousAction::new(libc::SIGBUS);
static ABORT: PreviousAction = PreviousAction::new(libc::SIGABRT);

impl PreviousAction {
    const fn new(signal: c_int) -> Self {
        Self { signal, action: OnceLock::new() }
    }

    fn replace_with(&self, handler: SignalHandler, flags: c_int) {
        // SAFETY: all zeros is a valid `sigaction`, and `handler` has the signature for `SA_SIGINFO`.
        unsafe {
            let mut action: libc::sigaction = mem::zeroed();
            libc::sigaction(self.signal, ptr::null(), &mut action);
            self.action.get_or_init(|| action);
            action.sa_sigaction = handler as usize;
            action.sa_flags = libc::SA_SIGINFO | flags;
            libc::sigaction(self.signal, &action, ptr::null_mut());
        }
    }

    fn restore(&self) {
        if let Some(action) = self.action.get() {
            // SAFETY: the system returned this action for this signal.
            unsafe { libc::sigaction(self.signal, action, ptr::null_mut()) };
        }
    }

    /// Calls the previous handler. If there was none, restores the previous action and returns `false`.
    ///
    /// # Safety
    /// `info` and `context` must be the arguments of a running handler of this signal.
    unsafe fn forward_signal(&self, info: *mut libc::siginfo_t, context: *mut c_void) -> bool {
        let Some(action) = self.action.get() else { return false };
        match action.sa_sigaction {
            libc::SIG_DFL | libc::SIG_IGN => {
                self.restore();
                return false;
            }
            // SAFETY: the caller's promise, and the flag says that the handler has this signature.
            handler if action.sa_flags & libc::SA_SIGINFO != 0 => unsafe {
                mem::transmute::<usize, SignalHandler>(handler)(self.signal, info, context);
            },
            // SAFETY: without the flag, a handler takes only the signal number.
            handler => unsafe { mem::transmute::<usize, extern "C" fn(c_int)>(handler)(self.signal) },
        }
        true
    }
}

/// Installs the handlers once per program, and records the stack bounds that they need for this thread.
pub(super) fn install_handlers() {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| {
        // A fault is handled on the alternate stack that std gives each thread.
        SEGMENTATION_FAULT.replace_with(handle_fault, libc::SA_ONSTACK);
        BUS_ERROR.replace_with(handle_fault, libc::SA_ONSTACK);
        ABORT.replace_with(handle_abort, 0);
    });
    stack::record_thread_bounds();
}

/// Standard error without allocation or locking: the signal may have interrupted either.
struct RawStderr {
    buffer: [u8; 512],
    length: usize,
}

impl RawStderr {
    fn write_with(write_text: impl FnOnce(&mut Self)) {
        let mut output = Self { buffer: [0; _], length: 0 };
        write_text(&mut output);
        output.flush();
    }

    fn flush(&mut self) {
        let length = mem::take(&mut self.length);
        if length > 0 {
            // SAFETY: `length` does not exceed the size of the buffer.
            unsafe { libc::write(libc::STDERR_FILENO, self.buffer.as_ptr().cast(), length) };
        }
    }
}

impl Write for RawStderr {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for byte in text.bytes() {
            if self.length == self.buffer.len() {
                self.flush();
            }
            self.buffer[self.length] = byte;
            self.length += 1;
        }
        Ok(())
    }
}

/// Writes `cause` and the abort location, and uninstalls [`handle_abort`]: the alternate stack has no
/// room for a second signal frame.
fn report_overflow(cause: fmt::Arguments<'_>) {
    RawStderr::write_with(|output| {
        let _ = writeln!(output, "jsim: {cause}");
        write_abort_location(output);
    });
    ABORT.restore();
}

/// # Safety
/// Only the system may call this, for `SIGSEGV` or `SIGBUS`.
unsafe extern "C" fn handle_fault(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the system passes an initialised `siginfo_t`. If another program sent the signal, the field
    // holds no address, but it is only compared.
    let address = unsafe { (*info).si_addr() }.addr();
    for_each_running_world(|world| {
        let Some(record) = world.current.get() else { return };
        let top = record.fiber.get().map_or(0, |fiber| fiber.address().addr());
        let size = world.stack_size.get();
        if (top.saturating_sub(size + GUARD_MARGIN)..top).contains(&address) {
            report_overflow(format_args!(
                "process {} #{} overflowed its stack of {} KiB at time {:?}; \
                 raise the size with Simulation::set_stack_size",
                &*record.name(),
                record.number.get(),
                size >> 10,
                world.now(),
            ));
            std::process::abort();
        }
    });
    if let Some(bounds) = with_running_world(|_| stack::get_thread_bounds()).flatten()
        && (bounds.start.saturating_sub(GUARD_MARGIN)..bounds.end).contains(&address)
    {
        // The handler of std then names the thread, and aborts.
        report_overflow(format_args!(
            "an action or a callback overflowed the thread's stack of {} KiB",
            bounds.len() >> 10
        ));
    }
    let previous = if signal == libc::SIGSEGV { &SEGMENTATION_FAULT } else { &BUS_ERROR };
    // SAFETY: these are this handler's arguments. The raised signal is blocked until this handler
    // returns, and then gets the restored action.
    unsafe {
        if !previous.forward_signal(info, context) {
            libc::raise(signal);
        }
    }
}

/// # Safety
/// Only the system may call this, for `SIGABRT`.
unsafe extern "C" fn handle_abort(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    // A signal from another program can interrupt the kernel while a process record is inconsistent.
    // SAFETY: the system passes a valid `siginfo_t`, which has a sender for this signal.
    if u32::try_from(unsafe { (*info).si_pid() }) == Ok(std::process::id()) {
        RawStderr::write_with(|output| {
            write_unwind_hint(output);
            write_abort_location(output);
        });
    }
    // SAFETY: these are this handler's arguments. The raised signal is blocked until this handler
    // returns, and then gets the restored action.
    unsafe {
        if !ABORT.forward_signal(info, context) {
            libc::raise(signal);
        }
    }
}
