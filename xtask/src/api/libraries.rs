//! The libraries' public API, from rustdoc's JSON.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::{cache, process};

/// They have no Rust API.
const PROGRAMS: [&str; 4] = ["tok-c", "tok-cli", "tok-python", "tok-wasm"];

/// Traits that stable Rust can't name, and that come and go with the compiler.
const UNSTABLE: [&str; 3] = ["::Freeze for ", "::UnsafeUnpin for ", "::StructuralPartialEq for "];

pub struct Libraries {
    /// Each crate's items and trait implementations, by the name of its file in xtask/api.
    pub snapshots: BTreeMap<String, String>,
    /// Those, the features, what needs no feature, and whatever can't grow without breaking a program.
    pub facts: BTreeSet<String>,
}

/// The facts of the released workspace at `tree`, as this compiler and this file state them.
pub fn released(tree: &Path) -> Result<BTreeSet<String>> {
    let compiler = process::output(Command::new("rustc").arg("--version"))?;
    let key = cache::sha256(format!("{}{compiler}{}", tree.display(), include_str!("libraries.rs")));
    let folder = cache::folder(&format!("release/facts-{}", &key[..8]), |folder| {
        // The two workspaces share their built dependencies, but cargo would mistake one's crates for the other's.
        let clean = || {
            let mut clean = process::cargo(tree);
            clean.args(["clean", "--target-dir"]).arg(target());
            process::output(clean.args(features(tree)?.keys().flat_map(|name| ["--package", name])))
        };
        let facts = clean().and_then(|_| read(tree));
        clean()?;
        Ok(fs::write(folder.join("facts.json"), serde_json::to_vec(&facts?.facts)?)?)
    })?;
    Ok(serde_json::from_slice(&fs::read(folder.join("facts.json"))?)?)
}

pub fn read(tree: &Path) -> Result<Libraries> {
    let (crates, mut facts, mut snapshots) = (features(tree)?, BTreeSet::new(), BTreeMap::new());
    for (name, features) in &crates {
        facts.extend(features.iter().map(|feature| format!("{name} has the feature {feature}")));
    }
    for all_features in [false, true] {
        let mut items = BTreeMap::new();
        for (name, path) in crates.keys().zip(document(tree, crates.keys(), all_features)?) {
            let json: Value = serde_json::from_slice(&fs::read(&path)?)?;
            items.insert(name, lines(&path, &json)?);
            let index = json["index"].as_object().into_iter().flat_map(|index| index.values());
            facts.extend(
                index.filter_map(|item| closed(item, &json["index"])).map(|it| format!("{name}: {it}")),
            );
        }
        let modules: BTreeSet<&str> =
            items.values().flatten().filter_map(|it| it.strip_prefix("pub mod ")).collect();
        for (name, lines) in &items {
            let lines: Vec<String> = lines.iter().map(|line| by_public_paths(line, &modules)).collect();
            let condition = if all_features { "" } else { "with the default features, " };
            for line in lines.iter().filter(|line| !line.contains(" !core::")) {
                // A function may become `const`.
                let plain = line.replace("pub const fn ", "pub fn ");
                facts.extend([line, &plain].map(|line| format!("{condition}{line}")));
            }
            snapshots.insert(format!("{name}.txt"), lines.join("\n") + "\n");
        }
    }
    Ok(Libraries { snapshots, facts })
}

/// rustdoc's JSON is unstable, and RUSTC_BOOTSTRAP turns it on. Some build scripts rerun when that changes, so
/// this has a target folder of its own.
fn target() -> PathBuf {
    cache::workspace().join("target/api")
}

/// Each library's name and features.
fn features(tree: &Path) -> Result<BTreeMap<String, Vec<String>>> {
    let metadata =
        process::output(process::cargo(tree).args(["metadata", "--no-deps", "--format-version", "1"]))?;
    let metadata: Value = serde_json::from_str(&metadata)?;
    let library = |package: &Value| {
        let name = package["name"].as_str()?;
        let is_library = tree.join("crates").join(name).is_dir() && !PROGRAMS.contains(&name);
        is_library.then_some((name.to_owned(), package["features"].as_object()?.keys().cloned().collect()))
    };
    Ok(metadata["packages"].as_array().into_iter().flatten().filter_map(library).collect())
}

/// Writes each crate's JSON, and returns where.
fn document<'a>(
    tree: &Path,
    names: impl Iterator<Item = &'a String>,
    all_features: bool,
) -> Result<Vec<PathBuf>> {
    let (mut doc, mut paths) = (process::cargo(tree), Vec::new());
    doc.env("RUSTC_BOOTSTRAP", "1").env("RUSTDOCFLAGS", "-Z unstable-options --output-format json");
    doc.args(["doc", "--lib", "--no-deps", "--target-dir"]).arg(target());
    for name in names {
        doc.args(["--package", name]);
        paths.push(target().join(format!("doc/{}.json", name.replace('-', "_"))));
    }
    // cargo would take a file that was made with other features for fresh.
    paths.iter().filter(|path| path.exists()).try_for_each(fs::remove_file)?;
    process::output(doc.args(all_features.then_some("--all-features")))?;
    Ok(paths)
}

