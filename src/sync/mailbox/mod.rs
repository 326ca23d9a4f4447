//! Typed messages, through shared boxes and each process's own.

mod contents;
mod handle;
mod index;
mod match_key;
mod matching;
mod message;
mod object;
mod own_box;
mod requests;
mod statistics;

pub use handle::Mailbox;
pub use message::Message;
pub use requests::{Post, Receive};
