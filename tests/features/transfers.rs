//! The payloads of `Put` and `Got` events.

use std::{cell::RefCell, rc::Rc};

use jsim::{Event, Happening, Payload, Result, prelude::*};

/// Runs `sim`, and returns the payloads of its `Put` events and of its `Got` events.
fn record_transfers(mut sim: Simulation) -> Result<[Vec<Payload>; 2]> {
    let transfers = Rc::new(RefCell::new([Vec::new(), Vec::new()]));
    let recorded = transfers.clone();
    sim.observe(move |_: &World, event: &Event| {
        if matches!(event.what, Happening::Put | Happening::Got) {
            recorded.borrow_mut()[usize::from(event.what == Happening::Got)].push(event.payload.unwrap());
        }
    });
    sim.run()?;
    Ok(transfers.take())
}

/// Asserts that each put has a number of its own, and that get `i` has that of put `put_indexes[i]`.
fn assert_item_order(sim: Simulation, put_indexes: &[usize]) -> Result<()> {
    let [puts, gets] = record_transfers(sim)?;
    assert_eq!(puts.len(), put_indexes.len());
    for (index, put) in puts.iter().enumerate() {
        assert!(matches!(put, Payload::Item(_)) && !puts[..index].contains(put), "{puts:?}");
    }
    assert_eq!(gets, put_indexes.iter().map(|&index| puts[index]).collect::<Vec<_>>());
    Ok(())
}

#[test]
fn a_store_numbers_direct_stored_and_blocked_puts() -> Result<()> {
    for capacity in [0, 1, 4] {
        let sim = Simulation::new(1);
        let store = Store::builder("store").capacity(capacity).build(&sim);
        sim.spawn("consumer", move |p| {
            for _ in 0..4 {
                store.get(p);
                p.hold(1.0);
            }
        });
        sim.spawn("producer", move |p| (0..4).for_each(|item| store.put(p, item)));
        assert_item_order(sim, &[0, 1, 2, 3])?;
    }
    Ok(())
}

#[test]
fn a_mailbox_numbers_direct_stored_and_blocking_sends() -> Result<()> {
    let sim = Simulation::new(1);
    let mailbox = sim.mailbox("mailbox");
    sim.spawn("receiver", move |p| {
        for _ in 0..3 {
            mailbox.receive(p);
            p.hold(1.0);
        }
    });
    sim.spawn("sender", move |p| {
        mailbox.send(p, 0);
        mailbox.send(p, 1);
        mailbox.send_blocking(p, 2);
    });
    assert_item_order(sim, &[0, 1, 2])
}

#[test]
fn a_queue_member_keeps_its_number_in_any_order() -> Result<()> {
    let sim = Simulation::new(1);
    let queue = sim.queue("queue");
    sim.spawn("user", move |p| {
        let [_, middle, _] = [0, 1, 2].map(|item| queue.push_back(p, item));
        queue.remove(p, middle).unwrap();
        queue.push_front(p, 3);
        queue.clear(p);
    });
    assert_item_order(sim, &[1, 3, 0, 2])
}

#[test]
fn a_container_notes_the_amount_moved() -> Result<()> {
    let sim = Simulation::new(1);
    let tank = sim.container("tank", 10.0, 0.0);
    sim.spawn("consumer", move |p| tank.get(p, 2.5));
    sim.spawn("producer", move |p| _ = tank.put_up_to(p, 99.0));
    assert_eq!(record_transfers(sim)?, [[Payload::Amount(10.0)], [Payload::Amount(2.5)]]);
    Ok(())
}
