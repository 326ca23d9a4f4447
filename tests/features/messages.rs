//! Typed messages. The rules of matching are covered by the recorded J-Sim runs.

use jsim::{Error, Result, prelude::*};

use crate::script::{at, failure_of, simulation};

#[test]
fn a_wrong_message_type_names_both_types() {
    let on_receive = failure_of(|p| {
        p.send(p.id(), 1_u8);
        p.receive::<String>();
    });
    let on_send = failure_of(|p| {
        let receiver = p.spawn("receiver", |p| drop(p.receive::<String>()));
        p.hold(1.0);
        p.send(receiver, 1_u8);
    });
    for failure in [on_receive, on_send] {
        let text = failure.to_string();
        assert!(matches!(failure.error, Error::MessageType { .. }), "{text}");
        assert!(text.contains("u8") && text.contains("String") && text.contains(file!()), "{text}");
    }
}

#[test]
fn an_own_box_costs_nothing_until_it_is_used_and_goes_with_its_process() -> Result<()> {
    let mut sim = Simulation::new(1);
    let process = sim.spawn("process", |p| p.hold(5.0));
    sim.run_until(1.0)?;
    assert_eq!((sim.message_count(process), sim.objects().len()), (0, 0));
    let payload = std::rc::Rc::new(());
    sim.send(process, payload.clone());
    assert_eq!(sim.message_count(process), 1);
    sim.run_until(6.0)?;
    sim.send(process, payload.clone());
    assert_eq!((std::rc::Rc::strong_count(&payload), sim.objects().len()), (1, 0));
    Ok(())
}

#[test]
fn a_blocked_receiver_keeps_its_sender_filter() -> Result<()> {
    let (mut sim, log) = simulation();
    let mailbox = sim.mailbox("box");
    at(&sim, 1.0, move |p| mailbox.send(p, "from a stranger"));
    let friend = at(&sim, 2.0, move |p| mailbox.send(p, "from the friend"));
    at(&sim, 3.0, move |p| mailbox.message("unsigned").unsigned().send(p));
    at(&sim, 0.0, move |p| {
        loop {
            let message = mailbox.next_message().from(friend).wait(p).unwrap().value;
            log.note(p, format!("{} {:?} {:?}", message.payload, message.sender, message.actual_sender));
        }
    });
    sim.run()?;
    log.assert(
        &sim,
        &[
            (2.0, "from the friend Some(process #1) Some(process #1)"),
            (3.0, "unsigned None Some(process #2)"),
        ],
    );
    assert_eq!(mailbox.len(&sim), 1);
    Ok(())
}

#[test]
fn a_blocked_sender_is_released_only_by_its_own_message() -> Result<()> {
    let (mut sim, log) = simulation();
    let mailbox = sim.mailbox("box");
    at(&sim, 0.0, move |p| {
        mailbox.send(p, 1);
        mailbox.send_blocking(p, 2);
        log.note(p, "released");
    });
    at(&sim, 1.0, move |p| assert_eq!(mailbox.try_receive(p), Some(1)));
    at(&sim, 2.0, move |p| assert_eq!(mailbox.receive(p), 2));
    sim.run()?;
    log.assert(&sim, &[(2.0, "released")]);
    Ok(())
}

#[test]
fn a_send_that_times_out_takes_its_message_back() -> Result<()> {
    let (mut sim, log) = simulation();
    let mailbox = sim.mailbox("box");
    at(&sim, 0.0, move |p| {
        let missed = mailbox.message("letter").timeout(2.0).wait(p).unwrap_err();
        log.note(p, missed.item);
    });
    at(&sim, 2.0, move |p| {
        p.reactivate();
        assert_eq!(mailbox.try_receive(p), None);
    });
    sim.run()?;
    log.assert(&sim, &[(2.0, "letter")]);
    Ok(())
}

#[test]
fn a_message_goes_back_to_the_front_if_its_receiver_is_killed_before_running() -> Result<()> {
    let (mut sim, log) = simulation();
    let mailbox = sim.mailbox("box");
    let doomed = at(&sim, 0.0, move |p| _ = mailbox.receive(p));
    at(&sim, 1.0, move |p| {
        mailbox.send(p, "first");
        mailbox.send(p, "second");
        p.kill(doomed).unwrap();
        while let Some(message) = mailbox.try_receive(p) {
            log.note(p, message);
        }
    });
    sim.run()?;
    log.assert(&sim, &[(1.0, "first"), (1.0, "second")]);
    Ok(())
}
