//! Lists and indexes that know nothing of simulation.

mod keyed_list;
mod list;
pub(crate) mod priority_list;

pub(crate) use keyed_list::{KeyedList, ListKey};
pub(crate) use list::List;
pub use priority_list::{PriorityList, Rank};
