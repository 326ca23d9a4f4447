//! Searches the running stack for a frame, and caches each result by the chain of return addresses.
//!
//! The system's unwinder takes microseconds for a walk; a cache hit takes one load per frame.

#![allow(unsafe_code)]

use std::{
    cell::RefCell,
    ffi::{c_int, c_void},
    ops::Range,
    ptr,
    thread::LocalKey,
};

// The interface of the system's unwinder, which the standard library links.
unsafe extern "C" {
    fn _Unwind_Backtrace(
        visit: unsafe extern "C" fn(*mut c_void, *mut c_void) -> c_int,
        walk: *mut c_void,
    ) -> c_int;
    fn _Unwind_GetCFA(frame: *mut c_void) -> usize;
    fn _Unwind_GetGR(frame: *mut c_void, register: c_int) -> usize;
    fn _Unwind_GetIP(frame: *mut c_void) -> usize;
    fn _Unwind_GetRegionStart(frame: *mut c_void) -> usize;
    fn _Unwind_GetLanguageSpecificData(frame: *mut c_void) -> *const u8;
}

const CONTINUE: c_int = 0;
const STOP: c_int = 4;
const FRAME_POINTER: c_int = 6;
const MAX_CACHED_CHAINS: usize = 256;
const MAX_CACHED_SLOTS: usize = 4096;

/// A frame that the unwinder is visiting. Invariant: `context` is valid while the frame is borrowed.
pub(super) struct Frame {
    context: *mut c_void,
    pub return_address: usize,
}

impl Frame {
    pub fn get_function_address(&self) -> usize {
        // SAFETY: the invariant above.
        unsafe { _Unwind_GetRegionStart(self.context) }
    }

