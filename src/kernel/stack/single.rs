//! Stacks on systems other than Linux: one guarded mapping each.

#![allow(unsafe_code)]

use std::io;

use corosensei::stack::{self, DefaultStack, StackPointer};

use super::{PoolTicket, RESERVED, error::AllocationError};

pub(in crate::kernel) struct Stack(Box<(DefaultStack, Option<PoolTicket>)>);

impl Stack {
    pub(super) fn ticket(&self) -> Option<&PoolTicket> {
        self.0.1.as_ref()
    }
}

// SAFETY: every method answers for the `DefaultStack` inside, which has a guard page.
unsafe impl stack::Stack for Stack {
    fn base(&self) -> StackPointer {
        StackPointer::new(self.0.0.base().get() - RESERVED).expect("a stack is not at null")
    }

    fn limit(&self) -> StackPointer {
        self.0.0.limit()
    }

    #[cfg(windows)]
    fn teb_fields(&self) -> stack::StackTebFields {
        self.0.0.teb_fields()
    }

    #[cfg(windows)]
    fn update_teb_fields(&mut self, stack_limit: usize, guaranteed_stack_bytes: usize) {
        self.0.0.update_teb_fields(stack_limit, guaranteed_stack_bytes);
    }
}

pub(in crate::kernel) fn allocate(
    size: usize,
    ticket: Option<PoolTicket>,
    free: &mut Vec<Stack>,
) -> io::Result<()> {
    let stack =
        DefaultStack::new(size).map_err(|source| AllocationError::Unknown { source, stack_size: size })?;
    free.push(Stack(Box::new((stack, ticket))));
    Ok(())
}
