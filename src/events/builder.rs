//! Putting a pipeline together, and starting it.

use super::{
    Clock, Context, Module, Pipeline, Scope,
    types::{Modules, PipelineObject},
};
use crate::kernel::{Name, Result, World};

/// A [`Pipeline`] that has not been started. Starting uses it up, so that happens once:
///
/// ```compile_fail,E0382
/// fn twice<C: jsim::events::Context>(builder: jsim::events::PipelineBuilder<C>, world: &jsim::World) {
///     builder.start(world);
///     builder.start(world);
/// }
/// ```
#[must_use = "a pipeline does nothing until `start` is called"]
pub struct PipelineBuilder<C: Context> {
    name: Name,
    context: C,
    options: C::Options,
    modules: Modules<C>,
    max_time: Option<C::Time>,
}

struct RunOnly<F>(F);

impl<C: Context, F> Module<C> for RunOnly<F>
where
    F: FnMut(&mut Scope<'_, C>, &mut C::Event) -> Result<()> + 'static,
{
    fn run(&mut self, cx: &mut Scope<'_, C>, event: &mut C::Event) -> Result<()> {
        self.0(cx, event)
    }
}

impl<C: Context> Pipeline<C> {
    /// Begins a pipeline with no modules and no maximum time.
    pub fn builder(name: impl Into<Name>, context: C, options: C::Options) -> PipelineBuilder<C> {
        PipelineBuilder { name: name.into(), context, options, modules: Vec::new(), max_time: None }
    }
}

impl<C: Context> PipelineBuilder<C> {
    /// Adds a module behind those that are there.
    pub fn module(mut self, module: impl Module<C>) -> Self {
        self.modules.push(Box::new(module));
        self
    }

    /// Adds a closure as a module that needs no set-up and no shutdown.
    pub fn module_fn(
        self,
        run: impl FnMut(&mut Scope<'_, C>, &mut C::Event) -> Result<()> + 'static,
    ) -> Self {
        self.module(RunOnly(run))
    }

    /// Sets the last time at which events are processed. Later ones are [dropped](Pipeline::dropped).
    pub fn max_time(self, time: C::Time) -> Self {
        Self { max_time: Some(time), ..self }
    }

    /// Reads the wall clock, and sets up each module in order.
    ///
    /// # Errors
    /// If the maximum time is in the past, or a set-up fails. The modules that were set up are then
    /// shut down, and what they enqueued is dropped.
    #[track_caller]
    pub fn start(self, world: &World) -> Result<Pipeline<C>> {
        let mut max_time = f64::INFINITY;
        if let Some(time) = self.max_time {
            max_time = time.after(0.0)?;
        }
        if max_time != f64::INFINITY {
            world.future_time(max_time)?;
        }
        let make =
            |key| PipelineObject::new(Pipeline { key }, self.context, self.options, self.modules, max_time);
        let key = world.add(self.name, make);
        world.object(key).set_up(world)?;
        Ok(Pipeline { key })
    }
}
