use std::{panic::AssertUnwindSafe, time::SystemTime};

use jsim::{Error, Result, events::*, prelude::*};

use crate::{Log, failure, panics::assert_panics, with_log};

/// The context is a sum, an event is a number, and the options are a limit.
struct Sum(i64);

impl Context for Sum {
    type Event = i64;
    type Options = i64;
    type Reason = &'static str;
    type Time = i64;
}

fn builder() -> PipelineBuilder<Sum> {
    Pipeline::builder("numbers", Sum(0), 10)
}

/// A module that notes each event, with its blocking reason.
fn noting(log: Log) -> impl FnMut(&mut Scope<Sum>, &mut i64) -> Result<()> {
    move |cx, event| {
        log.note(cx, format!("{event}{}", cx.blocked().unwrap_or(&"")));
        Ok(())
    }
}

fn block_large(cx: &mut Scope<Sum>, event: &mut i64) -> Result<()> {
    if *event > *cx.options {
        cx.block("!");
    }
    Ok(())
}

/// Notes each of its calls, and fails in the one that it is told to.
struct Stage {
    name: &'static str,
    log: Log,
    fails_in: &'static str,
}

impl Stage {
    fn call(&self, world: &World, call: &str) -> Result<()> {
        self.log.note(world, format!("{}.{call}", self.name));
        if call == self.fails_in { Err(Error::model(format!("{} failed", self.name))) } else { Ok(()) }
    }
}

impl Module<Sum> for Stage {
    fn set_up(&mut self, cx: &mut Scope<Sum>) -> Result<()> {
        if self.name == "a" {
            cx.enqueue(1, 0);
        }
        self.call(cx, "up")
    }

    fn run(&mut self, cx: &mut Scope<Sum>, _: &mut i64) -> Result<()> {
        self.call(cx, "run")
    }

    fn shut_down(&mut self, cx: &mut Scope<Sum>) -> Result<()> {
        self.call(cx, "down")
    }
}

/// Three stages, of which the second fails in the given call.
fn stages(log: Log, fails_in: &'static str) -> PipelineBuilder<Sum> {
    let stages = [("a", ""), ("b", fails_in), ("c", "")];
    stages
        .into_iter()
        .fold(builder(), |builder, (name, fails_in)| builder.module(Stage { name, log, fails_in }))
}

#[test]
fn modules_are_set_up_run_and_shut_down_in_order_and_once() -> Result<()> {
    let (mut sim, log) = with_log();
    let pipeline = stages(log, "").start(&sim)?;
    pipeline.stop(&mut sim)?;
    pipeline.stop(&mut sim)?;
    pipeline.shut_down(&sim)?;
    assert_eq!(log.text(&sim), "a.up@0 b.up@0 c.up@0 a.run@1 b.run@1 c.run@1 a.down@1 b.down@1 c.down@1");
    Ok(())
}

#[test]
fn later_modules_see_the_changed_event_and_context() -> Result<()> {
    let sim = Simulation::new(1);
    let pipeline = builder()
        .module_fn(|cx, event| {
            *event *= *cx.options;
            Ok(())
        })
        .module_fn(|cx, event| {
            cx.context.0 += *event;
            Ok(())
        })
        .start(&sim)?;
    pipeline.with(&sim, |sum| sum.0 = 1);
    assert_eq!(pipeline.dispatch(&sim, 3)?, Outcome::Passed(30));
    assert_eq!((pipeline.with(&sim, |sum| sum.0), *pipeline.options(&sim), sim.steps()), (31, 10, 0));
    Ok(())
}

#[test]
fn a_blocking_reason_is_seen_later_and_clears_with_the_next_event() -> Result<()> {
    let (mut sim, log) = with_log();
    let pipeline =
        builder().module_fn(noting(log)).module_fn(block_large).module_fn(noting(log)).start(&sim)?;
    assert_eq!(pipeline.dispatch(&sim, 12)?, Outcome::Blocked(12, "!"));
    pipeline.enqueue(&sim, 1, 11);
    pipeline.enqueue(&sim, 1, 2);
    pipeline.stop(&mut sim)?;
    assert_eq!(log.text(&sim), "12@0 12!@0 11@1 11!@1 2@1 2@1");
    let report = sim.report();
    assert_eq!((report.value("numbers.events"), report.value("numbers.blocked")), (Some(3.0), Some(2.0)));
    Ok(())
}

