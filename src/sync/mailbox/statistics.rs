//! What a shared box measures. An own box is in no report, and so measures nothing.

use crate::{
    kernel::World,
    measure::{CountGauge, Detail, QueueStatistics},
};

pub(super) struct Statistics {
    pub stored: CountGauge,
    pub receivers: QueueStatistics,
    pub senders: QueueStatistics,
}

impl Statistics {
    pub fn new(world: &World) -> Self {
        let [receivers, senders] =
            [(); 2].map(|()| QueueStatistics::new(world, Detail::new(), Detail::new()));
        Self { stored: CountGauge::new(world, Detail::new()), receivers, senders }
    }

    pub fn restart(&mut self, world: &World) {
        self.stored.restart(world);
        self.receivers.restart(world);
        self.senders.restart(world);
    }
}
