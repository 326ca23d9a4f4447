//! The contents of the page's panels, as JSON. Drawing one changes nothing in the model.

mod details;
mod encode;
mod lists;
mod paging;
mod pictures;
mod timeline;

use serde_json::Value;

pub(super) use self::encode::clip;
use super::{fields::Subject, history::History, protocol::Panel};
use crate::{World, trace::ObjectNames};

pub(super) fn draw(world: &World, history: &History, names: &ObjectNames, panel: &Panel) -> Value {
    match panel {
        Panel::Processes(page) => lists::processes(world, names, page),
        Panel::Objects(page) => lists::objects(world, names, page),
        Panel::Calendar(page) => lists::calendar(world, page),
        Panel::Events(page) => lists::events(history.iter_events(), page),
        Panel::Output(page) => lists::output(history, page),
        Panel::Charts { page, whole } => pictures::charts(world, history, names, page, *whole),
        Panel::Timeline { page, steps } => timeline::lanes(world, history, names, page, *steps),
        Panel::Flow => pictures::flow(world, history, names),
        Panel::Fields => encode::encode_fields(world, Subject::Model),
        Panel::Process(number) => details::of_process(world, history, names, *number),
        Panel::Object { name, key, page, whole } => {
            details::of_object(world, history, names, (name, key), page, *whole)
        }
    }
}
