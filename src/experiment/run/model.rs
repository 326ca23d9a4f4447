//! The user's model function and measures, bound to one set of parameters.

use std::sync::Arc;

use super::measures::Measures;
use crate::Simulation;
use crate::experiment::parameters::Parameters;

type Build<P> = Box<dyn Fn(&mut Simulation, &P) -> crate::Result<()> + Send + Sync>;
type Compute<P> = Box<dyn Fn(&Measures<'_>, &P) -> Option<f64> + Send + Sync>;

/// The functions that the user gave to an experiment.
pub(crate) struct ModelFunctions<P> {
    pub(crate) build: Build<P>,
    pub(crate) measures: Vec<(String, Compute<P>)>,
}

impl<P: Parameters> ModelFunctions<P> {
    pub(crate) fn bind(self: &Arc<Self>, parameters: P) -> Box<dyn Model> {
        Box::new(BoundModel { functions: self.clone(), parameters })
    }
}

/// The user's model in one scenario.
pub(crate) trait Model: Send + Sync {
    fn build(&self, sim: &mut Simulation) -> crate::Result<()>;
    /// The names of the measures that `add_own_measures` adds, in order.
    fn own_measures(&self) -> Vec<&str>;
    fn add_own_measures(&self, measures: &mut Measures<'_>) -> Result<(), String>;
}

struct BoundModel<P> {
    functions: Arc<ModelFunctions<P>>,
    parameters: P,
}

impl<P: Parameters> Model for BoundModel<P> {
    fn build(&self, sim: &mut Simulation) -> crate::Result<()> {
        (self.functions.build)(sim, &self.parameters)
    }

    fn own_measures(&self) -> Vec<&str> {
        self.functions.measures.iter().map(|(name, _)| name.as_str()).collect()
    }

    fn add_own_measures(&self, measures: &mut Measures<'_>) -> Result<(), String> {
        self.functions.measures.iter().try_for_each(|(name, compute)| {
            let value = compute(measures, &self.parameters);
            measures.add(name, value)
        })
    }
}
