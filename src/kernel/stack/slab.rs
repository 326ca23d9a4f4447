//! Stacks on Linux: carved from large mappings, with a guard page below each.
//!
//! A guard made with `mprotect` splits its mapping, and Linux allows about 65,000 mappings. Guard
//! markers (Linux 6.13) do not, so they are used wherever the kernel accepts them.

#![allow(unsafe_code)]

use std::{
    ffi::c_void,
    io, ptr,
    rc::Rc,
    sync::{
        LazyLock,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use corosensei::stack::{self, StackPointer, valgrind::ValgrindStackRegistration};

use super::{PoolTicket, RESERVED, error::AllocationError, limits::find_exceeded_limit};
use crate::kernel::running::suppress_panic;

const MADV_POPULATE_WRITE: i32 = 23;
const MADV_GUARD_INSTALL: i32 = 102;
const SLAB_BYTES: usize = 16 << 20;
/// Stack tops are staggered over this many cache lines, or they would all share a few cache sets.
const STAGGER_LINES: usize = 24;

/// Cleared when the kernel refuses a guard marker. `JSIM_STACK_GUARDS=mprotect` forces that case.
static GUARD_MARKERS: LazyLock<AtomicBool> = LazyLock::new(|| {
    // An emulator may accept any advice and ignore it, which would leave the stacks unguarded.
    // SAFETY: the advice is invalid and the range is empty.
    let checks_advice = unsafe { libc::madvise(ptr::null_mut(), 0, -1) } != 0;
    AtomicBool::new(
        checks_advice && std::env::var_os("JSIM_STACK_GUARDS").is_none_or(|kind| kind != "mprotect"),
    )
});

struct Slab {
    start: *mut c_void,
    len: usize,
}

impl Slab {
    fn map(len: usize) -> io::Result<Self> {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | libc::MAP_STACK;
        // SAFETY: a new anonymous mapping at an address of the kernel's choice disturbs nothing.
        let start =
            unsafe { libc::mmap(ptr::null_mut(), len, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) };
        if start == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        // A huge page would make whole stacks resident. Kernels without them refuse this, harmlessly.
        // SAFETY: advice on the mapping just made, which changes none of its contents.
        unsafe { libc::madvise(start, len, libc::MADV_NOHUGEPAGE) };
        Ok(Self { start, len })
    }

    /// Gives one advice on many unused pages in one call (Linux 6.15), and says whether all took it.
    fn advise_pages(&self, offsets: impl Iterator<Item = usize>, page: usize, advice: i32) -> bool {
        const PIDFD_SELF: libc::c_long = -10_000;
        let range = |offset| libc::iovec { iov_base: self.start.wrapping_byte_add(offset), iov_len: page };
        let pages: Vec<_> = offsets.map(range).collect();
        // SAFETY: the pages lie inside this slab and are unused, and `pages` outlives the call.
        let advised = unsafe {
            libc::syscall(libc::SYS_process_madvise, PIDFD_SELF, pages.as_ptr(), pages.len(), advice, 0)
        };
        usize::try_from(advised) == Ok(pages.len() * page)
    }

    /// Makes the page at `offset`, which nothing uses yet, a guard.
    fn guard(&self, offset: usize, page: usize) -> io::Result<()> {
        let address = self.start.wrapping_byte_add(offset);
        if GUARD_MARKERS.load(Relaxed) {
            // SAFETY: the page lies inside this slab and is unused.
            if unsafe { libc::madvise(address, page, MADV_GUARD_INSTALL) } == 0 {
                return Ok(());
            }
            let error = io::Error::last_os_error();
            if error.kind() == io::ErrorKind::OutOfMemory {
                return Err(error);
            }
            suppress_panic(|| log::debug!("no guard markers ({error}): stacks are guarded with mprotect"));
            GUARD_MARKERS.store(false, Relaxed);
        }
        // SAFETY: as above.
        if unsafe { libc::mprotect(address, page, libc::PROT_NONE) } == 0 {
            return Ok(());
        }
        Err(io::Error::last_os_error())
    }
}

impl Drop for Slab {
    fn drop(&mut self) {
        // SAFETY: every stack carved from this slab holds an `Rc` to it, so none is left.
        unsafe { libc::munmap(self.start, self.len) };
    }
}

pub(in crate::kernel) struct Stack {
    /// Read at every switch, so it is not behind the box.
    base: StackPointer,
    share: Box<Share>,
}

struct Share {
    limit: StackPointer,
    ticket: Option<PoolTicket>,
    _valgrind: ValgrindStackRegistration,
    _slab: Rc<Slab>,
}

impl Stack {
    pub(super) fn ticket(&self) -> Option<&PoolTicket> {
        self.share.ticket.as_ref()
    }
}

// SAFETY: `allocate` gives each stack a range of its own of at least 30 KiB, aligned to a cache
// line, whose lowest page is a guard. The slab stays mapped for as long as the stack exists.
unsafe impl stack::Stack for Stack {
    #[inline(always)]
    fn base(&self) -> StackPointer {
        self.base
    }

    fn limit(&self) -> StackPointer {
        self.share.limit
    }
}

/// Maps a slab and adds its stacks to `free`.
pub(in crate::kernel) fn allocate(
    size: usize,
    ticket: Option<PoolTicket>,
    free: &mut Vec<Stack>,
) -> io::Result<()> {
    // SAFETY: `sysconf` only reads a setting.
    let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
    let stride = size.next_multiple_of(page) + page;
    let count = (SLAB_BYTES / size).clamp(1, 64);
    let explain_failure =
        |source, requested_bytes| AllocationError::new(source, find_exceeded_limit(requested_bytes), size);
    let slab = Rc::new(Slab::map(stride * count).map_err(|source| explain_failure(source, stride * count))?);
    let guards = (0..count).map(|index| index * stride);
    // Beyond the pool the population is large and still growing, so each call is worth saving.
    let in_bulk = ticket.is_none();
    if !(in_bulk
        && GUARD_MARKERS.load(Relaxed)
        && slab.advise_pages(guards.clone(), page, MADV_GUARD_INSTALL))
    {
        guards
            .clone()
            .try_for_each(|offset| slab.guard(offset, page))
            .map_err(|source| explain_failure(source, 0))?;
    }
    if in_bulk {
        slab.advise_pages(guards.map(|offset| offset + stride - page), page, MADV_POPULATE_WRITE);
    }
    free.extend((0..count).map(|index| {
        let low = slab.start.cast::<u8>().wrapping_add(index * stride);
        let pointer =
            |offset| StackPointer::new(low.expose_provenance() + offset).expect("a mapping is not at null");
        let share = Share {
            limit: pointer(0),
            ticket: ticket.clone(),
            _valgrind: ValgrindStackRegistration::new(low, stride),
            _slab: slab.clone(),
        };
        Stack { base: pointer(stride - RESERVED - index % STAGGER_LINES * 64), share: Box::new(share) }
    }));
    Ok(())
}
