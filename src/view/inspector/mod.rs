//! The inspector: a page on this machine from which a simulation is stepped and looked into.
//!
//! The server's threads only check and parse requests. The simulation stays on the thread that
//! owns it, which answers between short slices of the run.

mod breakpoints;
mod fields;
mod history;
mod http;
mod panels;
mod protocol;
mod server;
mod session;

use std::io;

use self::{
    server::Server,
    session::{Model, Session, Settings},
};
use crate::{Result, Simulation, kernel::non_negative};

/// An inspector that listens on loopback, for when [`Simulation::inspect`] needs a port, a title or an end.
///
/// ```no_run
/// # fn main() -> jsim::Result<()> {
/// let mut sim = jsim::Simulation::new(42);
/// jsim::view::Inspector::open(8080)?.title("Bank").end(480.0).inspect(&mut sim)?;
/// sim.run_until(480.0)?;
/// # Ok(()) }
/// ```
#[must_use = "an inspector shows nothing until it is given a simulation"]
pub struct Inspector {
    server: Server,
    settings: Settings,
}

impl Inspector {
    /// Listens on `port` of 127.0.0.1, or on a free one if `port` is 0.
    ///
    /// # Errors
    /// If the port is taken or not allowed.
    pub fn open(port: u16) -> io::Result<Self> {
        let server = Server::start(port).map_err(|cause| {
            io::Error::new(cause.kind(), format!("the inspector cannot listen on port {port}: {cause}"))
        })?;
        Ok(Self { server, settings: Settings::default() })
    }

    /// The address of the page, with its secret token.
    pub fn url(&self) -> &str {
        self.server.url()
    }

    /// Names the model on the page.
    pub fn title(mut self, title: impl Into<String>) -> Self {
        self.settings.title = title.into();
        self
    }

    /// Keeps the page from running past `time`, where the program's own `run_until` ends.
    ///
    /// # Panics
    /// If `time` is negative or not finite.
    #[track_caller]
    pub fn end(mut self, time: f64) -> Self {
        self.settings.end = Some(crate::kernel::or_fail(non_negative("the end of a run", time)).abs());
        self
    }

    /// See [`Simulation::inspect`].
    pub fn inspect(self, sim: &mut Simulation) -> Result<()> {
        Session::of(sim, self.settings).serve(&self.server)
    }

    /// See [`Simulation::inspect_model`].
    pub fn inspect_model(
        self,
        seed: u64,
        mut model: impl FnMut(&mut Simulation) -> Result<()>,
    ) -> Result<Simulation> {
        let mut build = |prepare: &mut dyn FnMut(&mut Simulation)| {
            let mut sim = Simulation::new(seed);
            prepare(&mut sim);
            model(&mut sim).map(|()| sim)
        };
        let (sim, outcome) = self.inspect_built(&mut build)?;
        outcome.map(|()| sim)
    }

    /// Returns the simulation as the page left it, and the first failure on its way there.
    pub(crate) fn inspect_built(self, build: &mut Model<'_>) -> Result<(Simulation, Result<()>)> {
        let mut sim = Simulation::new(0);
        let outcome = Session::of_model(&mut sim, build, self.settings)?.serve(&self.server);
        Ok((sim, outcome))
    }
}

impl std::fmt::Debug for Inspector {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Inspector").field("settings", &self.settings).finish_non_exhaustive()
    }
}

impl Simulation {
    /// Prints a local URL and blocks while that page steps and shows this simulation. On Quit, the
    /// program goes on from where the page stopped, with the results that it would have had anyway.
    ///
    /// # Errors
    /// If no port can be opened, or a process failed in a step that the page ran.
    #[doc(alias = "runGUI")]
    pub fn inspect(&mut self) -> Result<()> {
        Inspector::open(0)?.inspect(self)
    }

    /// As [`inspect`](Self::inspect), for a model that `model` builds in an empty simulation. The page
    /// can then also go back to any step: it builds the model again and replays.
    ///
    /// # Errors
    /// As `inspect`, or if `model` fails.
    pub fn inspect_model(seed: u64, model: impl FnMut(&mut Simulation) -> Result<()>) -> Result<Simulation> {
        Inspector::open(0)?.inspect_model(seed, model)
    }
}
