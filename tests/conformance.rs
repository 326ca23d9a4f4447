//! Replays runs that were recorded on Jaroslav Kačer's J-Sim 0.6.0, through the public API.
//!
//! Each line of `data/scenarios.jsonl`, or of the file that `JSIM_SCENARIOS` names, holds a script
//! for every process and what J-Sim made of it. The harness passes each operation on unchecked, so
//! every refusal is the library's.

use std::{env, fs, rc::Rc};

use jsim::{BlockedOn, Error, Post, Receive, prelude::*};
use serde_json::{Value, json};

#[test]
fn every_recorded_run_is_reproduced() {
    let recorded = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/scenarios.jsonl");
    let path = env::var_os("JSIM_SCENARIOS").unwrap_or(recorded.into());
    let text = fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    let (mut total, mut failures) = (0, Vec::new());
    for (index, line) in text.lines().enumerate().filter(|(_, line)| !line.trim().is_empty()) {
        let scenario: Value =
            serde_json::from_str(line).unwrap_or_else(|error| panic!("line {}: {error}", index + 1));
        let problem = match replay(&scenario) {
            Ok(actual) => difference("expect", &expectation(&scenario, &actual), &actual),
            Err(error) => Some(error.to_string()),
        };
        failures.extend(problem.map(|problem| format!("{}: {problem}", scenario["name"])));
        total += 1;
    }
    assert!(total > 0, "{} holds no scenario", path.display());
    assert!(failures.is_empty(), "{} of {total} differ:\n{}", failures.len(), failures.join("\n"));
    println!("all {total} scenarios match");
}

/// What was recorded, with the one exemption: an ended process's own box may have been emptied.
fn expectation(scenario: &Value, actual: &Value) -> Value {
    let mut expected = scenario["expect"].clone();
    for (process, state) in list(&scenario["expect"]["states"]).iter().enumerate() {
        if state == "terminated" && actual["own_boxes"][process] == 0 {
            expected["own_boxes"][process] = json!(0);
        }
    }
    expected
}

/// The first place where two values differ. Numbers are compared exactly, but `1` equals `1.0`.
fn difference(place: &str, expected: &Value, actual: &Value) -> Option<String> {
    match (expected, actual) {
        (Value::Object(fields), _) => {
            fields.iter().find_map(|(key, value)| difference(&format!("{place}.{key}"), value, &actual[key]))
        }
        (Value::Array(ours), Value::Array(theirs)) => (ours.iter().zip(theirs).enumerate())
            .find_map(|(index, (a, b))| difference(&format!("{place}[{index}]"), a, b))
            .or_else(|| difference(&format!("{place}.length"), &json!(ours.len()), &json!(theirs.len()))),
        (Value::Number(a), Value::Number(b)) if a.as_f64() == b.as_f64() => None,
        _ => (expected != actual).then(|| format!("{place} is {expected} on J-Sim, but {actual} here")),
    }
}

fn replay(scenario: &Value) -> jsim::Result<Value> {
    let mut sim = Simulation::new(0);
    let model = Rc::new(Model::new(&sim, scenario));
    let trace = sim.shared("trace", Vec::new());
    for (number, script) in list(&scenario["processes"]).iter().enumerate() {
        let (model, script) = (model.clone(), list(script).to_vec());
        sim.define(model.processes[number], move |p| {
            for (position, operation) in script.iter().enumerate() {
                let outcome = model.perform(p, operation);
                trace.with(p, |trace| trace.push(json!([p.now(), number, position, outcome])));
            }
        });
    }
    for activation in list(&scenario["activations"]) {
        sim.activate(model.process(&activation[0]), time(&activation[1]))?;
    }

    let mut steps = 0;
    while sim.step()? {
        steps += 1;
    }

    let Model { processes, semaphores, boxes, queues } = &*model;
    Ok(json!({
        "trace": trace.get(&sim),
        "time": sim.now(),
        "steps": steps,
        "states": each(processes, |process| json!(state_name(sim.state(process)))),
        "queues": each(queues, |queue| queue.statistics(&sim)),
        "semaphores": each(semaphores, |s| json!([s.counter(&sim), s.queue_len(&sim)])),
        "boxes": each(boxes, |mailbox| json!(mailbox.len(&sim))),
        "own_boxes": each(processes, |process| json!(sim.message_count(process))),
    }))
}

struct Model {
    processes: Vec<ProcessId>,
    semaphores: Vec<Semaphore>,
    boxes: Vec<Mailbox<i64>>,
    queues: Vec<AnyQueue>,
}

impl Model {
    fn new(world: &World, scenario: &Value) -> Self {
        let semaphore = |counter| world.semaphore("semaphore", index(counter) as u64);
        let queue = |kind: &Value| match kind.as_str() {
            Some("process") => AnyQueue::Processes(world.queue("queue")),
            _ => AnyQueue::Items(world.queue("queue")),
        };
        Self {
            processes: list(&scenario["processes"]).iter().map(|_| world.declare("script")).collect(),
            semaphores: list(&scenario["semaphores"]).iter().map(semaphore).collect(),
            boxes: (0..index(&scenario["boxes"])).map(|_| world.mailbox("box")).collect(),
            queues: list(&scenario["queues"]).iter().map(queue).collect(),
        }
    }

