//! Named streams of values from one distribution.

use std::{
    any::{Any, TypeId},
    cell::{Cell, RefCell},
    hint::cold_path,
};

use rand::Rng;
use rand_distr::Distribution;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::{distributions as own, one_draw::OneDraw, seed::Seed};
use crate::kernel::{Metadata, Name, Primitive, Role, StreamNumber, World, handle};

/// How many values are drawn at a time, where that cannot be noticed.
const BATCH: usize = 128;

handle! {
    /// Random values of type `T` from one distribution.
    ///
    /// A stream depends only on the seed, the replication number, its name, and how many streams had
    /// that name before. So adding a stream disturbs no other.
    ///
    /// A process that a [`Source`](super::Source) spawned draws from a sub-stream of its own, keyed
    /// by its ordinal at that source. So customer k gets the same numbers in every scenario, in
    /// whatever order the customers are served. The processes that it spawns in turn have theirs too.
    Stream<T = f64> => StreamObject<T>
}

struct StreamObject<T> {
    ahead: Ahead,
    draws: Box<dyn Draws<T>>,
}

/// The next values of a stream of `f64`s.
struct Ahead {
    used: Cell<usize>,
    values: Cell<[f64; BATCH]>,
}

/// The value as a `B`, if it is one. The compiler knows which.
#[inline(always)]
fn cast<A: 'static, B: 'static>(value: A) -> Option<B> {
    (&mut Some(value) as &mut dyn Any).downcast_mut::<Option<B>>()?.take()
}

impl Ahead {
    /// The next value, or any if all are used.
    #[inline(always)]
    fn peek(&self) -> f64 {
        self.values.as_array_of_cells()[self.used.get() % BATCH].get()
    }

    /// Takes the next value, if there is one. The caller has read it with [`peek`](Self::peek).
    #[inline(always)]
    fn take<T: 'static>(&self, peeked: f64) -> Option<T> {
        let value = cast(peeked).filter(|_| self.used.get() < BATCH)?;
        self.used.update(|used| used + 1);
        Some(value)
    }
}

trait Draws<T> {
    /// Gives the next value, and may keep those after it in `ahead`.
    fn next(&self, ahead: &Ahead) -> T;
    /// The same, unless an entity asks and has a sub-stream.
    fn next_for(&self, world: &World, ahead: &Ahead) -> T;
}

struct Sampler<T, R, D> {
    generator: RefCell<R>,
    distribution: D,
    /// A generator of the model's own has none, and so no sub-streams.
    identity: Option<(Seed, StreamNumber)>,
    draw_ahead: Option<DrawAhead<T, Self>>,
}

type DrawAhead<T, S> = fn(&S, &Ahead) -> T;

impl<T: 'static, D: Distribution<T>> Sampler<T, Xoshiro256PlusPlus, D> {
    fn draw_batch(&self, ahead: &Ahead) -> T {
        let mut generator = self.generator.borrow().clone();
        let mut batch = [0.0; BATCH];
        for value in &mut batch {
            let drawn = self.distribution.sample(&mut OneDraw::new(&mut generator));
            *value = cast(drawn).expect("only `f64`s are drawn ahead");
        }
        self.generator.replace(generator);
        ahead.values.set(batch);
        ahead.used.set(0);
        ahead.take(batch[0]).expect("a batch is not empty")
    }
}

impl<T: 'static, R: Rng, D: Distribution<T>> Draws<T> for Sampler<T, R, D> {
    #[inline(never)]
    fn next(&self, ahead: &Ahead) -> T {
        match self.draw_ahead {
            Some(draw_ahead) => ahead.take(ahead.peek()).unwrap_or_else(|| draw_ahead(self, ahead)),
            None => self.distribution.sample(&mut *self.generator.borrow_mut()),
        }
    }

    fn next_for(&self, world: &World, ahead: &Ahead) -> T {
        if let Some((seed, number)) = &self.identity
            && let Some(draw) = world.next_entity_draw(*number)
        {
            return self.distribution.sample(&mut seed.for_draw(draw));
        }
        self.next(ahead)
    }
}

