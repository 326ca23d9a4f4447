//! The import rules of the source tree: layers, no cycles, and `unsafe` only where a file allows it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use syn::visit::Visit;

/// A directory of `src/` may import from its own layer and from earlier ones.
const LAYERS: &[&[&str]] = &[
    &["collections", "format", "stats"],
    &["kernel"],
    &["measure", "random"],
    &["events", "resources", "source", "sync"],
    &["report", "trace"],
    &["experiment"],
    &["cli", "view"],
];

type ModulePath = Vec<String>;

#[derive(Default)]
struct Module {
    /// The names that `use` brings in, with their paths as written.
    aliases: BTreeMap<String, Vec<String>>,
    /// The paths that the file's own code depends on. A re-export is none.
    dependencies: Vec<Vec<String>>,
    text: String,
}

impl Module {
    fn add_use(&mut self, mut prefix: Vec<String>, tree: &syn::UseTree, is_reexport: bool) {
        let (name, alias) = match tree {
            syn::UseTree::Path(path) => {
                prefix.push(path.ident.to_string());
                return self.add_use(prefix, &path.tree, is_reexport);
            }
            syn::UseTree::Group(group) => {
                return group.items.iter().for_each(|item| self.add_use(prefix.clone(), item, is_reexport));
            }
            syn::UseTree::Name(leaf) => (leaf.ident.to_string(), leaf.ident.to_string()),
            syn::UseTree::Rename(leaf) => (leaf.ident.to_string(), leaf.rename.to_string()),
            syn::UseTree::Glob(_) => ("self".to_owned(), "*".to_owned()),
        };
        prefix.push(name);
        self.dependencies.extend((!is_reexport).then(|| prefix.clone()));
        self.aliases.insert(alias, prefix);
    }
}

impl Visit<'_> for Module {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.add_use(Vec::new(), &item.tree, !matches!(item.vis, syn::Visibility::Inherited));
    }

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.len() > 1 {
            self.dependencies.push(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        }
        syn::visit::visit_path(self, path);
    }

    /// `pub(in path)` is no import.
    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    /// An inline module holds tests, or has its own `super`.
    fn visit_item_mod(&mut self, _: &syn::ItemMod) {}
}

struct Modules(BTreeMap<ModulePath, Module>);

impl Modules {
    fn load() -> Self {
        let mut modules = Self(BTreeMap::new());
        modules.add_directory(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), &[]);
        modules
    }

    fn add_directory(&mut self, directory: &Path, parent: &[String]) {
        for path in directory.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
            let stem = path.file_stem().unwrap().to_str().unwrap();
            let mut module_path = parent.to_vec();
            module_path.extend((!["mod", "lib"].contains(&stem)).then(|| stem.to_owned()));
            if path.is_dir() {
                self.add_directory(&path, &module_path);
            } else if path.extension().is_some_and(|extension| extension == "rs") {
                let text = std::fs::read_to_string(&path).unwrap();
                let mut module = Module::default();
                module.visit_file(&syn::parse_file(&text).unwrap());
                self.0.insert(module_path, Module { text, ..module });
            }
        }
    }

    /// The file that defines what `path` names in the module `from`, unless it is in another crate.
    fn resolve(&self, from: &[String], path: &[String]) -> Option<ModulePath> {
        let mut current = from.to_vec();
        for (index, segment) in path.iter().enumerate() {
            let child = [current.as_slice(), std::slice::from_ref(segment)].concat();
            match (segment.as_str(), self.0[&current].aliases.get(segment)) {
                ("crate", _) => current.clear(),
                ("super", _) => _ = current.pop(),
                ("self", _) => {}
                (_, Some(target)) if index + 1 == path.len() && target.len() > 1 => {
                    return self.resolve(&current, target);
                }
                _ if self.0.contains_key(&child) => current = child,
                (_, Some(target)) if target.len() > 1 && target[0] != *segment => {
                    return self.resolve(&current, &[target, &path[index + 1..]].concat());
                }
                _ => return (index > 0).then_some(current),
            }
        }
        Some(current)
    }

    fn list_imports(&self) -> BTreeMap<&ModulePath, BTreeSet<ModulePath>> {
        let list_targets = |(path, module): (&'_ ModulePath, &Module)| {
            let targets = module.dependencies.iter().filter_map(|dependency| self.resolve(path, dependency));
            targets.filter(|target| target != path).collect()
        };
        self.0.keys().zip(self.0.iter().map(list_targets)).collect()
    }
}

fn find_layer(path: &[String]) -> Option<usize> {
    LAYERS.iter().position(|layer| path.first().is_some_and(|top| layer.contains(&top.as_str())))
}

#[test]
fn no_file_imports_from_a_later_layer() {
    let modules = Modules::load();
    let mut violations = Vec::new();
    for (path, targets) in modules.list_imports() {
        let Some(layer) = find_layer(path) else {
            assert!(
                path.is_empty() || ["extension", "prelude"].contains(&&*path[0]),
                "{path:?} is in no layer"
            );
            continue;
        };
        let later = targets.iter().filter(|target| find_layer(target) > Some(layer));
        violations.extend(later.map(|target| format!("{} -> {}", path.join("/"), target.join("/"))));
    }
    assert_eq!(violations, [""; 0]);
}

/// In the kernel, `World` contains objects, records and fibers whose own signatures take a `World`. Those types
/// are mutually recursive, so its files may form cycles, but only through `world.rs`.
#[test]
fn no_files_import_each_other_except_through_the_world() {
    let modules = Modules::load();
    let mut imports = modules.list_imports();
    assert!(
        imports
            .remove(&vec!["kernel".to_owned(), "world".to_owned()])
            .is_some_and(|targets| targets.len() > 5)
    );
    // What remains after removing files that import nothing, or that nothing imports, lies on cycles.
    loop {
        let previous = imports.clone();
        imports.retain(|path, targets| {
            targets.retain(|target| previous.contains_key(target));
            !targets.is_empty() && previous.values().any(|targets| targets.contains(*path))
        });
        if imports == previous {
            break;
        }
    }
    let describe = |(path, targets): (&&ModulePath, &BTreeSet<ModulePath>)| {
        format!(
            "{} -> {}",
            path.join("/"),
            targets.iter().map(|target| target.join("/")).collect::<Vec<_>>().join(", ")
        )
    };
    assert!(
        imports.is_empty(),
        "import cycles:\n{}",
        imports.iter().map(describe).collect::<Vec<_>>().join("\n")
    );
}

#[test]
fn unsafe_code_is_allowed_only_in_kernel_files_that_have_it() {
    let modules = Modules::load();
    for (path, module) in modules.0.iter().filter(|(_, module)| module.text.contains("allow(unsafe_code)")) {
        assert_eq!(path.first().map(String::as_str), Some("kernel"), "{path:?}");
        assert!(module.text.contains("unsafe "), "{path:?} needs no allowance");
        let has_children = modules.0.keys().any(|other| other.len() > path.len() && other.starts_with(path));
        assert!(
            !(has_children && module.text.contains("#![allow(unsafe_code)]")),
            "{path:?} allows it for its children"
        );
    }
}