    fn perform(&self, p: &mut Process, operation: &Value) -> Value {
        let (first, second) = (&operation[1], &operation[2]);
        match operation[0].as_str().unwrap_or_default() {
            "hold" => status(p.try_hold(time(first))),
            "passivate" => always_ok(|| p.passivate()),
            "reactivate" => always_ok(|| p.reactivate()),
            "activate" => status(p.activate(self.process(first), time(second))),
            "activate_now" => status(p.activate_now(self.process(first))),
            "cancel" => status(p.cancel(self.process(first))),
            "wait" => always_ok(|| p.wait(self.process_queue(first))),
            "wake_first" => match self.process_queue(first).pop_front(p) {
                Some(process) => json!([process.number(), status(p.activate_now(process))]),
                None => Value::Null,
            },
            "put" => always_ok(|| self.item_queue(first).push_back(p, integer(second))),
            "take" => json!(self.item_queue(first).pop_front(p)),
            "p" => always_ok(|| self.semaphores[index(first)].wait(p)),
            "v" => always_ok(|| self.semaphores[index(first)].signal(p)),
            "send" => status(self.message(operation).try_send(p)),
            "send_blocking" => match self.message(operation).wait(p) {
                Ok(_) => json!("ok"),
                Err(missed) => json!(missed.reason.to_string()),
            },
            "receive" => json!(self.receive(p, operation).attempt(p).map(|message| message.payload)),
            "receive_blocking" => match self.receive(p, operation).wait(p) {
                Ok(received) => json!(received.value.payload),
                Err(missed) => json!(missed.reason.to_string()),
            },
            "state" => json!(state_name(p.state(self.process(first)))),
            "schedule_time" => json!(p.schedule_time(self.process(first))),
            "is_idle" => json!(p.is_idle(self.process(first))),
            "queue_stats" => self.queues[index(first)].statistics(p),
            _ => panic!("unknown operation {operation}"),
        }
    }

    /// From `[_, box, to, signed, value]`.
    fn message(&self, operation: &Value) -> Post<i64> {
        let value = integer(&operation[4]);
        let post = match (&operation[1], &operation[2]) {
            (Value::Null, to) => self.process(to).message(value),
            (shared, Value::Null) => self.boxes[index(shared)].message(value),
            (shared, to) => self.boxes[index(shared)].message(value).to(self.process(to)),
        };
        if operation[3] == true { post } else { post.unsigned() }
    }

    /// From `[_, box, from]`.
    fn receive(&self, p: &Process, operation: &Value) -> Receive<i64> {
        let receive = match &operation[1] {
            Value::Null => p.next_message(),
            shared => self.boxes[index(shared)].next_message(),
        };
        match &operation[2] {
            Value::Null => receive,
            sender => receive.from(self.process(sender)),
        }
    }

    fn process(&self, number: &Value) -> ProcessId {
        self.processes[index(number)]
    }

    fn process_queue(&self, number: &Value) -> Queue<ProcessId> {
        let AnyQueue::Processes(queue) = self.queues[index(number)] else { panic!("not a process queue") };
        queue
    }

    fn item_queue(&self, number: &Value) -> Queue<i64> {
        let AnyQueue::Items(queue) = self.queues[index(number)] else { panic!("not an item queue") };
        queue
    }
}

#[derive(Clone, Copy)]
enum AnyQueue {
    Processes(Queue<ProcessId>),
    Items(Queue<i64>),
}

impl AnyQueue {
    /// Length, Lw, Tw and TwForAllLinks.
    fn statistics(self, world: &World) -> Value {
        fn of<T: 'static>(queue: Queue<T>, w: &World) -> Value {
            json!([queue.len(w), queue.mean_length(w), queue.mean_stay(w), queue.mean_stay_of_all(w)])
        }
        match self {
            Self::Processes(queue) => of(queue, world),
            Self::Items(queue) => of(queue, world),
        }
    }
}

fn status(result: jsim::Result<()>) -> Value {
    match result {
        Ok(()) => json!("ok"),
        Err(Error::WrongState { .. }) => json!("wrong_state"),
        Err(Error::InvalidParameter { .. }) => json!("invalid_parameter"),
        Err(other) => json!(other.to_string()),
    }
}

fn always_ok<T>(call: impl FnOnce() -> T) -> Value {
    call();
    json!("ok")
}

fn state_name(state: ProcessState) -> String {
    match state {
        ProcessState::Blocked(BlockedOn::Semaphore) => "blocked_semaphore".into(),
        ProcessState::Blocked(BlockedOn::Send) => "blocked_send".into(),
        ProcessState::Blocked(BlockedOn::Receive) => "blocked_receive".into(),
        other => other.to_string(),
    }
}

fn each<T: Copy>(handles: &[T], describe: impl Fn(T) -> Value) -> Value {
    handles.iter().copied().map(describe).collect()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("{value} is not a list"))
}

fn time(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is not a number"))
}

fn integer(value: &Value) -> i64 {
    value.as_i64().unwrap_or_else(|| panic!("{value} is not an integer"))
}

fn index(value: &Value) -> usize {
    value.as_u64().unwrap_or_else(|| panic!("{value} is not an index")) as usize
}
