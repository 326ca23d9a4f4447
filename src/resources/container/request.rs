//! What a process requests of a container.

use crate::kernel::Happening;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Direction {
    Get,
    Put,
}

impl Direction {
    pub fn get_event_kind(self) -> Happening {
        if self == Self::Get { Happening::Got } else { Happening::Put }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct AmountRequest {
    pub direction: Direction,
    pub amount: f64,
    pub is_partial: bool,
}
