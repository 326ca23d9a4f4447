//! Detects that the thread is destroying its thread-locals, at its end or inside `process::exit`.
//!
//! A process that blocked inside `LocalKey::with` then holds a reference that may dangle, so shutdown
//! must not run its destructors.

#![allow(unsafe_code)]

use std::cell::Cell;

use crate::kernel::stack;

thread_local! {
    /// It has no destructor, so it stays readable.
    static EXIT_DETECTED: Cell<bool> = const { Cell::new(false) };
}

/// Checks whether the thread is exiting, and records a positive result for [`is_exit_detected`].
pub(super) fn detect_thread_exit() -> bool {
    // The pool's destructor has run if the caller's thread-local was first used before the pool.
    if !is_exit_detected() && (stack::is_pool_destroyed() || is_inside_tls_destructor()) {
        EXIT_DETECTED.set(true);
    }
    is_exit_detected()
}

pub(super) fn is_exit_detected() -> bool {
    EXIT_DETECTED.get()
}

cfg_select! {
    all(target_os = "linux", target_env = "gnu", target_arch = "x86_64", target_pointer_width = "64") => {
        use std::{cell::RefCell, sync::LazyLock};

        use super::{
            backtrace::{ChainCache, FrameSearch, SearchResult},
            scope::for_each_running_world,
        };

        /// The function of glibc that calls the destructors; 0 in a statically linked program. The symbol
        /// is private to glibc, so linking to it would tie the program to one build of that library.
        static DESTRUCTOR_CALLER: LazyLock<usize> = LazyLock::new(|| {
            // SAFETY: the name is a C string, and the address is only compared.
            unsafe { libc::dlsym(libc::RTLD_DEFAULT, c"__call_tls_dtors".as_ptr()) }.addr()
        });

        thread_local!(static CHAINS: RefCell<ChainCache> = const { RefCell::new(ChainCache::new()) });

        const DESTRUCTOR_SEARCH: FrameSearch = FrameSearch {
            predicate: |frame| frame.get_function_address() == *DESTRUCTOR_CALLER,
            cache: &CHAINS,
            max_chain_length: 1024,
            // The frames at the root of a thread often have frame pointers.
            caches_dynamic_frames: true,
        };

        #[inline(never)]
        fn is_inside_tls_destructor() -> bool {
            if *DESTRUCTOR_CALLER == 0 {
                return false;
            }
            let marker = 0_u8;
            let bottom = (&raw const marker).expose_provenance();
            let mut running_stack = stack::get_thread_bounds().filter(|bounds| bounds.contains(&bottom));
            for_each_running_world(|world| {
                if let Some(bounds) = world.get_body_stack_range().filter(|bounds| bounds.contains(&bottom)) {
                    running_stack = Some(bounds);
                }
            });
            let Some(bounds) = running_stack else { return DESTRUCTOR_SEARCH.matches_any_frame() };
            // SAFETY: the bounds are those of a stack that contains `marker`.
            let result = unsafe { DESTRUCTOR_SEARCH.search_range(bottom, bounds.end) };
            // A destroyed cache is evidence too.
            result.is_none_or(|result| result == SearchResult::Found)
        }
    }
    _ => {
        fn is_inside_tls_destructor() -> bool {
            false
        }
    }
}