#[test]
fn a_later_module_can_lift_the_block() -> Result<()> {
    let sim = Simulation::new(1);
    let lift = |cx: &mut Scope<Sum>, _: &mut i64| cx.unblock().map(drop).ok_or(Error::model("not blocked"));
    let pipeline = builder().module_fn(block_large).module_fn(lift).start(&sim)?;
    assert_eq!(pipeline.dispatch(&sim, 12)?, Outcome::Passed(12));
    Ok(())
}

#[test]
fn what_a_module_dispatches_comes_before_the_calendar_and_what_it_enqueues_behind() -> Result<()> {
    let (mut sim, log) = with_log();
    let branch = |cx: &mut Scope<Sum>, event: &mut i64| {
        if *event == 11 {
            cx.enqueue_in(2, 5);
            cx.enqueue(cx.now(), 4);
            cx.dispatch(1);
            cx.dispatch(2);
        }
        Ok(())
    };
    let pipeline = builder().module_fn(block_large).module_fn(branch).module_fn(noting(log)).start(&sim)?;
    pipeline.enqueue(&sim, 7, 11);
    pipeline.enqueue(&sim, 7, 3);
    pipeline.stop(&mut sim)?;
    assert_eq!(log.text(&sim), "11!@7 1@7 2@7 3@7 4@7 5@9");
    Ok(())
}

#[test]
fn two_million_events_at_one_instant_keep_their_order() -> Result<()> {
    const EVENTS: i64 = 2_000_000;
    let mut sim = Simulation::new(1);
    let pipeline = builder()
        .module_fn(|cx, event| {
            assert_eq!((*event, cx.now()), (cx.context.0, if *event < EVENTS { 5 } else { 6 }));
            cx.context.0 += 1;
            Ok(())
        })
        .start(&sim)?;
    pipeline.enqueue(&sim, 6, EVENTS);
    for event in 0..EVENTS {
        pipeline.enqueue(&sim, 5, event);
    }
    pipeline.stop(&mut sim)?;
    assert_eq!(pipeline.processed(&sim), EVENTS as u64 + 1);
    Ok(())
}

#[test]
fn events_share_the_calendar_with_processes_and_actions() -> Result<()> {
    let (mut sim, log) = with_log();
    let spawn = move |cx: &mut Scope<Sum>, event: &mut i64| {
        if *event == 2 {
            let pipeline = cx.pipeline();
            cx.spawn("child", move |p| _ = pipeline.enqueue_in(p, 1, 3));
        }
        Ok(())
    };
    let pipeline = builder().module_fn(block_large).module_fn(noting(log)).module_fn(spawn).start(&sim)?;
    pipeline.enqueue(&sim, 4, 1);
    sim.schedule_at(4.0, log.noting("action"));
    sim.spawn("process", move |p| {
        p.hold(4.0);
        pipeline.enqueue(p, 4, 2);
        assert_eq!(pipeline.dispatch(p, 20).unwrap(), Outcome::Blocked(20, "!"));
        log.note(p, "process");
    });
    sim.run()?;
    assert_eq!(log.text(&sim), "1@4 action@4 20!@4 process@4 2@4 3@5");
    Ok(())
}

#[test]
fn an_event_can_be_cancelled_or_moved() -> Result<()> {
    let (mut sim, log) = with_log();
    let pipeline = builder().module_fn(noting(log)).max_time(10).start(&sim)?;
    let [cancelled, moved, too_late] = [1, 2, 3].map(|event| pipeline.enqueue(&sim, 1, event).unwrap());
    cancelled.cancel(&sim)?;
    moved.move_to(&sim, 8.0)?;
    too_late.move_to(&sim, 11.0)?;
    sim.run()?;
    assert_eq!((log.text(&sim).as_str(), pipeline.dropped(&sim)), ("2@8", 1));
    Ok(())
}

