//! Whether unwinding a process would run any code.
//!
//! Unwinding takes microseconds, and most processes own nothing that has a destructor. The compiler
//! records, for each call, the code that runs if it unwinds: its *landing pad*. A stack on which no
//! call has one is *bare*, and the unwinder would do nothing but step over it.

#![allow(unsafe_code)]

use std::cell::RefCell;

use super::backtrace::{ChainCache, Frame, FrameSearch, SearchResult};

thread_local!(static CHAINS: RefCell<ChainCache> = const { RefCell::new(ChainCache::new()) });

const LANDING_PAD_SEARCH: FrameSearch = FrameSearch {
    predicate: has_landing_pad,
    cache: &CHAINS,
    max_chain_length: 32,
    caches_dynamic_frames: false,
};

/// Whether the frames above the one that holds `bottom`, up to the one that holds `top`, are bare.
/// If that cannot be told, they are not.
///
/// # Safety
/// Both must be addresses of locals on the running stack, `bottom` always of the same one.
pub(super) unsafe fn can_skip_unwind(bottom: usize, top: usize) -> bool {
    // SAFETY: the caller's promise.
    unsafe { LANDING_PAD_SEARCH.search_range(bottom, top) == Some(SearchResult::NotFound) }
}

fn has_landing_pad(frame: &Frame) -> bool {
    let table = frame.get_exception_table();
    let offset = frame.return_address.wrapping_sub(frame.get_function_address() + 1);
    // SAFETY: a frame's table is null or well formed.
    !table.is_null() && unsafe { may_land(table, offset) }
}

/// Reads a function's table of calls: unless it lists the one at `offset` with no landing pad, it may land.
///
/// # Safety
/// `table` must be the language-specific data of a frame, in the Itanium C++ ABI's format.
unsafe fn may_land(table: *const u8, offset: usize) -> bool {
    const OMITTED: u8 = 0xff;
    const LEB128: u8 = 1;
    let next = std::cell::Cell::new(table);
    // SAFETY: the caller's promise. Any encoding but the usual ones ends the reading.
    let byte = || unsafe { next.replace(next.get().add(1)).read() };
    let number = || {
        let (mut value, mut shift) = (0, 0);
        loop {
            let byte = byte();
            value |= usize::from(byte & 0x7f).unbounded_shl(shift);
            if byte < 0x80 {
                return value;
            }
            shift += 7;
        }
    };
    if byte() != OMITTED {
        return true;
    }
    if byte() != OMITTED {
        let _types = number();
    }
    if byte() != LEB128 {
        return true;
    }
    let length = number();
    let end = next.get().wrapping_add(length);
    while next.get() < end {
        let [start, length, landing_pad, _action] = std::array::from_fn(|_| number());
        if (start..start + length).contains(&offset) {
            return landing_pad != 0;
        }
    }
    true
}

#[cfg(test)]
mod tests {
    use std::hint::black_box;

    #[inline(never)]
    fn ask(top: usize) -> bool {
        let here = 0_u8;
        assert!(black_box(true), "a call that cannot unwind gets no landing pad");
        // SAFETY: both are locals of this thread's stack.
        black_box(unsafe { super::can_skip_unwind((&raw const here).expose_provenance(), top) })
    }

    #[inline(never)]
    fn plain(top: usize) -> bool {
        black_box(ask(top))
    }

    #[inline(never)]
    fn owning(top: usize) -> bool {
        let _text = black_box(String::from("to drop"));
        ask(top)
    }

    #[inline(never)]
    fn through(link: fn(usize) -> bool) -> bool {
        let here = 0_u8;
        black_box(link((&raw const here).expose_provenance()))
    }

    #[test]
    fn only_calls_with_nothing_to_drop_are_bare() {
        assert_eq!([plain, owning, plain, owning].map(through), [true, false, true, false]);
    }
}