/// Whether sampling a `D` is known to have no effect but its value. A model's own distribution may
/// read its state or replay a file, so it is sampled only when asked.
fn is_pure<D: 'static>() -> bool {
    [
        TypeId::of::<own::Constant>(),
        TypeId::of::<own::Empirical>(),
        TypeId::of::<own::Erlang>(),
        TypeId::of::<own::Exponential>(),
        TypeId::of::<own::Gamma>(),
        TypeId::of::<own::LogNormal>(),
        TypeId::of::<own::Normal>(),
        TypeId::of::<own::Pert>(),
        TypeId::of::<own::Poisson>(),
        TypeId::of::<own::Triangular>(),
        TypeId::of::<own::TruncatedNormal>(),
        TypeId::of::<own::Uniform>(),
        TypeId::of::<own::Weibull>(),
        TypeId::of::<rand_distr::Exp<f64>>(),
        TypeId::of::<rand_distr::Normal<f64>>(),
        TypeId::of::<rand_distr::Uniform<f64>>(),
    ]
    .contains(&TypeId::of::<D>())
}

impl World {
    /// Makes a [`Stream`] from any distribution of [`random`](crate::random) or `rand_distr`, or one of your own.
    pub fn stream<T: 'static>(
        &self,
        name: impl Into<Name>,
        distribution: impl Distribution<T> + 'static,
    ) -> Stream<T> {
        self.stream_in_family(0, name.into(), distribution)
    }

    /// As [`stream`](Self::stream), for a primitive's own draws: streams of different families are independent even
    /// where their names are equal. `stream` uses family 0, and the built-in objects those up to 255.
    pub fn stream_in_family<T: 'static, D: Distribution<T> + 'static>(
        &self,
        family: u64,
        name: Name,
        distribution: D,
    ) -> Stream<T> {
        let seed = Seed::next(self, family, &name);
        let generator = seed.generator().into();
        let batched = is_pure::<D>() && TypeId::of::<T>() == TypeId::of::<f64>();
        let draw_ahead = batched.then_some(Sampler::draw_batch as DrawAhead<T, _>);
        let identity = Some((seed, self.number_stream()));
        self.add_stream(name, Sampler { generator, distribution, identity, draw_ahead })
    }

    /// Makes a [`Stream`] on a generator of your own, which alone decides its values.
    pub fn stream_with<T: 'static>(
        &self,
        name: impl Into<Name>,
        generator: impl Rng + 'static,
        distribution: impl Distribution<T> + 'static,
    ) -> Stream<T> {
        self.add_stream(
            name.into(),
            Sampler { generator: generator.into(), distribution, identity: None, draw_ahead: None },
        )
    }

    fn add_stream<T: 'static>(&self, name: Name, draws: impl Draws<T> + 'static) -> Stream<T> {
        let ahead = Ahead { used: Cell::new(BATCH), values: Cell::new([0.0; _]) };
        Stream { key: self.add(name, |_| StreamObject { ahead, draws: Box::new(draws) }) }
    }
}

impl<T: 'static> Stream<T> {
    /// The next value.
    #[inline(always)]
    #[track_caller]
    #[doc(alias = "getNext")]
    pub fn sample(self, world: &World) -> T {
        if world.has_entities() {
            cold_path();
            let stream = world.object(self.key);
            return stream.draws.next_for(world, &stream.ahead);
        }
        self.sample_in_sequence(world)
    }

    /// The next value of the stream itself, whoever asks. Once a world has entities, a stream must
    /// be drawn from either only in this way or never, since only this keeps its memo up to date.
    ///
    /// The memo is the next value. A hold branches on that, so the sooner it is known the better.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn sample_in_sequence(self, world: &World) -> T {
        if let Some((stream, memo)) = world.object_with_memo(self.key)
            && let Some(value) = stream.ahead.take(memo.get())
        {
            memo.set(stream.ahead.peek());
            return value;
        }
        self.sample_without_memo(world)
    }

    #[cold]
    #[inline(never)]
    #[track_caller]
    fn sample_without_memo(self, world: &World) -> T {
        let stream = world.object(self.key);
        let value = stream.draws.next(&stream.ahead);
        if let Some((_, memo)) = world.object_with_memo(self.key) {
            memo.set(stream.ahead.peek());
        }
        value
    }
}

impl<T: 'static> Primitive for StreamObject<T> {
    fn kind(&self) -> &'static str {
        "stream"
    }

    fn metadata(&self) -> Metadata {
        Metadata::new(Role::Auxiliary)
    }
}
