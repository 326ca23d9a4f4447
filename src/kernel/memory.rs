//! Hints that speed up large models, and change nothing else.

#![allow(unsafe_code)]

/// Asks the processor to fetch the cache line at `address`.
#[inline(always)]
#[allow(unused_variables)]
pub(super) fn prefetch(address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch is only a hint, and is allowed for any address.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
}

/// The low bits of the stack pointer, where there is a prefetch to use them for.
#[inline(always)]
pub(super) fn stack_mark() -> u16 {
    #[allow(unused_assignments, unused_mut)]
    let mut pointer = 0_usize;
    #[cfg(target_arch = "x86_64")]
    // SAFETY: this only copies a register.
    unsafe {
        std::arch::asm!("mov {}, rsp", out(reg) pointer, options(nomem, nostack, preserves_flags));
    }
    pointer as u16
}

/// Asks for huge pages for a large table that is read at random, to spare TLB misses.
#[allow(unused_variables)]
pub(super) fn prefer_huge_pages<T>(table: &mut [T]) {
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE: usize = 2 << 20;
        let start = table.as_mut_ptr().cast::<u8>();
        let skipped = start.align_offset(HUGE_PAGE);
        let len = size_of_val(table).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
        if len >= 4 * HUGE_PAGE {
            // SAFETY: the range lies inside `table`, and the advice changes none of its contents.
            unsafe { libc::madvise(start.add(skipped).cast(), len, libc::MADV_HUGEPAGE) };
        }
    }
}
