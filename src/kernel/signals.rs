//! Reads a signal's disposition, for which no safe interface exists.

#![allow(unsafe_code)]

/// Whether the program ignores `signal`, as one started by `nohup` ignores `SIGHUP`.
pub(crate) fn is_signal_ignored(signal: libc::c_int) -> bool {
    let mut action = std::mem::MaybeUninit::<libc::sigaction>::zeroed();
    // SAFETY: with a null new action, the call only writes `action`, for which all zeros are valid too.
    unsafe {
        libc::sigaction(signal, std::ptr::null(), action.as_mut_ptr());
        action.assume_init().sa_sigaction == libc::SIG_IGN
    }
}
