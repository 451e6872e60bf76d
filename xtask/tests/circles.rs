//! No files of a crate import each other in a circle.
//!
//! A file imports another if a `use` or a path in its code names an item of that file. A re-export is no import: a name
//! that goes through one counts for the file that defines it. Comments and unit tests are left out.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

/// A module or an item, as the names that lead to it from the crate's root.
type Name = Vec<String>;

/// The paths that one file names, as it spells them.
#[derive(Default)]
struct Paths {
    imported: Vec<Name>,
    /// By the name that they are exported under.
    exported: BTreeMap<String, Name>,
}

impl Paths {
    fn of(source: &str) -> Self {
        let code = source.split("#[cfg(test)]\nmod tests {").next().unwrap_or(source);
        let mut lines = code.lines().map(|line| line.split("//").next().unwrap_or(line).trim());
        let mut paths = Self::default();
        while let Some(line) = lines.next() {
            let is_export = line.starts_with("pub");
            let bare = if is_export { line.split_once(' ').map_or(line, |(_, rest)| rest) } else { line };
            let Some(tree) = bare.strip_prefix("use ") else {
                let words = line.split(|c: char| !c.is_alphanumeric() && c != '_' && c != ':');
                paths.imported.extend(words.filter(|word| word.contains("::")).map(names));
                continue;
            };
            let mut tree = tree.to_owned();
            while !tree.ends_with(';') {
                tree += lines.next().unwrap_or(";");
            }
            for leaf in leaves(&tree) {
                let (path, alias) = leaf.split_once(" as ").unwrap_or((&leaf, &leaf));
                if is_export {
                    paths.exported.extend(names(alias).pop().map(|name| (name, names(path))));
                } else {
                    paths.imported.push(names(path));
                }
            }
        }
        paths
    }
}

fn names(path: &str) -> Name {
    path.split("::").map(str::to_owned).collect()
}

/// `a::{b, c::d};` has the leaves `a::b` and `a::c::d`.
fn leaves(tree: &str) -> Vec<String> {
    let mut prefixes = Vec::new();
    let mut leaves = Vec::new();
    for part in tree.split_inclusive(['{', '}', ',', ';']) {
        let (name, delimiter) = part.split_at(part.len() - 1);
        let name = name.trim();
        if delimiter == "{" {
            prefixes.push(name);
        } else if !name.is_empty() {
            leaves.push(prefixes.concat() + name);
        }
        if delimiter == "}" {
            prefixes.pop();
        }
    }
    leaves
}

#[derive(Default)]
struct Crate(BTreeMap<Name, Paths>);

impl Crate {
    fn read(&mut self, folder: &Path, parent: &[String]) {
        for entry in fs::read_dir(folder).unwrap() {
            let path = entry.unwrap().path();
            let stem = path.file_stem().unwrap().to_string_lossy().into_owned();
            let mut module = parent.to_vec();
            if !["lib", "main", "mod"].contains(&stem.as_str()) {
                module.push(stem);
            }
            if path.is_dir() {
                self.read(&path, &module);
            } else if path.extension().is_some_and(|extension| extension == "rs") {
                self.0.insert(module, Paths::of(&fs::read_to_string(path).unwrap()));
            }
        }
    }

    /// The file that defines what `path` names inside `from`, unless that is in another crate.
    fn resolve(&self, from: &Name, path: &[String]) -> Option<Name> {
        let mut module = from.clone();
        for (at, name) in path.iter().enumerate() {
            let child = [&module[..], std::slice::from_ref(name)].concat();
            match name.as_str() {
                "crate" => module.clear(),
                "super" => drop(module.pop()),
                "self" => {}
                _ if self.0.contains_key(&child) => module = child,
                _ if at == 0 => return None,
                _ => match self.0.get(&module)?.exported.get(name) {
                    Some(target) => return self.resolve(&module, target),
                    None => break,
                },
            }
        }
        Some(module)
    }

    /// The files that lie on a circle.
    fn circling(&self) -> Vec<String> {
        let imports_of = |(module, paths): (&Name, &Paths)| {
            let files = paths.imported.iter().filter_map(|path| self.resolve(module, path));
            (module.clone(), BTreeSet::from_iter(files.filter(|file| file != module)))
        };
        let imports = BTreeMap::from_iter(self.0.iter().map(imports_of));
        let reaches_itself = |&start: &&Name| {
            let mut seen = BTreeSet::new();
            let mut next = vec![start];
            while let Some(module) = next.pop() {
                next.extend(imports.get(module).into_iter().flatten().filter(|&file| seen.insert(file)));
            }
            seen.contains(start)
        };
        imports.keys().filter(reaches_itself).map(|module| module.join("/")).collect()
    }
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let xtask = Path::new(env!("CARGO_MANIFEST_DIR"));
    let crates = fs::read_dir(xtask.with_file_name("crates")).unwrap().map(|entry| entry.unwrap().path());
    let mut circles = BTreeMap::new();
    for folder in crates.chain([xtask.to_owned()]).map(|it| it.join("src")).filter(|it| it.is_dir()) {
        let mut files = Crate::default();
        files.read(&folder, &[]);
        circles.insert(folder, files.circling());
    }
    circles.retain(|_, files| !files.is_empty());
    assert!(circles.is_empty(), "move what these files share into a file of its own: {circles:#?}");
}

#[test]
fn a_circle_is_found_through_a_re_export() {
    let circling = |b: &str| {
        let root = (Name::new(), Paths::of("mod a;\nmod b;\npub use a::A;\npub use b::B;"));
        let a = (names("a"), Paths::of("use crate::{\n    B,\n};"));
        Crate([root, a, (names("b"), Paths::of(b))].into()).circling()
    };
    assert_eq!(circling("fn f(a: &super::A) {}"), ["a", "b"]);
    assert!(circling("/// Unlike [`crate::A`].\nuse std::fmt;").is_empty());
}
