//! Converts a parameter struct to a tree of values.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{serializer, value};
use crate::experiment::{Error, Parameter};

/// What a model's parameter struct must be: `#[derive(Clone, PartialEq, Serialize, Deserialize)]`.
///
/// Serde gives the fields their names, and `PartialEq` proves that setting one
/// of them changes no other. A model without parameters takes `()`.
pub trait Parameters: Clone + PartialEq + Serialize + DeserializeOwned + Send + Sync + 'static {}

impl<P: Clone + PartialEq + Serialize + DeserializeOwned + Send + Sync + 'static> Parameters for P {}

pub(super) fn build_tree(parameters: &impl Serialize) -> Result<value::Value, Error> {
    serializer::to_value(parameters).map_err(|cause| Error::Parameters(cause.to_string()))
}

/// Every parameter with its value, in alphabetical order.
pub(crate) fn list_parameters(parameters: &impl Serialize) -> Result<Vec<Parameter>, Error> {
    Ok(build_tree(parameters)?.list_leaves())
}
