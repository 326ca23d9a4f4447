//! The values for one parameter, as a program or a person gives them.

use serde::Serialize;

use super::arithmetic::Operator;
use super::assignment::Input;
use super::path::Path;
use super::syntax;
use super::tree::build_tree;
use super::value::Value;
use crate::experiment::Error;

/// Values for one parameter. One overrides it; several sweep it.
#[derive(Debug)]
pub(crate) struct Sweep {
    pub(crate) name: String,
    /// Identifies the parameter across spellings of its name.
    pub(crate) path: Path,
    pub(crate) values: Vec<Input>,
}

/// The trees of an experiment's parameter sets, in which names are looked up.
pub(crate) struct Scope(Vec<Value>);

impl Scope {
    pub(crate) fn new<'a, P: Serialize + 'a>(
        parameter_sets: impl Iterator<Item = &'a P>,
    ) -> Result<Self, Error> {
        parameter_sets.map(build_tree).collect::<Result<_, _>>().map(Self)
    }

    /// Finds a parameter in the first set that has it.
    pub(crate) fn resolve_name(&self, name: &str) -> Result<Path, Error> {
        let results = self.0.iter().map(|tree| Path::resolve(tree, name));
        results
            .reduce(|first, next| first.or_else(|error| next.or(Err(error))))
            .expect("an experiment has parameters")
    }

    /// An unknown name is no error yet: an earlier sweep can choose a variant that has the field.
    fn create_sweep(&self, name: &str, values: Vec<Input>) -> Sweep {
        let path = self.resolve_name(name).unwrap_or_else(|_| Path::guess(name));
        Sweep { name: name.trim().to_owned(), path, values }
    }

    pub(crate) fn convert_values(
        &self,
        name: &str,
        values: impl IntoIterator<Item: Serialize>,
    ) -> Result<Sweep, Error> {
        let values = values.into_iter().map(|value| build_tree(&value).map(Input::Exact));
        Ok(self.create_sweep(name, values.collect::<Result<_, _>>()?))
    }

    /// Parses `NAME=VALUES`, given the text on each side of the `=`. An operator can end `target`.
    pub(crate) fn parse_assignment(&self, target: &str, values: &str) -> Result<Sweep, Error> {
        let relative = Operator::ALL
            .into_iter()
            .find_map(|operator| Some((target.strip_suffix(operator.to_symbol())?, operator)));
        // A key can end like an operator, as `A+` and `O-` do.
        let (name, operator) = match (relative, self.resolve_name(target)) {
            (Some((name, operator)), Ok(_)) if self.resolve_name(name).is_ok() => {
                return Err(Error::Setting(format!(
                    "`{target}=` is ambiguous: write `{target} =` to set `{target}`, or `{name} {}=` to change `{name}`",
                    operator.to_symbol()
                )));
            }
            (Some((name, operator)), Err(_)) => (name, Some(operator)),
            _ => (target, None),
        };
        let items = syntax::split_sweep(values).map_err(|cause| Error::Value {
            name: name.trim().to_owned(),
            value: values.trim().to_owned(),
            cause: cause.to_string(),
        })?;
        let inputs = items.into_iter().map(|item| match operator {
            Some(operator) => Input::Relative(operator, item.to_owned()),
            None => Input::Text(item.to_owned()),
        });
        Ok(self.create_sweep(name, inputs.collect()))
    }
}

impl Sweep {
    /// Returns the operator of a relative sweep.
    pub(crate) fn get_operator(&self) -> Option<Operator> {
        if let [Input::Relative(operator, _), ..] = self.values[..] { Some(operator) } else { None }
    }

    /// Whether this sweep leaves nothing of an `earlier` one.
    pub(crate) fn overrides(&self, earlier: &Self) -> bool {
        self.get_operator().is_none() && self.path.contains(&earlier.path)
    }
}
