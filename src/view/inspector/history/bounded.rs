//! Queues that keep only their latest items.

use std::collections::VecDeque;

#[inline]
pub(super) fn push_bounded<T>(latest: &mut VecDeque<T>, item: T, bound: usize) {
    if latest.len() == bound {
        latest.pop_front();
    }
    latest.push_back(item);
}
