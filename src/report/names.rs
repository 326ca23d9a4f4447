//! The numbering of objects that share a name.

use crate::kernel::Name;

/// The name of the next object called `name`: `name` itself, then `name#2` and so on, skipping reserved names.
///
/// `count` is the highest number used for `name` so far, and is updated.
pub(crate) fn make_unique_name(name: &Name, count: &mut usize, is_reserved: impl Fn(&Name) -> bool) -> Name {
    *count += 1;
    if *count == 1 {
        return name.clone();
    }
    loop {
        let numbered = format!("{name}#{count}").into();
        if !is_reserved(&numbered) {
            return numbered;
        }
        *count += 1;
    }
}