    /// The function's exception table in the format of the Itanium C++ ABI, or null.
    pub fn get_exception_table(&self) -> *const u8 {
        // SAFETY: the invariant above.
        unsafe { _Unwind_GetLanguageSpecificData(self.context) }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum SearchResult {
    Found,
    NotFound,
    /// The walk ended, or moved to another stack, before it reached the top of the range.
    Incomplete,
}

/// The offset of a return address below the top of the searched range, and its value.
type ReturnSlot = (usize, usize);

/// A chain of calls that has been searched.
struct CallChain {
    depth: usize,
    /// Indices into [`ChainCache::slots`], the innermost frame first.
    slots: Range<usize>,
    result: SearchResult,
}

/// It allocates only for its first chain, and is cleared when full.
pub(super) struct ChainCache {
    chains: Vec<CallChain>,
    slots: Vec<ReturnSlot>,
}

impl ChainCache {
    pub const fn new() -> Self {
        Self { chains: Vec::new(), slots: Vec::new() }
    }

    fn insert_chain(&mut self, walk: &Walk) {
        if self.chains.len() == MAX_CACHED_CHAINS || self.slots.len() + walk.slots.len() > MAX_CACHED_SLOTS {
            self.chains.clear();
            self.slots.clear();
        }
        self.chains.reserve_exact(MAX_CACHED_CHAINS - self.chains.len());
        self.slots.reserve_exact(MAX_CACHED_SLOTS - self.slots.len());
        let slots = self.slots.len()..self.slots.len() + walk.slots.len();
        self.slots.extend(&walk.slots);
        self.chains.push(CallChain { depth: walk.top - walk.bottom, slots, result: walk.result });
    }
}

/// A predicate on frames, with a cache that no other search uses.
pub(super) struct FrameSearch {
    pub predicate: fn(&Frame) -> bool,
    pub cache: &'static LocalKey<RefCell<ChainCache>>,
    /// Longer chains are not cached.
    pub max_chain_length: usize,
    /// Whether to cache a chain in which a function has a frame pointer, and so may call `alloca`.
    pub caches_dynamic_frames: bool,
}

impl FrameSearch {
    /// Searches the frames above the one that holds `bottom`, up to the one that holds `top`.
    /// Returns `None` if the thread's cache has been destroyed.
    ///
    /// # Safety
    /// `bottom..top` must lie in the running stack, and `bottom` must always be the address of the same local.
    #[inline]
    pub unsafe fn search_range(&self, bottom: usize, top: usize) -> Option<SearchResult> {
        let is_on_stack = |&(offset, address): &ReturnSlot| {
            // SAFETY: the offset is less than the depth, so it is in the range. At one depth, the first
            // return address has one offset. While the values agree, the same functions are running,
            // so with frames of fixed size the next offset holds a return address too. In a frame that is
            // realigned or resized it may hold another word of the stack, which is only compared.
            unsafe { ptr::with_exposed_provenance::<usize>(top - offset).read_volatile() == address }
        };
        let look_up_or_walk = |cache: &mut ChainCache| {
            let is_running_chain = |chain: &&CallChain| {
                chain.depth == top - bottom && cache.slots[chain.slots.clone()].iter().all(is_on_stack)
            };
            if let Some(chain) = cache.chains.iter().find(is_running_chain) {
                return chain.result;
            }
            let walk = self.walk_frames(bottom, top);
            if (walk.has_fixed_frames || self.caches_dynamic_frames)
                && (1..=self.max_chain_length).contains(&walk.slots.len())
            {
                cache.insert_chain(&walk);
            }
            walk.result
        };
        self.cache.try_with(|cache| look_up_or_walk(&mut cache.borrow_mut())).ok()
    }

    /// Whether any frame that the unwinder reaches matches, on any stack. It uses no cache.
    pub fn matches_any_frame(&self) -> bool {
        self.walk_frames(0, usize::MAX).result == SearchResult::Found
    }

    fn walk_frames(&self, bottom: usize, top: usize) -> Walk {
        let mut walk = Walk {
            predicate: self.predicate,
            bottom,
            top,
            slots: Vec::new(),
            result: SearchResult::Incomplete,
            frame_pointer: 0,
            has_fixed_frames: true,
        };
        // SAFETY: this only reads the stack, and passes the walk on to `visit_frame`.
        unsafe { _Unwind_Backtrace(visit_frame, (&raw mut walk).cast()) };
        walk
    }
}

struct Walk {
    predicate: fn(&Frame) -> bool,
    bottom: usize,
    top: usize,
    slots: Vec<ReturnSlot>,
    result: SearchResult,
    /// That of the frame visited last.
    frame_pointer: usize,
    has_fixed_frames: bool,
}

/// # Safety
/// Only the unwinder may call this, with the `Walk` that it was given.
unsafe extern "C" fn visit_frame(context: *mut c_void, walk: *mut c_void) -> c_int {
    // SAFETY: the caller's promise.
    let walk = unsafe { &mut *walk.cast::<Walk>() };
    // SAFETY: the unwinder passes a valid context.
    let (low_end, return_address) = unsafe { (_Unwind_GetCFA(context), _Unwind_GetIP(context)) };
    if low_end > walk.top {
        walk.result = SearchResult::NotFound;
        return STOP;
    }
    // The entry point of a thread has no return address.
    if return_address == 0 {
        return STOP;
    }
    // SAFETY: the unwinder restores the frame pointer with each context.
    let frame_pointer = unsafe { _Unwind_GetGR(context, FRAME_POINTER) };
    // Only a frame with a pointer of its own can vary in size.
    let inner_pointer = std::mem::replace(&mut walk.frame_pointer, frame_pointer);
    if let Some(&(offset, _)) = walk.slots.last() {
        walk.has_fixed_frames &= !(walk.top - offset..low_end).contains(&inner_pointer);
    }
    if low_end <= walk.bottom {
        // The walk's own frames come first. A later one down there means a switch of stacks.
        return if walk.slots.is_empty() { CONTINUE } else { STOP };
    }
    walk.slots.push((walk.top - low_end + size_of::<usize>(), return_address));
    if (walk.predicate)(&Frame { context, return_address }) {
        walk.result = SearchResult::Found;
        return STOP;
    }
    CONTINUE
}
