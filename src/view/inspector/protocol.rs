//! What the page can send: at most one command, and the panels that it wants to draw.

use serde::Deserialize;

use super::{breakpoints::Condition, http::HttpError};

const MAX_PANELS: usize = 12;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Message {
    pub command: Option<Command>,
    #[serde(default)]
    pub panels: Vec<Panel>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(super) enum Command {
    Steps(u64),
    Until(f64),
    Play(Pace),
    Run,
    Pause,
    Back,
    Jump(u64),
    Break(Condition),
    Unbreak(u64),
    Quit,
}

/// How much is run in a second of the wall clock.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Pace {
    Steps(f64),
    Time(f64),
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(super) enum Panel {
    Processes(Page),
    Objects(Page),
    Calendar(Page),
    Events(Page),
    Output(Page),
    Charts { page: Page, whole: bool },
    Timeline { page: Page, steps: u64 },
    Flow,
    Fields,
    Process(u64),
    Object { name: String, key: String, page: Page, whole: bool },
}

/// A part of a list.
#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Page {
    pub search: String,
    /// Only objects of this kind.
    pub kind: String,
    pub offset: usize,
    pub limit: u8,
}

impl Default for Page {
    fn default() -> Self {
        Self { search: String::new(), kind: String::new(), offset: 0, limit: 50 }
    }
}

impl Message {
    pub(super) fn parse(body: &[u8]) -> Result<Self, HttpError> {
        let message: Self = serde_json::from_slice(body).map_err(HttpError::malformed)?;
        if message.panels.len() > MAX_PANELS {
            return Err(HttpError::malformed(format!("it asks for more than {MAX_PANELS} panels")));
        }
        Ok(message)
    }
}
