//! Assigns one value to one parameter.

use super::arithmetic::Operator;
use super::deserializer::parse_bool;
use super::error::ValueError;
use super::number::NumberError;
use super::path::{Path, find_name};
use super::syntax;
use super::tree::{Parameters, build_tree};
use super::value::Value;
use super::verify::Node;
use crate::experiment::{Error, Parameter};

/// A value for a parameter.
#[derive(Clone, Debug)]
pub(crate) enum Input {
    /// From the program.
    Exact(Value),
    /// From a person.
    Text(String),
    /// An operand for the current value.
    Relative(Operator, String),
}

impl Input {
    /// Returns the operator and the operand of a relative input, such as `+=1`.
    pub(crate) fn format_operation(&self) -> Option<String> {
        if let Self::Relative(operator, operand) = self {
            Some(format!("{}={operand}", operator.to_symbol()))
        } else {
            None
        }
    }
}

/// One parameter of one parameter set.
pub(crate) struct Target {
    tree: Value,
    path: Path,
    current: Value,
}

impl Target {
    /// Finds the parameter, and checks that the others survive an assignment to it.
    pub(crate) fn new<P: Parameters>(parameters: &P, name: &str) -> Result<Self, Error> {
        let mut tree = build_tree(parameters)?;
        let path = Path::resolve(&tree, name)?;
        if P::deserialize(&tree).map_err(|cause| Error::Parameters(cause.to_string()))? != *parameters {
            return Err(Error::Parameters(
                match tree.list_leaves().iter().find(|leaf| leaf.value.contains("NaN")) {
                    Some(leaf) => format!(
                        "`{}` holds NaN, which is not equal to itself; use an `Option` for a missing value",
                        leaf.name
                    ),
                    None => "serde does not restore them, so a field is skipped; \
                         let the model's closure capture what is not a parameter"
                        .to_owned(),
                },
            ));
        }
        let current = path.find_node(&mut tree).expect("the path is from this tree").clone();
        Ok(Self { tree, path, current })
    }

    /// Returns the changed parameters, and the canonical name and value of the target.
    pub(crate) fn assign<P: Parameters>(&self, input: &Input) -> Result<(P, Parameter), Error> {
        let name = self.path.to_name();
        let create_error = |cause: ValueError| {
            let value = match input {
                Input::Exact(value) => value.to_string(),
                Input::Text(text) => text.clone(),
                Input::Relative(operator, operand) => {
                    format!("{} {} {operand}", self.current, operator.to_symbol())
                }
            };
            let hint = match &cause {
                ValueError::Number(NumberError::LeadingPlus(operand)) => {
                    format!(", or {name}+={operand} to add it")
                }
                _ => String::new(),
            };
            Error::Value { name: name.clone(), value, cause: format!("{cause}{hint}") }
        };
        let (value, parameters) = self.evaluate::<P>(input).map_err(create_error)?;
        let mut tree = build_tree(&parameters)?;
        let text = tree.to_string();
        let after = self.path.find_node(&mut tree).map(|node| &*node).filter(|&node| *node != Value::Skipped);
        // Texts are compared, since NaN differs from itself and `PartialEq` may ignore a field.
        let is_equivalent =
            &|probe| Some(build_tree(&self.replace_value::<P>(probe).ok()?).ok()?.to_string() == text);
        let node = Node { input: &value, before: Some(&self.current), after, is_equivalent };
        if node.is_ignored() { Err(ValueError::Ignored) } else { node.verify() }.map_err(create_error)?;
        Ok((parameters, Parameter { name, value: after.unwrap_or(&value).to_string() }))
    }

    fn replace_value<P: Parameters>(&self, value: Value) -> Result<P, ValueError> {
        let mut tree = self.tree.clone();
        *self.path.find_node(&mut tree).expect("the path is from this tree") = value;
        P::deserialize(&tree)
    }

    /// Returns the value that `input` stands for, and the parameters with it.
    fn evaluate<P: Parameters>(&self, input: &Input) -> Result<(Value, P), ValueError> {
        let text = match input {
            Input::Exact(value) => return self.deserialize_value(value.clone()),
            Input::Relative(operator, operand) => {
                return self.deserialize_value(operator.apply(&self.current, operand)?);
            }
            Input::Text(text) => text,
        };
        let parsed = syntax::parse_value(text);
        let is_token = matches!(parsed, Ok(Value::Token(_)));
        let may_be_string =
            matches!(self.current.unwrap_inner(), Value::String(_) | Value::None | Value::Skipped);
        // A string can look like a compound value. Under `flatten` it can look like a number too, as can a `bool`.
        let fallbacks = [
            parse_bool(text).map(Value::Bool),
            (is_token || may_be_string).then(|| Value::String(text.clone())),
        ];
        parsed.and_then(|value| self.deserialize_value(value)).or_else(|error| {
            fallbacks.into_iter().flatten().find_map(|value| self.deserialize_value(value).ok()).ok_or(error)
        })
    }

    /// Under `flatten` and `tag`, serde matches variant names itself, so another spelling shows only as an error.
    fn deserialize_value<P: Parameters>(&self, mut value: Value) -> Result<(Value, P), ValueError> {
        loop {
            let error = match self.replace_value(value.clone()) {
                Ok(parameters) => return Ok((value, parameters)),
                Err(error) => error,
            };
            let ValueError::UnknownVariant { name, variants } = error.get_root_cause() else {
                return Err(error);
            };
            let Some(variant) = find_name(variants, name).filter(|variant| variant != name) else {
                return Err(error);
            };
            let mut replacement_count = 0;
            value.visit_mut(&mut |node| {
                if matches!(node, Value::Token(token) if token == name) {
                    *node = Value::String(variant.to_owned());
                    replacement_count += 1;
                }
            });
            // One of several could be a string that has to stay as it is.
            if replacement_count != 1 {
                return Err(error);
            }
        }
    }
}
