//! From named parameter sets, sweeps and a selection to the list of scenarios.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};

use super::validation::check_unique;
use crate::experiment::Error;
use crate::experiment::parameters::{Parameters, Sweep, Target, syntax};

/// The maximum number of scenarios in a study.
const MAX_SCENARIOS: usize = 100_000;

/// The name of the scenario that has the parameters as they were given.
pub(crate) const BASE: &str = "base";

/// A named parameter set at one point of the grid.
pub(crate) struct Point<P> {
    pub(crate) name: String,
    /// The name of the parameter set that it was made from.
    stem: String,
    pub(crate) parameters: P,
    /// Why a sweep does not apply to it. That matters only if it is selected.
    error: Option<Error>,
}

/// The scenarios of a study.
pub(crate) struct Selection<P> {
    pub(crate) points: Vec<Point<P>>,
    /// The indices in `points` that the name of the base matches.
    pub(crate) base_candidates: Vec<usize>,
}

impl<P> Selection<P> {
    /// The index in `points` of the scenario that the others are compared with.
    pub(crate) fn get_base_index(&self) -> usize {
        self.base_candidates.first().copied().unwrap_or(0)
    }
}

/// Builds the grid and keeps the scenarios that `selected` names, or all if it is empty.
pub(crate) fn select_points<P: Parameters>(
    named: &[(String, P)],
    sweeps: &[Sweep],
    selected: &[String],
    base: Option<&str>,
) -> Result<Selection<P>, Error> {
    let mut points = build_grid(named, sweeps)?;
    // A point with an error lacks the labels of its sweeps, so that error explains an unknown name.
    let mut find_indices = |name: &str| {
        find_points(&points, name).map_err(|unknown| {
            let is_meant = |point: &&mut Point<P>| named.len() == 1 || name.contains(&point.stem);
            points.iter_mut().filter(is_meant).find_map(|point| point.error.take()).unwrap_or(unknown)
        })
    };
    let selected_indices = selected.iter().map(|name| find_indices(name)).collect::<Result<Vec<_>, _>>()?;
    let selected_indices: HashSet<usize> = selected_indices.into_iter().flatten().collect();
    let base_indices: HashSet<usize> = base.map(find_indices).transpose()?.into_iter().flatten().collect();
    let mut selection = Selection { points: Vec::new(), base_candidates: Vec::new() };
    for (index, mut point) in points.into_iter().enumerate() {
        if selected.is_empty() || selected_indices.contains(&index) {
            point.error.take().map_or(Ok(()), Err)?;
            selection.base_candidates.extend(base_indices.contains(&index).then_some(selection.points.len()));
            selection.points.push(point);
        }
    }
    Ok(selection)
}

/// Every named parameter set at every point of the grid, the last sweep changing fastest.
fn build_grid<P: Parameters>(named: &[(String, P)], sweeps: &[Sweep]) -> Result<Vec<Point<P>>, Error> {
    check_unique("scenario", named.iter().map(|(name, _)| name.as_str()))?;
    if let Some(empty) = sweeps.iter().find(|sweep| sweep.values.is_empty()) {
        return Err(Error::Setting(format!("the sweep of `{}` has no values", empty.name)));
    }
    if sweeps.iter().fold(named.len(), |size, sweep| size.saturating_mul(sweep.values.len())) > MAX_SCENARIOS
    {
        return Err(Error::Setting(format!("the grid has more than {MAX_SCENARIOS} scenarios")));
    }
    let mut points: Vec<Point<P>> = named
        .iter()
        .map(|(name, parameters)| Point {
            name: name.clone(),
            stem: name.clone(),
            parameters: parameters.clone(),
            error: None,
        })
        .collect();
    for (index, sweep) in sweeps.iter().enumerate() {
        let lone_base = matches!(&points[..], [only] if only.name == BASE);
        let changes_swept_value = sweeps[..index].iter().any(|earlier| {
            earlier.values.len() > 1
                && (earlier.path.contains(&sweep.path) || sweep.path.contains(&earlier.path))
        });
        let mut next = Vec::new();
        for point in points {
            let result =
                point.error.map_or_else(|| apply_sweep(&point.parameters, sweep, changes_swept_value), Err);
            let variants = match result {
                Ok(variants) => variants,
                Err(error) => {
                    next.push(Point { error: Some(error), ..point });
                    continue;
                }
            };
            let is_labelled = variants.len() > 1 || changes_swept_value;
            next.extend(variants.into_iter().map(|(parameters, label)| {
                let name = match (is_labelled, lone_base) {
                    (false, _) => point.name.clone(),
                    (true, true) => label,
                    (true, false) => format!("{}, {label}", point.name),
                };
                Point { name, stem: point.stem.clone(), parameters, error: None }
            }));
        }
        points = next;
    }
    Ok(points)
}

/// Returns `parameters` with each distinct value of the sweep, and a label such as `tellers=3`. Where it
/// `changes_swept_value`, an earlier label has a value already, so a relative sweep gives `tellers+=1`.
fn apply_sweep<P: Parameters>(
    parameters: &P,
    sweep: &Sweep,
    changes_swept_value: bool,
) -> Result<Vec<(P, String)>, Error> {
    let target = Target::new(parameters, &sweep.name)?;
    let (mut indices, mut variants) = (HashMap::new(), Vec::<(P, String)>::new());
    for input in &sweep.values {
        let (parameters, changed) = target.assign::<P>(input)?;
        let operation = input.format_operation().filter(|_| changes_swept_value);
        let label = changed.name + &operation.unwrap_or_else(|| format!("={}", changed.value));
        match indices.entry(changed.value) {
            Entry::Vacant(entry) => {
                entry.insert(variants.len());
                variants.push((parameters, label));
            }
            Entry::Occupied(entry) if variants[*entry.get()].0 == parameters => {}
            Entry::Occupied(_) => return Err(Error::Duplicate { kind: "scenario", name: label }),
        }
    }
    Ok(variants)
}

/// The indices of the points that `pattern` names: by their own name or their stem's, or failing
/// that without regard to case and spaces, or failing that as a comma-separated list.
fn find_points<P>(points: &[Point<P>], pattern: &str) -> Result<Vec<usize>, Error> {
    let find = |pattern: &str| {
        let by = |same: &dyn Fn(&Point<P>) -> bool| {
            Some((0..points.len()).filter(|&i| same(&points[i])).collect::<Vec<_>>())
                .filter(|found| !found.is_empty())
        };
        by(&|point| point.name == pattern)
            .or_else(|| by(&|point| point.stem == pattern))
            .or_else(|| {
                by(&|point| {
                    [&point.name, &point.stem]
                        .iter()
                        .any(|name| normalize_name(name) == normalize_name(pattern))
                })
            })
            .ok_or_else(|| {
                Error::unknown("scenario", pattern, points.iter().map(|point| point.name.as_str()))
            })
    };
    find(pattern).or_else(|unknown| match syntax::split_list(pattern) {
        Ok(names) if names.iter().any(|name| find(name).is_ok()) => {
            Ok(names.into_iter().map(find).collect::<Result<Vec<_>, _>>()?.concat())
        }
        _ => Err(unknown),
    })
}

/// Removes whitespace from a scenario's name and converts it to lower case.
pub(crate) fn normalize_name(name: &str) -> String {
    name.split_whitespace().collect::<String>().to_lowercase()
}
