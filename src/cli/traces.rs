//! `--events`, `--trace` and `--log`: the traces of one run.

use std::cell::RefCell;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use clap::Args;

use super::error::{Error, Exit};
use super::stdio::is_stdout;
use super::stdio::print_diagnostic;
use super::terminal::Terminal;
use super::values;
use crate::experiment::{self, Monitor, Study};
use crate::format::AtomicFile;
use crate::view::Trace;
use crate::{Event, Observer, World};

#[derive(Debug, Args)]
#[command(next_help_heading = "Traces of one run, which --scenario and --only-replication choose")]
#[group(multiple = true, conflicts_with_all = ["shard", "slurm", "merge", "check_order"])]
pub(super) struct TraceFlags {
    /// Write what happens as sentences
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,

    /// Write what happens as CSV, with process, resource and server number
    #[arg(long, value_name = "FILE")]
    events: Option<PathBuf>,

    /// Write a timeline for Perfetto (Chrome trace JSON)
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,

    /// With --trace: the seconds in the model's unit of time, such as 60 [default: 1]
    #[arg(long, value_name = "SECONDS", requires = "trace", value_parser = seconds)]
    trace_unit: Option<f64>,
}

fn seconds(text: &str) -> Result<f64, String> {
    const USAGE: &str =
        "expected a number of seconds above 0, such as 60 for minutes or 0.001 for milliseconds";
    let seconds = values::parse_duration(text, USAGE)?;
    if seconds > 0.0 && seconds.is_finite() { Ok(seconds) } else { Err(USAGE.to_owned()) }
}

enum Target {
    Stdout(io::Stdout),
    File(AtomicFile),
}

impl Target {
    fn open(path: &Path) -> Result<Self, Error> {
        Ok(if is_stdout(path) { Self::Stdout(io::stdout()) } else { Self::File(AtomicFile::create(path)?) })
    }

    fn writer(&mut self) -> &mut dyn Write {
        match self {
            Self::Stdout(out) => out,
            Self::File(out) => out,
        }
    }
}

impl Write for Target {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer().flush()
    }
}

impl TraceFlags {
    pub(super) fn files(&self) -> impl Iterator<Item = &Path> {
        [&self.log, &self.events, &self.trace].into_iter().flat_map(Option::as_deref)
    }

    fn open(&self) -> Result<Vec<Trace<Target>>, Error> {
        let target = |path: &Option<PathBuf>| path.as_deref().map(Target::open).transpose();
        let chrome = |out| Trace::chrome_in(out, self.trace_unit.unwrap_or(1.0));
        let traces = [
            target(&self.log)?.map(Trace::text),
            target(&self.events)?.map(Trace::csv),
            target(&self.trace)?.map(chrome),
        ];
        Ok(traces.into_iter().flatten().collect())
    }

    /// Traces the first replication of the base scenario. An exit means that the study is not to run.
    pub(super) fn write(&self, study: &Study, terminal: &Rc<Terminal>) -> Result<Option<Exit>, Error> {
        let (design, replication) = (study.design(), study.replications().start);
        // A model that cannot be built has no trace, and the study says why.
        if self.files().next().is_none() || study.try_build(design.base).is_err() {
            return Ok(None);
        }
        print_diagnostic(format_args!(
            "tracing replication {replication} of `{}`",
            design.scenarios[design.base].name
        ));
        let traces = Rc::new(RefCell::new(self.open()?));
        let (fed, monitor) = (traces.clone(), terminal.clone());
        let feed = move |world: &World, event: &Event| {
            let mut traces = fed.borrow_mut();
            traces.iter_mut().for_each(|trace| trace.event(world, event));
            if monitor.interrupted() || traces.iter().all(Trace::has_failed) {
                world.stop();
            }
        };
        let mut observer = None;
        let built = study.simulation_with(design.base, replication, |sim| {
            sim.set_output(|_, _| {});
            observer = Some(sim.observe(feed));
        });
        let (Ok(mut sim), Some(observer)) = (built, observer) else { return Ok(None) };
        if design.plan.run(&mut sim).is_err() {
            print_diagnostic(format_args!("the trace ends at time {}, where the run failed", sim.now()));
        }
        drop(sim.unobserve(observer));

        let mut exit = terminal.interrupted().then_some(Exit::Interrupted);
        for (path, trace) in self.files().zip(traces.take()) {
            let trouble = match trace.end(sim.now()) {
                Ok(Target::File(file)) => file.finish().err().map(experiment::Error::from),
                Ok(Target::Stdout(_)) => None,
                // A reader that has left, as `head` does, is no error.
                Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe => None,
                Err(cause) => Some(experiment::Error::file(path)(cause)),
            };
            exit = trouble.map(|error| Error::from(error).report()).or(exit);
        }
        Ok(exit)
    }
}
