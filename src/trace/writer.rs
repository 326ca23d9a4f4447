//! Observers that stream a run's events to a writer.

use std::fmt;
use std::io::{self, Stdout, Write};

use super::{
    buffer::Buffer,
    chrome::{self, Chrome},
    csv,
    event::EventKind,
    formatter::EventFormatter,
    stream::EventStream,
    text,
};
use crate::kernel::{Error, Event, Observer, ObserverId, Simulation, World, fail};

const BUFFER_BYTES: usize = 1 << 16;

/// Writes what happens in a run, as it happens: as [text](Self::text), as a [CSV](Self::csv) log,
/// or as a [timeline](Self::chrome) for Perfetto. It buffers its output.
///
/// Attach it with [`Simulation::observe`] before building the model, and end it with
/// [`Simulation::end_trace`], which returns any write error. One that is only dropped is
/// completed too, and prints such an error.
///
/// ```
/// use jsim::{Simulation, view::Trace};
///
/// let mut sim = Simulation::new(1);
/// let trace = sim.observe(Trace::text(Vec::new()));
/// sim.spawn("kettle", |p| p.hold(3.0));
/// sim.run()?;
/// let text = sim.end_trace(trace)?;
/// assert!(text.ends_with(b"3.0000  kettle #0 ends\n"));
/// # Ok::<(), jsim::Error>(())
/// ```
pub struct Trace<W: Write> {
    /// `None` once the trace has ended; the error once a write has failed.
    out: Option<io::Result<W>>,
    /// The buffer is written once it has this many bytes.
    write_at: usize,
    recorder: Recorder,
}

/// Turns events into bytes.
struct Recorder {
    format: Format,
    buffer: Buffer,
    stream: EventStream,
    formatter: EventFormatter,
    last_time: f64,
}

enum Format {
    Text,
    Csv,
    Chrome(Box<Chrome>),
}

impl Trace<Stdout> {
    /// A [text](Self::text) trace on standard output, in which each line appears at once.
    pub fn stdout() -> Self {
        let mut trace = Self::text(io::stdout());
        trace.write_at = 1;
        trace
    }
}

impl<W: Write> Trace<W> {
    /// One sentence per event, such as `2.5000  customer #3 queues for tellers`.
    pub fn text(out: W) -> Self {
        Self::new(out, Format::Text, "")
    }

    /// One row per event, under the heading
    /// `time,step,event,process,name,resource,kind,server,units,detail`.
    ///
    /// A name that a spreadsheet would take for a formula gets an apostrophe in front.
    #[doc(alias = "event_log")]
    pub fn csv(out: W) -> Self {
        Self::new(out, Format::Csv, csv::HEADER)
    }

    /// Chrome trace JSON, in which one unit of simulated time is shown as one second.
    #[doc(alias = "perfetto")]
    pub fn chrome(out: W) -> Self {
        Self::chrome_in(out, 1.0)
    }

    /// As [`chrome`](Self::chrome), for a unit of time of so many `seconds`: 60 for minutes.
    ///
    /// The format counts whole nanoseconds, up to 292 years. A later time is a write error.
    ///
    /// # Panics
    /// Unless `seconds` is positive and finite.
    #[track_caller]
    pub fn chrome_in(out: W, seconds: f64) -> Self {
        if !(seconds > 0.0 && seconds.is_finite()) {
            fail(Error::invalid("a unit of time in seconds", "positive and finite", seconds));
        }
        Self::new(out, Format::Chrome(Box::new(Chrome::new(seconds))), chrome::HEADER)
    }

    fn new(out: W, format: Format, opening: &str) -> Self {
        let (stream, formatter) = Default::default();
        let recorder =
            Recorder { format, buffer: Buffer { bytes: opening.into() }, stream, formatter, last_time: 0.0 };
        Self { out: Some(Ok(out)), write_at: BUFFER_BYTES, recorder }
    }

    /// Whether a write has failed, so that nothing more is written.
    pub fn has_failed(&self) -> bool {
        matches!(self.out, Some(Err(_)))
    }

    /// Completes the output as of `time`.
    pub(crate) fn end(mut self, time: f64) -> io::Result<W> {
        let out = self.out.take().expect("a trace ends once")?;
        self.recorder.end(out, time)
    }
}

impl Recorder {
    fn record(&mut self, world: &World, event: &Event) -> io::Result<()> {
        let Self { format, buffer, stream, formatter, last_time } = self;
        *last_time = event.time;
        let Some(event) = stream.translate(world, event) else { return Ok(()) };
        match (format, event.kind) {
            (Format::Chrome(chrome), _) => chrome.write_event(buffer, world, &event, formatter)?,
            (_, EventKind::Entered(_)) => {}
            (Format::Text, _) => text::write_line(buffer, &event, formatter),
            (Format::Csv, _) => csv::write_row(buffer, &event, formatter),
        }
        Ok(())
    }

    fn write_to(&mut self, out: &mut impl Write) -> io::Result<()> {
        // A writer that panics must not be given the same bytes again.
        let mut bytes = std::mem::take(&mut self.buffer.bytes);
        let written = out.write_all(&bytes);
        bytes.clear();
        self.buffer.bytes = bytes;
        written
    }

    fn end<W: Write>(&mut self, mut out: W, time: f64) -> io::Result<W> {
        let closed = match &mut self.format {
            Format::Chrome(chrome) => chrome.end(&mut self.buffer, time),
            Format::Text | Format::Csv => Ok(()),
        };
        closed.and(self.write_to(&mut out))?;
        out.flush().map(|()| out)
    }
}

impl<W: Write + 'static> Observer for Trace<W> {
    fn event(&mut self, world: &World, event: &Event) {
        let Some(Ok(out)) = &mut self.out else { return };
        let recorded = self.recorder.record(world, event);
        if (recorded.is_err() || self.recorder.buffer.bytes.len() >= self.write_at)
            && let Err(error) = recorded.and(self.recorder.write_to(out))
        {
            self.out = Some(Err(error));
        }
    }
}

impl<W: Write> Drop for Trace<W> {
    fn drop(&mut self) {
        // A reader that has left, as `head` does, is no error.
        if let Some(Err(error)) = self.out.take().map(|out| self.recorder.end(out?, self.recorder.last_time))
            && error.kind() != io::ErrorKind::BrokenPipe
        {
            let _ = writeln!(io::stderr(), "jsim: a trace is incomplete: {error}");
        }
    }
}

impl<W: Write> fmt::Debug for Trace<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Trace").field("has_failed", &self.has_failed()).finish_non_exhaustive()
    }
}

impl Simulation {
    /// Completes a [`Trace`], and gives back its writer.
    ///
    /// # Errors
    /// The first write that failed. The run itself is never affected by one.
    #[track_caller]
    pub fn end_trace<W: Write + 'static>(&mut self, trace: ObserverId<Trace<W>>) -> io::Result<W> {
        self.unobserve(trace).end(self.now())
    }
}
