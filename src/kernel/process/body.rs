//! The body of a process, and the root of the stack that runs it.

#![allow(unsafe_code)]

use std::{
    marker::PhantomData,
    mem::needs_drop,
    panic::{self, AssertUnwindSafe},
    ptr::{self, NonNull},
    rc::Rc,
};

use super::{Context, Process};
use crate::kernel::{
    Result, World,
    fiber::{Coroutine, Pause, Resume, Switch},
    stack::Stack,
    table::{Content, InlineClosure, fits},
};

/// A larger body runs from its box.
const LARGEST_ON_STACK: usize = 1024;

pub(in crate::kernel) trait ProcessBody: 'static {
    /// Whether the running body holds a value that has a destructor, whatever its locals.
    const OWNS: bool;

    fn run(self, p: &mut Process) -> Result<()>;
}

impl<F: FnOnce(&mut Process) -> Result<()> + 'static> ProcessBody for F {
    const OWNS: bool = needs_drop::<F>();

    #[inline(always)]
    fn run(self, p: &mut Process) -> Result<()> {
        self(p)
    }
}

/// A large body. Its box is freed before it runs, which leaves nothing to unwind for.
struct Boxed<F>(Box<F>);

impl<F> Boxed<F> {
    #[inline(always)]
    fn unbox(self) -> F {
        *self.0
    }
}

impl<F: FnOnce(&mut Process) -> Result<()> + 'static> ProcessBody for Boxed<F> {
    const OWNS: bool = needs_drop::<F>();

    #[inline(always)]
    fn run(self, p: &mut Process) -> Result<()> {
        if const { size_of::<F>() <= LARGEST_ON_STACK } { self.unbox()(p) } else { (self.0)(p) }
    }
}

/// A body that many processes share. Each makes its clone when it starts, so that none is boxed.
pub(in crate::kernel) struct Cloned<F>(pub Rc<F>);

impl<F: Clone> Cloned<F> {
    /// Even the last to start clones, since a model's `Clone` may number or reseed its copies.
    #[inline(always)]
    fn into_clone(self) -> F {
        F::clone(&self.0)
    }
}

impl<F: ProcessBody + Clone> ProcessBody for Cloned<F> {
    const OWNS: bool = F::OWNS;

    #[inline(always)]
    fn run(self, p: &mut Process) -> Result<()> {
        self.into_clone().run(p)
    }
}

impl InlineClosure {
    /// Stores the body of a process in an empty closure.
    #[inline(always)]
    pub fn set_process<F: FnOnce(&mut Process) -> Result<()> + 'static>(&self, body: F) {
        if const { fits::<F>() } { self.set_small(body) } else { self.set_small(Boxed(Box::new(body))) }
    }

    /// As [`set_process`](Self::set_process), for a body that fits.
    #[inline(always)]
    pub fn set_small<F: ProcessBody>(&self, body: F) {
        let content = const {
            &Content::Process { coroutine: Process::coroutine::<F>, discard: InlineClosure::discard_as::<F> }
        };
        // SAFETY: the content is made for `F`.
        unsafe { self.put(content, body) }
    }
}

impl Process {
    /// Makes the coroutine of a fiber that runs bodies of type `F`, one after another.
    fn coroutine<F: ProcessBody>(world: &World, stack: Stack) -> Coroutine {
        let pointer = NonNull::from(world);
        Coroutine::with_stack(stack, move |yielder: &Switch, _| {
            // SAFETY: a fiber is resumed only by its own world.
            let world = unsafe { pointer.as_ref() };
            loop {
                let Err(payload) =
                    panic::catch_unwind(AssertUnwindSafe(|| Self::run_bodies::<F>(world, yielder)));
                world.report_root_unwind(payload);
                yielder.suspend(Pause::Finished);
            }
        })
    }

    /// It has a frame apart from the one that catches, so that a body's calls can be bare. It never
    /// returns, since a return after a switch would be mispredicted.
    #[inline(never)]
    fn run_bodies<F: ProcessBody>(mut world: &World, yielder: &Switch) -> ! {
        let here = 0_u8;
        let fiber = world.current.get().and_then(|record| record.fiber.get());
        fiber.inspect(|fiber| fiber.body_frame.set((&raw const here).expose_provenance()));
        loop {
            let record = world.current.get().expect("a fiber is resumed for a process");
            // SAFETY: the step loop gives an idle fiber only a record whose body is of its kind.
            let body = unsafe { record.closure.take::<F>() };
            let mut context = Context { world: world.into(), record, yielder: yielder.into() };
            let with_tail = ptr::slice_from_raw_parts_mut((&raw mut context).cast::<PhantomData<()>>(), 0);
            // SAFETY: a `Process` is a `Context` followed by a slice that takes no room.
            let process = unsafe { &mut *(with_tail as *mut Process) };
            let run = || body.run(process).unwrap_or_else(|error| world.report_error(Some(record), error));
            // A body that owns something is seldom bare, and unwinds sooner to a catch in this frame.
            if F::OWNS {
                world.contain(Some(record), run)
            } else {
                run()
            }
            let Resume::Run(same) = yielder.suspend(Pause::Finished) else {
                unreachable!("an idle fiber is not unwound")
            };
            // SAFETY: a fiber is resumed only by its own world.
            world = unsafe { same.as_ref() };
        }
    }
}
