//! The queue discipline and the preemption policy of a resource.

/// How a resource chooses among waiters of equal priority.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[doc(alias = "queue discipline")]
pub enum Order {
    /// The earliest first. The head blocks those behind it.
    #[default]
    Fifo,
    /// The latest first. The head blocks those behind it.
    Lifo,
    /// The earliest whose request fits. Nobody blocks, so a large request can starve at any priority.
    FirstFit,
}

/// What becomes of work in [`serve`](crate::Resource::serve) that loses its units.
///
/// The victim is the least urgent job, and among those the latest started; one whose units are not
/// needed after all is spared. Units taken with `acquire` are never evicted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[doc(alias = "preemption")]
pub enum Eviction {
    /// It waits at the front of its priority, and then does the work that was left.
    #[default]
    Resume,
    /// It waits at the front of its priority, and then does all its work again.
    Restart,
    /// Its call ends with [`Reason::Evicted`](crate::Reason::Evicted) and the work that was left.
    GiveUp,
}

/// The causes of preemption that a resource has switched on, beside its breakdowns.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct PreemptionPolicies {
    pub by_priority: Option<Eviction>,
    pub on_capacity_fall: Option<Eviction>,
}
