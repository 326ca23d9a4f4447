//! The address range of the thread's own stack.

#![allow(unsafe_code)]

use std::{cell::OnceCell, ops::Range};

thread_local! {
    static BOUNDS: OnceCell<Option<Range<usize>>> = const { OnceCell::new() };
}

/// Queries the bounds once per thread. The query allocates, so a signal handler cannot make it.
pub(in crate::kernel) fn record_thread_bounds() {
    BOUNDS.with(|bounds| _ = bounds.get_or_init(query_bounds));
}

/// The bounds that [`record_thread_bounds`] found, if the system provides them.
pub(in crate::kernel) fn get_thread_bounds() -> Option<Range<usize>> {
    BOUNDS.with(|bounds| bounds.get().cloned().flatten())
}

fn query_bounds() -> Option<Range<usize>> {
    cfg_select! {
        target_os = "linux" => {
            let mut attributes = std::mem::MaybeUninit::uninit();
            let (mut start, mut size) = (std::ptr::null_mut(), 0);
            // SAFETY: the attributes are read and destroyed only after the first call initialised them.
            unsafe {
                if libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) != 0 {
                    return None;
                }
                let status = libc::pthread_attr_getstack(attributes.as_ptr(), &mut start, &mut size);
                libc::pthread_attr_destroy(attributes.as_mut_ptr());
                (status == 0).then(|| start.addr()..start.addr() + size)
            }
        }
        _ => None,
    }
}