/// A line for each item and each implementation of a trait, derived and automatic ones included.
fn lines(path: &Path, json: &Value) -> Result<Vec<String>> {
    let api = public_api::Builder::from_rustdoc_json(path).omit_blanket_impls(true).build();
    let api = api.context("each release of public-api reads the JSON of only some releases of Rust")?;
    let inner = |id: u32| &json["index"][id.to_string()]["inner"];
    let items = api.items().filter(|item| {
        let is_in_trait_impl = item.parent_id().is_some_and(|id| inner(id.0)["impl"]["trait"].is_object());
        !(is_in_trait_impl && inner(item.id().0)["function"].is_object())
    });
    Ok(items.map(ToString::to_string).filter(|line| !UNSTABLE.iter().any(|it| line.contains(it))).collect())
}

/// Takes the private modules out of our types' paths, so that moving a type to another file is no change.
fn by_public_paths(line: &str, modules: &BTreeSet<&str>) -> String {
    let is_in_path = |c: char| c.is_alphanumeric() || c == '_' || c == ':';
    let shorten = |token: &str| {
        let segments: Vec<&str> = token.split("::").collect();
        let name = segments.iter().position(|segment| segment.starts_with(char::is_uppercase))?;
        let public = (1..=name).rfind(|&len| modules.contains(segments[..len].join("::").as_str()))?;
        Some([&segments[..public], &segments[name..]].concat().join("::"))
    };
    line.split_inclusive(|c| !is_in_path(c))
        .map(|token| shorten(token).unwrap_or_else(|| token.into()))
        .collect()
}

/// For an item that programs can build, match or implement in full, all of its members: a new one breaks them.
fn closed(item: &Value, index: &Value) -> Option<String> {
    let (name, inner) = (item["name"].as_str()?, &item["inner"]);
    if item["attrs"].as_array()?.iter().any(|attribute| attribute == "non_exhaustive") {
        return None;
    }
    let names = |ids: &Value, is_listed: fn(&Value) -> bool| {
        let members = ids.as_array()?.iter().map(|id| &index[id.to_string()]).filter(|it| is_listed(it));
        // A private field of a tuple has no name.
        let names: Option<BTreeSet<&str>> = members.map(|member| member["name"].as_str()).collect();
        Some(Vec::from_iter(names?).join(", "))
    };
    if let Some(variants) = names(&inner["enum"]["variants"], |_| true) {
        return Some(format!("the enum {name} has only the variants {variants}"));
    }
    let is_required = |member: &Value| {
        let inner = &member["inner"];
        inner["function"]["has_body"] == false
            || inner["assoc_type"].is_object()
            || (inner["assoc_const"].is_object() && inner["assoc_const"]["value"].is_null())
    };
    if let Some(required) = names(&inner["trait"]["items"], is_required) {
        let dynamic = if inner["trait"]["is_dyn_compatible"] == true { " works with `dyn`, and" } else { "" };
        return Some(format!("the trait {name}{dynamic} requires only {required}"));
    }
    let kind = inner.get("struct").or(inner.get("variant"))?.get("kind")?;
    let fields = match kind.get("plain").or(kind.get("struct")) {
        Some(named) => names(&named["fields"], |_| true).filter(|_| named["has_stripped_fields"] == false)?,
        None if kind.is_string() => "none".into(),
        None => names(&kind["tuple"], |_| true)?,
    };
    Some(format!("{name} has only the fields: {fields}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The facts of a workspace whose one library is `source`.
    fn facts(source: &str) -> BTreeSet<String> {
        let tree = tempfile::tempdir().unwrap();
        let folder = tree.path().join("crates/planted");
        fs::create_dir_all(folder.join("src")).unwrap();
        fs::write(tree.path().join("Cargo.toml"), "[workspace]\nresolver = '3'\nmembers = ['crates/*']")
            .unwrap();
        let manifest = "[package]\nname = 'planted'\nedition = '2024'\n[features]\nextra = []";
        fs::write(folder.join("Cargo.toml"), manifest).unwrap();
        fs::write(folder.join("src/lib.rs"), source).unwrap();
        read(tree.path()).unwrap().facts
    }

    #[test]
    fn only_what_breaks_a_program_loses_a_fact() {
        let source = "
            mod inner { #[derive(Clone)] pub struct Opaque(u8); }
            pub use inner::Opaque;
            pub struct Open { pub a: u8 }
            pub enum Closed { A }
            #[non_exhaustive] pub enum Growing { G }
            pub trait Stage { fn run(&self); }
            pub fn make(_: u8) -> Option<Opaque> { None }";
        let released = facts(source);
        for (from, to) in [
            ("#[derive(Clone)]", ""),
            ("Opaque(u8)", "Opaque(std::rc::Rc<u8>)"),
            ("pub a: u8", "pub a: u8, b: u8"),
            ("{ A }", "{ A, B }"),
            ("fn run(&self);", "fn run(&self); fn stop(&self);"),
            ("_: u8", "_: u16"),
            ("pub fn make", "#[cfg(feature = \"extra\")] pub fn make"),
            ("pub fn make", "#[doc(hidden)] pub fn make"),
        ] {
            assert!(!released.is_subset(&facts(&source.replace(from, to))), "{from} to {to}");
        }
        let grown = source
            .replace("inner", "moved")
            .replace("{ G }", "{ G, H }")
            .replace("fn run(&self);", "fn run(&self); fn stop(&self) {}")
            .replace("pub fn make", "pub fn more() {} pub const fn make");
        assert_eq!(released.difference(&facts(&grown)).next(), None);
    }
}
