//! The rule by which a message matches a receiver.
//!
//! Each names a receiving and a sending process, or a wildcard. They match unless they name different ones.

use crate::kernel::ProcessId;

/// Matches any process.
const WILDCARD: u64 = u64::MAX;

/// The numbers of the receiving and the sending process.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct MatchKey(u64, u64);

impl MatchKey {
    #[inline(always)]
    pub fn new(receiver: Option<ProcessId>, sender: Option<ProcessId>) -> Self {
        Self(receiver.map_or(WILDCARD, ProcessId::number), sender.map_or(WILDCARD, ProcessId::number))
    }

    #[inline(always)]
    pub fn names_receiver(self) -> bool {
        self.0 != WILDCARD
    }

    #[inline(always)]
    pub fn names_sender(self) -> bool {
        self.1 != WILDCARD
    }

    #[inline(always)]
    pub fn matches(self, other: Self) -> bool {
        let agree = |a, b| a == b || a == WILDCARD || b == WILDCARD;
        agree(self.0, other.0) && agree(self.1, other.1)
    }

    /// Which of the two are named, as two bits.
    #[inline(always)]
    pub fn shape(self) -> usize {
        usize::from(self.names_receiver()) | usize::from(self.names_sender()) << 1
    }

    /// Replaces what `shape` does not name with wildcards.
    #[inline(always)]
    pub fn within(self, shape: usize) -> Self {
        Self(if shape & 1 == 0 { WILDCARD } else { self.0 }, if shape & 2 == 0 { WILDCARD } else { self.1 })
    }
}

/// A stored message or a blocked receiver.
pub(super) trait Member {
    fn get_match_key(&self) -> MatchKey;

    /// Rises with each arrival.
    fn order(&self) -> i64;
}