#[test]
fn advancing_processes_what_lies_strictly_before_and_never_goes_back() -> Result<()> {
    let (mut sim, log) = with_log();
    let pipeline = builder().module_fn(noting(log)).start(&sim)?;
    pipeline.enqueue(&sim, 4, 1);
    pipeline.enqueue(&sim, 5, 2);
    for _ in 0..2 {
        assert_eq!(pipeline.advance_to(&mut sim, 5)?, Advance::Reached);
        assert!(matches!(pipeline.advance_to(&mut sim, 4), Err(Error::InvalidParameter { .. })));
        assert_eq!((log.text(&sim).as_str(), pipeline.now(&sim)), ("1@4", 5));
    }
    assert!(pipeline.try_enqueue(&sim, 4, 3).is_err());
    assert_panics("a delay", AssertUnwindSafe(|| pipeline.enqueue_in(&sim, -1, 3)));
    pipeline.advance_to(&mut sim, 9)?;
    assert_eq!((log.text(&sim).as_str(), pipeline.now(&sim)), ("1@4 2@5", 9));
    Ok(())
}

#[test]
fn the_maximum_time_is_an_outcome_that_drops_events_and_keeps_processes() -> Result<()> {
    let (mut sim, log) = with_log();
    let pipeline = builder().module_fn(noting(log)).max_time(10).start(&sim)?;
    let process = sim.spawn("late", move |p| {
        p.hold(15.0);
        log.note(p, format!("{:?}", pipeline.dispatch(p, 3).unwrap()));
    });
    assert!(pipeline.enqueue(&sim, 10, 1).is_some() && pipeline.enqueue(&sim, 11, 2).is_none());
    assert_eq!(pipeline.advance_to(&mut sim, 10)?, Advance::Reached);
    assert_eq!(pipeline.advance_to(&mut sim, 20)?, Advance::MaxTime);
    assert_eq!((sim.now(), sim.schedule_time(process), pipeline.dropped(&sim)), (10.0, Some(15.0), 1));

    sim.run_until(16.0)?;
    assert_eq!(pipeline.advance_to(&mut sim, 20)?, Advance::MaxTime);
    assert!(pipeline.advance_to(&mut sim, 12).is_err());
    pipeline.stop(&mut sim)?;
    assert_eq!((log.text(&sim).as_str(), pipeline.dropped(&sim), sim.now()), ("1@10 Dropped(3)@15", 2, 16.0));
    assert!(builder().max_time(15).start(&sim).is_err());
    Ok(())
}

fn again_after_three(cx: &mut Scope<Sum>, event: &mut i64) -> Result<()> {
    cx.enqueue_in(3, *event + 1);
    Ok(())
}

#[test]
fn stop_drains_up_to_the_maximum() -> Result<()> {
    let (mut sim, log) = with_log();
    let pipeline = builder().module_fn(again_after_three).module_fn(noting(log)).max_time(9).start(&sim)?;
    sim.spawn("endless", |p| {
        loop {
            p.hold(2.0)
        }
    });
    pipeline.enqueue(&sim, 0, 0);
    pipeline.stop(&mut sim)?;
    assert_eq!((log.text(&sim).as_str(), pipeline.dropped(&sim), sim.now()), ("0@0 1@3 2@6 3@9", 1, 9.0));
    Ok(())
}

#[test]
fn the_model_can_end_the_run_and_no_module_runs_after_its_shutdown() -> Result<()> {
    let (mut sim, log) = with_log();
    let pipeline = builder().module_fn(again_after_three).module_fn(noting(log)).start(&sim)?;
    pipeline.enqueue(&sim, 0, 0);
    sim.schedule_every(1.0, 3.0, World::stop).in_background(&sim);
    assert_eq!(pipeline.advance_to(&mut sim, 100)?, Advance::Stopped);
    pipeline.stop(&mut sim)?;
    sim.run()?;
    assert_eq!((log.text(&sim).as_str(), pipeline.dropped(&sim)), ("0@0 1@3", 1));
    Ok(())
}

#[test]
fn wall_clock_times_bracket_the_run() -> Result<()> {
    let (mut sim, before) = (Simulation::new(1), SystemTime::now());
    let pipeline = builder().start(&sim)?;
    let between = SystemTime::now();
    assert_eq!(pipeline.stopped_at(&sim), None);
    pipeline.stop(&mut sim)?;
    let stopped = pipeline.stopped_at(&sim).unwrap();
    assert!([before, pipeline.started_at(&sim), between, stopped, SystemTime::now()].is_sorted());
    pipeline.stop(&mut sim)?;
    assert_eq!(pipeline.stopped_at(&sim), Some(stopped));
    Ok(())
}

