//! Who holds what, by server number. A new holder gets the lowest number that is free.

use std::{cmp::Reverse, collections::BinaryHeap};

use crate::kernel::ProcessId;

#[derive(Clone, Copy)]
pub(super) struct Holding {
    pub process: ProcessId,
    /// 0 while the server is free.
    pub units: usize,
    /// When the units were asked for.
    pub since: f64,
}

#[derive(Default)]
pub(super) struct Servers {
    holdings: Vec<Holding>,
    /// One bit for each of the first 64 numbers that is taken.
    taken: u64,
    /// The higher numbers that have been given back.
    freed: BinaryHeap<Reverse<u32>>,
}

impl Servers {
    #[inline(always)]
    pub fn take(&mut self, holding: Holding) -> u32 {
        let mut server = self.taken.trailing_ones();
        if server < u64::BITS {
            self.taken |= 1 << server;
        } else {
            server = self.take_high();
        }
        match self.holdings.get_mut(server as usize) {
            Some(free) => *free = holding,
            None => self.holdings.push(holding),
        }
        server
    }

    #[inline(never)]
    fn take_high(&mut self) -> u32 {
        self.freed.pop().map_or(self.holdings.len() as u32, |Reverse(server)| server)
    }

    #[inline(always)]
    pub fn vacate(&mut self, server: u32) -> Holding {
        let holding = self[server];
        self[server].units = 0;
        if server < u64::BITS {
            self.taken &= !(1 << server);
        } else {
            self.vacate_high(server);
        }
        holding
    }

    #[inline(never)]
    fn vacate_high(&mut self, server: u32) {
        self.freed.push(Reverse(server));
    }

    #[inline(always)]
    pub fn all_taken_below(&self, server: u32) -> bool {
        let run = self.taken.trailing_ones();
        if server < run {
            return true;
        }
        std::hint::cold_path();
        run == u64::BITS && self.freed.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = (usize, &Holding)> {
        self.holdings.iter().enumerate().filter(|(_, holding)| holding.units > 0)
    }
}

impl std::ops::Index<u32> for Servers {
    type Output = Holding;

    #[inline(always)]
    fn index(&self, server: u32) -> &Holding {
        &self.holdings[server as usize]
    }
}

impl std::ops::IndexMut<u32> for Servers {
    #[inline(always)]
    fn index_mut(&mut self, server: u32) -> &mut Holding {
        &mut self.holdings[server as usize]
    }
}
