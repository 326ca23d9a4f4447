//! Stacks for processes: a free list per simulation, over a bounded pool per thread.

mod error;
#[cfg(unix)]
mod thread;

use std::{cell::RefCell, io, rc::Rc};

#[cfg(unix)]
pub(super) use thread::{get_thread_bounds, record_thread_bounds};

cfg_select! {
    target_os = "linux" => {
        mod limits;
        mod slab;
        pub(super) use slab::{Stack, allocate};
    }
    _ => {
        mod single;
        pub(super) use single::{Stack, allocate};
    }
}

/// Only the pages that a process touches cost memory.
pub(super) const DEFAULT_SIZE: usize = 256 << 10;
/// Every stack has this many bytes of its own above its base.
pub(super) const RESERVED: usize = if cfg!(target_os = "linux") { 192 } else { 256 };
/// A panic with a backtrace needs 24 KiB.
pub(super) const SIZES: std::ops::RangeInclusive<usize> = 32 << 10..=1 << 30;
/// A thread keeps stacks of this much address space between simulations: 4,096 of the default size.
const POOL_BYTES: usize = 1 << 30;

/// Every stack that may stay in the pool holds a clone, so the count is the pool's size.
type PoolTicket = Rc<()>;

#[derive(Default)]
struct Pool {
    size: usize,
    stacks: Vec<Stack>,
    ticket: PoolTicket,
}

thread_local! {
    static POOL: RefCell<Pool> = RefCell::default();
}

/// Whether the thread is exiting and has run the pool's destructor.
pub(super) fn is_pool_destroyed() -> bool {
    POOL.try_with(|_| ()).is_err()
}

/// The unused stacks of one simulation.
pub(super) struct Stacks {
    free: Vec<Stack>,
    size: usize,
    used: bool,
}

impl Default for Stacks {
    fn default() -> Self {
        Self { free: Vec::new(), size: DEFAULT_SIZE, used: false }
    }
}

impl Stacks {
    /// Sets the size, unless a stack has been handed out.
    pub fn resize(&mut self, size: usize) -> bool {
        if !self.used {
            self.size = size;
        }
        !self.used
    }

    pub fn is_empty(&self) -> bool {
        self.free.is_empty()
    }

    pub fn take(&mut self) -> io::Result<Stack> {
        loop {
            match self.free.pop() {
                Some(stack) => return Ok(stack),
                None => self.replenish()?,
            }
        }
    }

    pub fn give_back(&mut self, stack: Stack) {
        self.free.push(stack);
    }

    #[cold]
    fn replenish(&mut self) -> io::Result<()> {
        self.used = true;
        // A simulation in a thread-local may run after the pool is gone.
        let ticket = POOL.try_with(|pool| {
            let mut pool = pool.borrow_mut();
            if pool.size != self.size {
                *pool = Pool { size: self.size, ..Pool::default() };
            }
            let keep = pool.stacks.len().saturating_sub(32);
            self.free.extend(pool.stacks.drain(keep..));
            (Rc::strong_count(&pool.ticket) <= POOL_BYTES / self.size).then(|| pool.ticket.clone())
        });
        if self.free.is_empty() {
            allocate(self.size, ticket.ok().flatten(), &mut self.free)?;
        }
        Ok(())
    }
}

impl Drop for Stacks {
    fn drop(&mut self) {
        // Without a pool, the stacks are simply unmapped.
        let _ = POOL.try_with(|pool| {
            let Pool { stacks, ticket, .. } = &mut *pool.borrow_mut();
            stacks.extend(
                self.free.drain(..).filter(|stack| stack.ticket().is_some_and(|own| Rc::ptr_eq(own, ticket))),
            );
        });
    }
}
