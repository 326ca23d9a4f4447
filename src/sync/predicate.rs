//! A waiter's predicate, which runs in whichever process changes the object.

use crate::kernel::Panicked;

pub(crate) struct Predicate<T>(std::rc::Rc<dyn Fn(&T) -> bool>);

impl<T> Clone for Predicate<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> Predicate<T> {
    pub fn new(predicate: impl Fn(&T) -> bool + 'static) -> Self {
        Self(std::rc::Rc::new(predicate))
    }

    /// Tests in the predicate's own process.
    #[inline]
    pub fn holds(&self, value: &T) -> bool {
        (self.0)(value)
    }

    /// Tests in another process, which must not fail for it.
    #[inline]
    pub fn test(&self, value: &T) -> Result<bool, Panicked> {
        Panicked::catch(|| self.holds(value))
    }
}
