//! The progress bar, Ctrl-C, and printing.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use signal_hook::consts;

use super::error::Error;
use super::stdio::print_diagnostic;
use crate::experiment::{Monitor, SlowReplication};

fn list_stop_signals() -> Vec<std::ffi::c_int> {
    let hang_up = cfg_select! {
        // Under `nohup` the study must outlive its terminal.
        unix => Some(consts::SIGHUP).filter(|&signal| !crate::kernel::signals::is_signal_ignored(signal)),
        _ => None,
    };
    [consts::SIGINT, consts::SIGTERM].into_iter().chain(hang_up).collect()
}

/// Shows progress on a terminal, and turns Ctrl-C, SIGTERM and SIGHUP into an orderly stop while it lives.
pub(super) struct Terminal {
    bar: ProgressBar,
    signalled: Arc<AtomicBool>,
    dropped: Arc<AtomicBool>,
}

impl Terminal {
    /// With `open_ended`, the total is only a cap, so no time is forecast.
    pub(super) fn new(open_ended: bool) -> Result<Self, Error> {
        let (signalled, dropped) = (Arc::<AtomicBool>::default(), Arc::<AtomicBool>::default());
        for signal in list_stop_signals() {
            // A handler cannot be taken away again, so it is told when to act as if it were not there.
            signal_hook::flag::register_conditional_default(signal, dropped.clone())
                .and_then(|_| signal_hook::flag::register(signal, signalled.clone()))
                .map_err(Error::system("catch Ctrl-C"))?;
        }
        let template = match open_ended {
            true => "{human_pos} runs in {elapsed}, not yet precise enough",
            false => "{prefix}{bar:40} {human_pos}/{human_len} runs, {eta} left",
        };
        let style = ProgressStyle::with_template(template).expect("the templates are well-formed");
        let bar = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
        Ok(Self { bar, signalled, dropped })
    }

    /// Starts the bar afresh under a label.
    pub(super) fn restart(&self, label: String) {
        self.bar.reset();
        self.bar.set_prefix(label);
    }

    pub(super) fn clear(&self) {
        self.bar.finish_and_clear();
    }
}

impl Monitor for Terminal {
    fn progress(&self, done: u64, total: u64) {
        if self.bar.length() != Some(total) {
            self.bar.set_length(total);
        }
        self.bar.set_position(done);
    }

    fn interrupted(&self) -> bool {
        self.signalled.load(Ordering::Relaxed)
    }

    fn report_slow_replication(&self, run: &SlowReplication) {
        let message = run.format_message("give `--length`, or call `length`");
        self.bar.suspend(|| print_diagnostic(format_args!("warning: {message}")));
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.dropped.store(true, Ordering::SeqCst);
    }
}

/// Writes to standard output. A reader that has left, as `head` does, is no error.
pub(super) fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Error> {
    let mut out = io::BufWriter::new(io::stdout());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::System { action: "print", cause })
        }
        _ => Ok(()),
    }
}