#[test]
fn an_error_in_run_reaches_the_caller_and_skips_the_later_modules() -> Result<()> {
    let (mut sim, log) = with_log();
    let pipeline = stages(log, "run").start(&sim)?;
    assert_eq!(pipeline.dispatch(&sim, 0).unwrap_err().to_string(), "b failed");
    let failure = failure(pipeline.stop(&mut sim));
    assert_eq!((failure.time, failure.error.to_string().as_str()), (1.0, "b failed"));
    assert!(failure.line.contains("modules.rs"), "{}", failure.line);
    pipeline.stop(&mut sim)?;
    assert!(log.text(&sim).ends_with("c.up@0 a.run@0 b.run@0 a.run@1 b.run@1 a.down@1 b.down@1 c.down@1"));
    Ok(())
}

#[test]
fn an_error_in_set_up_shuts_down_what_was_set_up() -> Result<()> {
    let (mut sim, log) = with_log();
    assert_eq!(stages(log, "up").start(&sim).unwrap_err().to_string(), "b failed");
    sim.run()?;
    assert_eq!(log.text(&sim), "a.up@0 b.up@0 a.down@0");
    Ok(())
}

#[test]
fn an_error_in_one_shutdown_does_not_skip_the_others() -> Result<()> {
    let (mut sim, log) = with_log();
    let pipeline = stages(log, "down").start(&sim)?;
    assert_eq!(pipeline.stop(&mut sim).unwrap_err().to_string(), "b failed");
    pipeline.stop(&mut sim)?;
    assert!(log.text(&sim).ends_with("c.run@1 a.down@1 b.down@1 c.down@1"));
    Ok(())
}

#[test]
fn a_panic_in_a_module_leaves_nothing_for_the_next_event() -> Result<()> {
    let (mut sim, log) = with_log();
    let panicky = |cx: &mut Scope<Sum>, _: &mut i64| {
        if cx.blocked().is_some() {
            cx.dispatch(0);
            panic!("broken");
        }
        Ok(())
    };
    let pipeline = builder().module_fn(block_large).module_fn(panicky).module_fn(noting(log)).start(&sim)?;
    pipeline.enqueue(&sim, 1, 11);
    pipeline.enqueue(&sim, 1, 2);
    assert!(matches!(failure(sim.run()).error, Error::Panic(_)));
    sim.run()?;
    assert_eq!((log.text(&sim).as_str(), pipeline.dropped(&sim)), ("2@1", 1));
    Ok(())
}

#[test]
fn endless_dispatching_and_re_entry_are_errors() -> Result<()> {
    let sim = Simulation::new(1);
    let pipeline = builder()
        .module_fn(|cx, event| {
            match *event {
                0 => cx.dispatch(0),
                _ => _ = cx.pipeline().dispatch(cx, 0)?,
            }
            Ok(())
        })
        .start(&sim)?;
    assert!(pipeline.dispatch(&sim, 0).unwrap_err().to_string().contains("spin"));
    assert!(pipeline.dispatch(&sim, 1).unwrap_err().to_string().contains("cx.dispatch"));
    Ok(())
}

#[test]
fn integer_times_are_exact_or_refused() -> Result<()> {
    const LAST: i64 = (1 << 53) - 1;
    let mut sim = Simulation::new(1);
    let pipeline = builder()
        .module_fn(|cx, event| {
            assert_eq!(cx.now(), *event);
            Ok(())
        })
        .start(&sim)?;
    assert!(pipeline.try_enqueue(&sim, LAST + 2, 0).is_err());
    pipeline.enqueue(&sim, LAST - 1, LAST - 1);
    pipeline.advance_to(&mut sim, LAST - 2)?;
    pipeline.enqueue_in(&sim, 2, LAST);
    assert_panics("below 2^53", AssertUnwindSafe(|| pipeline.enqueue_in(&sim, 4, 0)));
    pipeline.stop(&mut sim)?;
    assert_eq!((pipeline.processed(&sim), pipeline.now(&sim)), (2, LAST));
    assert!(i32::MAX.after(0.0).is_ok() && i32::MAX.after(1.0).is_err());
    Ok(())
}
