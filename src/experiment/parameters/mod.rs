//! Reading and setting the fields of a user's parameter struct by name.

mod arithmetic;
mod assignment;
mod deserializer;
mod error;
pub(crate) mod number;
mod path;
mod serializer;
mod sweep;
pub(crate) mod syntax;
mod tree;
mod value;
mod verify;

pub(super) use assignment::Target;
pub(crate) use sweep::{Scope, Sweep};
pub use tree::Parameters;
pub(crate) use tree::list_parameters;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/parameters.md")]
struct Manual;
