//! Which processes could unblock a waiter at a store, for the search for circular waits.

use super::state::State;
use crate::kernel::{Suppliers, Waiter, Want};

pub(super) fn find_suppliers<T>(state: &State<T>, want: &Want) -> Suppliers {
    let getters = state.buffer.queues.getters.waiters().map(Waiter::process);
    let (processes, is_obstruction) = match want {
        Want::Room => (getters.chain(state.consumers.iter()).collect(), true),
        // No new item can pass the blocked puts.
        _ if !state.buffer.queues.putters.is_empty() => {
            (state.buffer.queues.putters.waiters().map(Waiter::process).collect(), true)
        }
        _ if state.has_initial_items => {
            // Whoever has taken from a pool, and does not wait at it, may hold one of its items.
            let getters: Vec<_> = getters.collect();
            let holders: Vec<_> =
                state.consumers.iter().filter(|process| !getters.contains(process)).collect();
            let is_held = !holders.is_empty();
            (
                state.producers.iter().filter(|process| !getters.contains(process)).chain(holders).collect(),
                is_held,
            )
        }
        _ => (state.producers.iter().collect(), false),
    };
    Suppliers { processes, is_obstruction }
}
