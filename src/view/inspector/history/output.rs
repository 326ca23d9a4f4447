//! The latest lines that the model wrote.

use std::collections::VecDeque;

use super::bounded::push_bounded;
use crate::{Channel, NamedProcess, World};

const MAX_LINES: usize = 2000;
const MAX_LINE_BYTES: usize = 2000;

pub(in crate::view::inspector) struct OutputLine {
    pub time: f64,
    pub step: u64,
    pub process: Option<NamedProcess>,
    pub channel: Channel,
    pub text: String,
    is_cut: bool,
    is_ended: bool,
}

#[derive(Default)]
pub(in crate::view::inspector) struct Output {
    pub lines: VecDeque<OutputLine>,
}

impl Output {
    pub fn write(&mut self, world: &World, process: Option<&NamedProcess>, channel: Channel, text: &str) {
        for piece in text.split_inclusive('\n') {
            if self.lines.back().is_none_or(|line| line.is_ended || line.channel != channel) {
                let line = OutputLine {
                    time: world.now(),
                    step: world.steps(),
                    process: process.cloned(),
                    channel,
                    text: String::new(),
                    is_cut: false,
                    is_ended: false,
                };
                push_bounded(&mut self.lines, line, MAX_LINES);
            }
            self.lines.back_mut().into_iter().for_each(|line| line.append(piece));
        }
    }
}

impl OutputLine {
    fn append(&mut self, piece: &str) {
        self.is_ended = piece.ends_with('\n');
        if !self.is_cut {
            let piece = piece.trim_end_matches('\n');
            let fits = piece.floor_char_boundary(MAX_LINE_BYTES - self.text.len());
            self.text += &piece[..fits];
            self.is_cut = fits < piece.len();
            self.text.extend(self.is_cut.then_some('…'));
        }
    }
}
