//! The tickets of an object with two queues: one of consumers and one of producers.

/// Set in the tickets of producers.
const PUT_BIT: u32 = 1 << 31;

/// A queue, and a ticket within it.
#[derive(Clone, Copy)]
pub(crate) enum Side {
    Get(u32),
    Put(u32),
}

impl Side {
    #[inline(always)]
    pub fn decode(ticket: u32) -> Self {
        if ticket & PUT_BIT == 0 { Self::Get(ticket) } else { Self::Put(ticket & !PUT_BIT) }
    }

    #[inline(always)]
    pub fn encode(self) -> u32 {
        match self {
            Self::Get(ticket) => ticket,
            Self::Put(ticket) => ticket | PUT_BIT,
        }
    }
}
