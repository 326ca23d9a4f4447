//! Running a whole study in this process.

use std::rc::Rc;

use super::arguments::Arguments;
use super::error::{Error, Exit};
use super::flags::Flags;
use super::output::advise_reruns;
use super::terminal::{Terminal, print};
use crate::experiment::{Failure, Study};

pub(super) fn run(study: &Study, flags: &Flags, arguments: &Arguments) -> Result<Exit, Error> {
    // It lives until the files are written, so that a second Ctrl-C does not lose what the first one saved.
    let terminal = Rc::new(Terminal::new(study.has_precision())?);
    if let Some(exit) = flags.output.traces.write(study, &terminal)? {
        return Ok(exit);
    }
    let mut results = study.run(&*terminal)?;
    if flags.output.html.is_some() {
        terminal.restart("warm-up plots ".to_owned());
        study.add_time_series(&mut results, &*terminal)?;
    }
    terminal.clear();
    Ok(flags.output.report(&results, arguments))
}

pub(super) fn check_order(study: &Study, arguments: &Arguments) -> Result<Exit, Error> {
    let check = study.check_order(&Terminal::new(study.has_precision())?)?;
    print(|out| write!(out, "{check}"))?;
    advise_reruns(check.plain(), arguments);
    let mut shuffled = arguments.clone();
    shuffled.study.push("--shuffle-ties".to_owned());
    advise_reruns(check.shuffled(), &shuffled);
    Ok(if check.plain().is_complete() && check.shuffled().is_complete() {
        Exit::Success
    } else {
        Exit::Failure
    })
}

/// Lets the model itself refuse a value, such as a negative mean, before anything runs.
pub(super) fn try_building(study: &Study, set: &[(String, String)]) -> Result<(), Error> {
    for (index, scenario) in study.design().scenarios.iter().enumerate() {
        study.try_build(index).map_err(|Failure { message: cause, .. }| {
            let set: Vec<String> = set.iter().map(|(name, values)| format!("{name}={values}")).collect();
            Error::Usage(format!(
                "with {}, the scenario `{}` cannot be built: {cause}",
                set.join(" "),
                scenario.name
            ))
        })?;
    }
    Ok(())
}
