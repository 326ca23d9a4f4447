//! Why a wait ends without what it asked for.

use std::fmt;

use crate::kernel::Cause;

/// Why a wait was missed.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Reason {
    /// Its timeout or deadline came.
    TimedOut,
    /// It was interrupted.
    Interrupted(Cause),
    /// The queue was full.
    Balked,
    /// It was removed from the queue, or the object was removed.
    Removed,
    /// Its work was evicted, where the policy is to give up.
    Evicted,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TimedOut => write!(f, "timed out"),
            Self::Interrupted(cause) => write!(f, "was interrupted by {cause:?}"),
            Self::Balked => write!(f, "found the queue full"),
            Self::Removed => write!(f, "was removed from its queue"),
            Self::Evicted => write!(f, "was evicted and given up"),
        }
    }
}
