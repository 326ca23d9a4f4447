//! A small language of models, which both the library and the reference interpreter can run.

pub mod generate;

use jsim::{Eviction, Order};

pub type Time = u32;
pub type Priority = i8;
/// A process or an action: its number, modulo how many have been made.
pub type Pick = usize;

/// Programs make no more processes than this, so that they end.
pub const MOST_PROCESSES: usize = 12;

#[derive(Clone, Debug, Default)]
pub struct Program {
    pub setup: Setup,
    /// One process is made from each at the start.
    pub scripts: Vec<Script>,
    /// Calls made between run calls, by rising time.
    pub outside: Vec<(Time, Call)>,
    pub horizon: Time,
}

/// Beside these, there is a mailbox, a repeating signal, a latch and a shared number.
#[derive(Clone, Debug, Default)]
pub struct Setup {
    pub resources: [ResourceSetup; 2],
    pub store_capacities: [usize; 2],
    pub tank_capacity: u32,
    pub tank_level: u32,
    pub permits: u32,
}

#[derive(Clone, Debug, Default)]
pub struct ResourceSetup {
    pub capacity: usize,
    pub order: Order,
    pub queue_limit: Option<usize>,
    pub by_priority: Option<Eviction>,
    pub on_capacity_fall: Option<Eviction>,
    /// A period, and the capacities that take turns.
    pub roster: Option<(Time, Vec<usize>)>,
    pub failures: Option<Failures>,
}

#[derive(Clone, Copy, Debug)]
pub struct Failures {
    pub uptime: Time,
    pub by_busy_time: bool,
    pub repair: Time,
    pub units: usize,
    pub policy: Option<Eviction>,
}

#[derive(Clone, Debug, Default)]
pub struct Script {
    pub start: Start,
    pub ops: Vec<Op>,
    /// What a destructor on its stack does.
    pub last_words: Option<Call>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Start {
    #[default]
    Now,
    Idle,
    Background,
}

/// What only a process can do.
#[derive(Clone, Debug)]
pub enum Op {
    Call(Call),
    Wait(Wait),
    /// The plain form of the wait, where there is one. A miss fails the process.
    Plain(Want),
    Attempt(Want),
    Serve {
        claim: Claim,
        work: Time,
        limits: Limits,
    },
    /// The latest acquisition, if the process holds any.
    Release(usize),
    /// A mistake, unless the process holds as many.
    ReleaseUnits(usize, usize),
}

/// A wait for the first of one or more things.
#[derive(Clone, Debug)]
pub struct Wait {
    pub wants: Vec<Want>,
    pub limits: Limits,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Limits {
    pub timeout: Option<Time>,
    pub deadline: Option<Time>,
    pub interruptible: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Want {
    Delay(Time),
    Activation,
    Permit(Priority),
    Claim(Claim),
    /// Units of each of the two resources.
    Joint([Claim; 2]),
    Take {
        store: usize,
        parity: Option<u32>,
        priority: Priority,
    },
    Offer {
        store: usize,
        priority: Priority,
    },
    Transfer(Transfer),
    Receive {
        own_box: bool,
        from: Option<Pick>,
    },
    Post(Envelope),
    Firing {
        latch: bool,
    },
    AtLeast(u32),
    Ended(Pick),
    BothEnded(Pick, Pick),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Claim {
    pub resource: usize,
    pub units: usize,
    pub priority: Priority,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transfer {
    pub fills: bool,
    pub amount: u32,
    pub partial: bool,
    pub priority: Priority,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Envelope {
    pub to: Option<Pick>,
    /// Whether it goes to the own box of its addressee, if it has one.
    pub direct: bool,
    pub signed: bool,
}

/// What needs only a `&World`: a process, an action, a destructor or the caller of a run can do it.
#[derive(Clone, Debug)]
pub enum Call {
    Activate(Pick, Time),
    Cancel(Pick),
    AddWakeUp(Pick, Time),
    Interrupt(Pick),
    Kill(Pick),
    Spawn(Pick),
    Schedule {
        delay: Time,
        period: Time,
        repeats: u32,
        call: Box<Call>,
    },
    CancelAction(Pick),
    MoveAction(Pick, Time),
    SetCapacity(usize, usize),
    SetPriority(usize, Pick, Priority),
    RemoveWaiter(usize, Pick),
    Signal,
    TryWait,
    TryPut(usize),
    TryGet(usize, Option<u32>),
    SetRoom(usize, usize),
    /// Removes a store, and makes an empty one in its place.
    Renew(usize),
    TryTransfer(Transfer),
    Send(Envelope),
    Fire {
        latch: bool,
        value: u32,
    },
    ResetLatch,
    SetShared(u32),
    Stop,
    /// Ends the run after this step, so that shutdown comes in the middle of an instant.
    Quit,
    Panic,
}

impl Want {
    /// The same, with process numbers in place of picks.
    pub fn among(self, processes: usize) -> Self {
        match self {
            Self::Receive { own_box, from } => Self::Receive { own_box, from: from.map(|p| p % processes) },
            Self::Post(envelope) => Self::Post(envelope.among(processes)),
            Self::Ended(p) => Self::Ended(p % processes),
            Self::BothEnded(p, q) => Self::BothEnded(p % processes, q % processes),
            other => other,
        }
    }

    pub fn claims(self) -> Vec<Claim> {
        match self {
            Self::Claim(claim) => vec![claim],
            Self::Joint(claims) => claims.into(),
            _ => Vec::new(),
        }
    }

    pub fn carries_item(self) -> bool {
        matches!(self, Self::Offer { .. } | Self::Post(_))
    }
}

impl Envelope {
    pub fn among(self, processes: usize) -> Self {
        Self { to: self.to.map(|p| p % processes), ..self }
    }

    /// The owner of the box that it goes to, or `None` for the shared one.
    pub fn owner(self) -> Option<usize> {
        self.to.filter(|_| self.direct)
    }
}

impl Limits {
    pub fn end(self, since: Time) -> Option<Time> {
        self.timeout.map(|timeout| since + timeout).into_iter().chain(self.deadline).min()
    }
}

/// Whether an item passes a getter's filter.
pub fn passes(item: u32, parity: Option<u32>) -> bool {
    parity.is_none_or(|parity| item % 2 == parity)
}
