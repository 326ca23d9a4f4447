//! The 32-bit values by which the kernel refers to a resource's waits and holdings.

/// What a wait is registered for, or what a process owns.
#[derive(Clone, Copy)]
pub(super) enum Ticket {
    /// An entry in the queue or, when owned, a server.
    Plain(u32),
    Service(u32),
    /// The busy time until a failure.
    Timer(u32),
    /// The wait for the start of an outage or, when owned, the outage.
    Outage(u32),
}

const KIND_SHIFT: u32 = 30;

impl Ticket {
    #[inline(always)]
    pub fn get_index(self) -> u32 {
        u32::from(self) & ((1 << KIND_SHIFT) - 1)
    }
}

impl From<Ticket> for u32 {
    #[inline(always)]
    fn from(ticket: Ticket) -> Self {
        match ticket {
            Ticket::Plain(index) => index,
            Ticket::Service(index) => 1 << KIND_SHIFT | index,
            Ticket::Timer(index) => 2 << KIND_SHIFT | index,
            Ticket::Outage(index) => 3 << KIND_SHIFT | index,
        }
    }
}

impl From<u32> for Ticket {
    #[inline(always)]
    fn from(bits: u32) -> Self {
        let index = Self::Plain(bits).get_index();
        match bits >> KIND_SHIFT {
            0 => Self::Plain(index),
            1 => Self::Service(index),
            2 => Self::Timer(index),
            _ => Self::Outage(index),
        }
    }
}
