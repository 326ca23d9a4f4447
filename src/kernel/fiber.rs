//! Fibers: coroutines that run one process after another, each on a stack of its own.
//!
//! A fiber is compiled for one type of body, so a model's code and its switches share one frame and
//! the processor predicts their returns. When its process ends, it waits for the next of that type.

#![allow(unsafe_code)]

use std::{
    cell::{Cell, UnsafeCell},
    io,
    ops::Deref,
    ptr::{self, NonNull},
};

use corosensei::{CoroutineResult, Yielder, stack::Stack as _};

use super::{
    World,
    stack::{RESERVED, Stack, Stacks},
    waiting::WaitRecord,
};

/// What a suspended process is resumed for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Resume {
    /// With its world, which it can then use before its own stack has been found and read.
    Run(NonNull<World>),
    Unwind,
}

/// Why a fiber has switched back to the step loop.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pause {
    Blocked,
    Finished,
    /// It was to unwind, and found that no frame on its stack has anything to run or drop.
    Bare,
}

pub(super) type Switch = Yielder<Resume, Pause>;
pub(super) type Coroutine = corosensei::Coroutine<Resume, Pause, !, Stack>;

/// The type of body that a fiber runs, known by the address of its functions.
pub(super) type Kind = usize;

/// It lies in the bytes that its stack reserves above its base: on the page of the process's
/// frames, and at an address that never changes.
#[repr(C)]
pub(super) struct Fiber {
    coroutine: UnsafeCell<Coroutine>,
    kind: Kind,
    next_idle: Cell<Option<FiberRef>>,
    pub wait: WaitRecord,
    /// An address in the frame that calls the bodies. The frames above it own nothing.
    pub body_frame: Cell<usize>,
}

const _: () = assert!(size_of::<Fiber>() <= RESERVED && align_of::<Fiber>() <= 16);

/// A pointer to a fiber.
///
/// Invariant: a fiber is either the fiber of one record or in the idle lists of that record's world.
/// It is taken apart only once its process has ended, which no wait outlives.
#[derive(Clone, Copy)]
pub(super) struct FiberRef(NonNull<Fiber>);

impl Deref for FiberRef {
    type Target = Fiber;

    #[inline(always)]
    fn deref(&self) -> &Fiber {
        // SAFETY: the invariant above; fibers are only ever shared.
        unsafe { self.0.as_ref() }
    }
}

impl FiberRef {
    fn new(stack: Stack, kind: Kind, coroutine: impl FnOnce(Stack) -> Coroutine) -> Self {
        let place = ptr::with_exposed_provenance_mut::<Fiber>(stack.base().get());
        let fiber = Fiber {
            coroutine: coroutine(stack).into(),
            kind,
            next_idle: Cell::new(None),
            wait: WaitRecord::default(),
            body_frame: Cell::new(0),
        };
        // SAFETY: a stack has `RESERVED` bytes above its base, which is aligned and not null. They
        // stay mapped while the coroutine owns the stack, and nothing else uses them.
        unsafe {
            place.write(fiber);
            Self(NonNull::new_unchecked(place))
        }
    }

    /// The top of its stack.
    #[inline(always)]
    pub fn address(self) -> *const u8 {
        self.0.as_ptr().cast()
    }

    /// Runs the fiber until it pauses. This is the one place where a process is resumed.
    ///
    /// # Safety
    /// It must not be running, and its record must be its world's current one.
    #[inline(always)]
    pub unsafe fn resume(self, signal: Resume) -> Pause {
        // SAFETY: the caller's promise. Nothing else touches the coroutine while it runs, and it
        // counts as done only then, since it never returns.
        let CoroutineResult::Yield(pause) = unsafe {
            let coroutine = &mut *self.coroutine.get();
            std::hint::assert_unchecked(!coroutine.done());
            coroutine.resume(signal)
        };
        pause
    }

    /// # Safety
    /// The fiber must be idle or bare, and is not to be used again.
    unsafe fn into_stack(self) -> Stack {
        // SAFETY: the caller's promise. An idle fiber has finished its process, by returning or by
        // unwinding, and its root frames own nothing. Nor do those of a bare one: so no destructor is skipped.
        unsafe {
            let mut coroutine = self.coroutine.get().read();
            coroutine.force_reset();
            coroutine.into_stack()
        }
    }
}

/// The idle fibers and unused stacks of one world.
#[derive(Default)]
pub(super) struct Fibers {
    /// Lists of idle fibers, by a hash of their kind.
    idle: [Option<FiberRef>; 32],
    /// How many fibers exist.
    count: usize,
    stacks: Stacks,
}

impl Fibers {
    /// Beyond this many, an idle fiber would be out of the cache by its next use.
    const MAX_KEPT: usize = 16_384;

    #[inline(always)]
    fn list_of(kind: Kind) -> usize {
        kind / 8 % 32
    }

    #[inline(always)]
    fn list(&mut self, kind: Kind) -> &mut Option<FiberRef> {
        &mut self.idle[Self::list_of(kind)]
    }

    /// Sets the size of the stacks, unless one has been used.
    pub fn set_stack_size(&mut self, byte_count: usize) -> bool {
        self.stacks.resize(byte_count)
    }

    /// An idle fiber of this kind, if one is at hand.
    #[inline(always)]
    pub fn take_idle(&mut self, kind: Kind) -> Option<FiberRef> {
        let list = self.list(kind);
        let fiber = list.filter(|fiber| fiber.kind == kind)?;
        *list = fiber.next_idle.get();
        Some(fiber)
    }

    /// Makes a fiber. Before more memory is mapped, the idle fibers of other kinds give up theirs.
    pub fn make(&mut self, kind: Kind, coroutine: impl FnOnce(Stack) -> Coroutine) -> io::Result<FiberRef> {
        let own = Self::list_of(kind);
        let spare = self.idle[own]
            .map(|_| own)
            .or_else(|| self.idle.iter().position(Option::is_some).filter(|_| self.stacks.is_empty()));
        let stack = match spare.and_then(|list| self.dismantle_first(list)) {
            Some(stack) => stack,
            None => self.stacks.take()?,
        };
        self.count += 1;
        Ok(FiberRef::new(stack, kind, coroutine))
    }

    /// # Safety
    /// The fiber must have paused as `Finished`, and its record must have let go of it.
    #[inline(always)]
    pub unsafe fn give_back(&mut self, fiber: FiberRef) {
        fiber.next_idle.set(self.list(fiber.kind).replace(fiber));
        if self.count > Self::MAX_KEPT {
            self.retire(Self::list_of(fiber.kind));
        }
    }

    /// # Safety
    /// The fiber must have paused as `Bare`, and its record must have let go of it.
    pub unsafe fn discard(&mut self, fiber: FiberRef) {
        self.count -= 1;
        // SAFETY: the caller's promise.
        self.stacks.give_back(unsafe { fiber.into_stack() });
    }

    /// Frees the stack of the first fiber of a list, and says whether there was one.
    #[cold]
    fn retire(&mut self, list: usize) -> bool {
        self.dismantle_first(list).map(|stack| self.stacks.give_back(stack)).is_some()
    }

    fn dismantle_first(&mut self, list: usize) -> Option<Stack> {
        let fiber = self.idle[list]?;
        self.idle[list] = fiber.next_idle.get();
        self.count -= 1;
        // SAFETY: it was in an idle list, and is no longer.
        Some(unsafe { fiber.into_stack() })
    }
}

impl Drop for Fibers {
    fn drop(&mut self) {
        for list in 0..self.idle.len() {
            while self.retire(list) {}
        }
    }
}
