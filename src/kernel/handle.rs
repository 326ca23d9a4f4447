//! The macro that defines the handle of an object.

/// Defines a public `Copy` handle with a private field `key`, a [`Key`](crate::Key): `handle! { Belt<T> => BeltObject<T> }`.
/// Deriving its traits would demand them of the item type too.
#[doc(hidden)]
#[macro_export]
macro_rules! __handle {
    ($(#[$attribute:meta])* $name:ident $(<$item:ident $(= $default:ty)?>)? => $object:ty) => {
        $(#[$attribute])*
        pub struct $name $(<$item $(= $default)?>)? {
            key: $crate::Key<$object>,
        }

        impl $(<$item>)? Clone for $name $(<$item>)? {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl $(<$item>)? Copy for $name $(<$item>)? {}

        impl $(<$item>)? PartialEq for $name $(<$item>)? {
            fn eq(&self, other: &Self) -> bool {
                self.key == other.key
            }
        }

        impl $(<$item>)? Eq for $name $(<$item>)? {}

        impl $(<$item>)? std::hash::Hash for $name $(<$item>)? {
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                self.key.hash(state);
            }
        }

        impl $(<$item>)? std::fmt::Debug for $name $(<$item>)? {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_tuple(stringify!($name)).field(&self.key).finish()
            }
        }

        impl $(<$item>)? $crate::Handle for $name $(<$item>)? {
            #[inline(always)]
            fn id(&self) -> $crate::ObjectId {
                $crate::Handle::id(&self.key)
            }
        }
    };
}

#[doc(inline)]
pub use __handle as handle;
