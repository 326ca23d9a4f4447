//! What processes coordinate through, and the queues that all primitives are built from.

mod conditions;
mod ending;
mod grant_table;
mod join;
mod mailbox;
mod object_pool;
mod pending_item;
mod predicate;
mod queue;
mod semaphore;
mod shared;
mod side;
mod signal;
mod wait_line;

pub use ending::{Ended, all_ended};
pub(crate) use grant_table::{EMPTY_RECEIPT, GrantTable};
pub use join::{Task, TaskResult};
pub use mailbox::{Mailbox, Message, Post, Receive};
pub(crate) use pending_item::{Offered, PendingItem, PendingItemPool};
pub(crate) use predicate::Predicate;
pub use queue::{Link, Queue};
pub use semaphore::{Permit, Semaphore};
pub use shared::{Condition, Shared};
pub(crate) use side::Side;
pub use signal::{Firing, Signal};
use wait_line::PREFETCH_THRESHOLD;
pub use wait_line::{WaitEntry, WaitLine, check_priority};
