//! The fields that a model adds to the inspector's detail views.

use std::{
    cell::{Cell, RefCell},
    fmt::Display,
    panic::{AssertUnwindSafe, catch_unwind},
    rc::Rc,
};

use rustc_hash::FxHashMap;

use crate::{Handle, Name, ObjectId, Primitive, Process, ProcessId, ProcessState, World};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Subject {
    Model,
    Object(ObjectId),
    Process(ProcessId),
}

type Field = (Name, Rc<dyn Fn(&World) -> String>);

#[derive(Default)]
struct Fields {
    of: RefCell<FxHashMap<Subject, Vec<Field>>>,
    /// How many subjects there were when those that had ended were last dropped.
    swept_at: Cell<usize>,
}

impl Primitive for Fields {
    fn kind(&self) -> &'static str {
        ""
    }
}

impl Subject {
    fn exists(self, world: &World) -> bool {
        match self {
            Self::Model => true,
            Self::Object(object) => world.primitive(object).is_some(),
            Self::Process(process) => world.state(process) != ProcessState::Terminated,
        }
    }

    fn set<T: Display>(self, world: &World, name: Name, read: impl Fn(&World) -> T + 'static) {
        let fields = world.object(world.singleton::<Fields>());
        // What is dropped may have destructors that call back, so it outlives the borrow.
        let (_ended, _replaced): (Vec<_>, Field);
        let mut of = fields.of.borrow_mut();
        if of.len() > 2 * fields.swept_at.get() + 64 {
            _ended = of.extract_if(|subject, _| !subject.exists(world)).collect();
            fields.swept_at.set(of.len());
        }
        let field: Field = (name, Rc::new(move |world| read(world).to_string()));
        let own = of.entry(self).or_default();
        match own.iter_mut().find(|old| old.0 == field.0) {
            Some(old) => _replaced = std::mem::replace(old, field),
            None => own.push(field),
        }
    }

    /// The names and the present values of this subject's fields.
    pub(super) fn fields(self, world: &World) -> Vec<(Name, String)> {
        let fields = world.object(world.singleton::<Fields>()).of.borrow().get(&self).cloned();
        let show = |(name, read): Field| {
            (name, catch_unwind(AssertUnwindSafe(|| read(world))).unwrap_or("(reading this panicked)".into()))
        };
        fields.into_iter().flatten().map(show).collect()
    }
}

impl World {
    /// Adds a field to the inspector's view of the model, or replaces the one of that name.
    /// `read` is called whenever the page is drawn, so it must change nothing and draw no random number.
    pub fn add_field<T: Display>(&self, name: impl Into<Name>, read: impl Fn(&World) -> T + 'static) {
        Subject::Model.set(self, name.into(), read);
    }

    /// As [`add_field`](Self::add_field), for the detail view of one object.
    pub fn add_field_to<T: Display>(
        &self,
        object: impl Handle,
        name: impl Into<Name>,
        read: impl Fn(&World) -> T + 'static,
    ) {
        Subject::Object(object.id()).set(self, name.into(), read);
    }
}

impl Process {
    /// Shows `value` in the inspector's detail view of this process, until it is set again.
    /// It is formatted only when someone looks.
    pub fn set_field(&self, name: impl Into<Name>, value: impl Display + 'static) {
        let value = Rc::new(value);
        Subject::Process(self.id()).set(self, name.into(), move |_| value.clone());
    }
}
