//! The release's Rust: its examples, the code in its docs, and the names in their text.
//!
//! All of it is compiled against the libraries that the command was built with, so nothing is built twice.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::golden::manual;
use crate::{cache, process};

const CONTEXT: &str = include_str!("../../released/context.rs");
const NAMES: &str = include_str!("../../released/names.txt");

/// A file's worth of code with a `main`.
struct Program {
    name: String,
    source: String,
    /// Whether it can run with no model and no arguments. If not, it is only compiled.
    runs: bool,
}

/// What no longer compiles or runs.
pub fn breaks(release: &Path) -> Result<Vec<String>> {
    let compiler = Compiler::new()?;
    let mut breaks = compiler.missing_names(NAMES)?;
    breaks.extend(compiler.run(&programs(release)?).err().map(|error| format!("{error:#}")));
    Ok(breaks)
}

fn programs(release: &Path) -> Result<Vec<Program>> {
    let mut programs = Vec::new();
    for page in manual::pages(release)?.into_iter().chain([release.join("README.md")]) {
        let fragments: String = rust_blocks(&fs::read_to_string(&page)?).map(|(_, code)| code).collect();
        if !fragments.is_empty() {
            let source = CONTEXT.replace("        FRAGMENTS", &fragments);
            programs.push(Program { name: name_in(release, &page), source, runs: true });
        }
    }
    for entry in fs::read_dir(release.join("crates"))? {
        let folder = entry?.path();
        let readme = folder.join("README.md");
        for (flags, code) in rust_blocks(&fs::read_to_string(&readme).unwrap_or_default()) {
            programs.push(Program {
                name: name_in(release, &readme),
                source: doctest(code),
                runs: flags.is_empty(),
            });
        }
        for example in fs::read_dir(folder.join("examples")).into_iter().flatten() {
            let path = example?.path();
            if path.extension().is_some_and(|extension| extension == "rs") {
                let source = fs::read_to_string(&path)?;
                programs.push(Program {
                    name: name_in(release, &path),
                    source,
                    runs: !folder.ends_with("tok-lm"),
                });
            }
        }
    }
    ensure!(!programs.is_empty(), "the release has no examples");
    Ok(programs)
}

/// Each block's flags, such as `,no_run`, and its code.
fn rust_blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("```rust").skip(1).filter_map(|rest| rest.split("```").next()?.split_once('\n'))
}

/// A crate's README is a doctest, whose hidden lines start with `# `, and whose last line may be its result.
fn doctest(code: &str) -> String {
    let lines: Vec<&str> = code.lines().map(|line| line.strip_prefix("# ").unwrap_or(line)).collect();
    let unwrap = if lines.last().is_some_and(|line| line.starts_with("Ok")) { ".unwrap()" } else { "" };
    format!("fn main() {{ (|| {{\n{}\n}})(){unwrap} }}", lines.join("\n"))
}

struct Compiler {
    folder: tempfile::TempDir,
    libraries: Vec<(String, PathBuf)>,
}

impl Compiler {
    fn new() -> Result<Self> {
        Ok(Self { folder: tempfile::tempdir()?, libraries: process::libraries()? })
    }

    fn rustc(&self, source: &str) -> Result<Command> {
        fs::write(self.folder.path().join("released.rs"), source)?;
        let mut rustc = Command::new("rustc");
        rustc.current_dir(&self.folder).args(["released.rs", "--edition=2024", "--cap-lints=allow"]);
        for (name, file) in &self.libraries {
            rustc.arg("--extern").arg(format!("{name}={}", file.display()));
            rustc.arg("-L").arg(file.parent().context("a library is in no folder")?);
        }
        Ok(rustc)
    }

    /// The programs are the modules of one, so that there is one slow link.
    fn run(&self, programs: &[Program]) -> Result<()> {
        let mut source = String::new();
        let mut calls = String::new();
        for (number, Program { name, source: own, runs }) in programs.iter().enumerate() {
            let run = "pub fn run() -> std::process::ExitCode { std::process::Termination::report(main()) }";
            source += &format!("mod program_{number} {{ // {name}\n{own}\n{run}\n}}\n");
            if *runs {
                calls += &format!(
                    "eprintln!({name:?}); assert_eq!(program_{number}::run(), std::process::ExitCode::SUCCESS);\n"
                );
            }
        }
        process::output(&mut self.rustc(&format!("{source}fn main() {{\n{calls}}}"))?)?;

        let model = self.folder.path().join("models/gpt2");
        fs::create_dir_all(&model)?;
        for file in ["config.json", "model.safetensors"] {
            fs::copy(cache::workspace().join("crates/tok-lm/tests/tiny/gpt2").join(file), model.join(file))?;
        }
        process::output(Command::new(self.folder.path().join("released")).current_dir(&self.folder)).map(drop)
    }

    /// Naming a generic function without calling it leaves types unknown, which is the one error that doesn't count.
    fn missing_names(&self, names: &str) -> Result<Vec<String>> {
        const TYPE_UNKNOWN: [&str; 4] = ["[E0282]", "[E0283]", "[E0284]", "[E0790]"];
        let output =
            self.rustc(&uses_of(names))?.args(["--emit=metadata", "--error-format=short"]).output()?;
        let messages = String::from_utf8(output.stderr)?;
        let errors = messages.lines().filter(|line| line.contains("error") && !line.contains("aborting"));
        let errors =
            errors.filter(|line| !line.contains("--explain") && !line.contains("detailed explanations"));
        Ok(errors
            .filter(|line| !TYPE_UNKNOWN.iter().any(|code| line.contains(code)))
            .map(String::from)
            .collect())
    }
}

/// A program with a function for each name, which compiles only if that name is public.
fn uses_of(names: &str) -> String {
    let mut source = String::from("fn main() {}\n");
    for line in names.lines().filter(|line| !line.starts_with('#')) {
        let (path, members) = line.split_once(' ').unwrap_or((line, ""));
        let is_type = path.contains(char::is_uppercase);
        for member in members.split(' ') {
            let body = match member {
                _ if member.starts_with('.') => format!("|it: {path}| {{ let _ = &it{member}; }};"),
                _ if is_type && member.starts_with(char::is_lowercase) => {
                    format!("let _ = {}::{member};", path.replacen('<', "::<", 1))
                }
                _ => format!("use {path}::{member} as _;"),
            };
            source += &format!("const _: fn() = || {{ {body} }};\n");
        }
    }
    source
}

pub(super) fn name_in(tree: &Path, file: &Path) -> String {
    file.strip_prefix(tree).unwrap_or(file).display().to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lost_name_and_a_wrong_result_are_found() {
        let compiler = Compiler { folder: tempfile::tempdir().unwrap(), libraries: Vec::new() };
        let missing = |names| compiler.missing_names(names).unwrap().len();
        assert_eq!(missing("std::fs File\nstd::fs::File open\nstd::ops::Range<u8> .start"), 0);
        for lost in
            ["std::fs Folder", "std::fs::File shut", "std::fs::File .inner", "std::cmp::Ordering Most"]
        {
            assert_eq!(missing(lost), 1, "{lost}");
        }
        let run =
            |code| compiler.run(&[Program { name: "planted".into(), source: doctest(code), runs: true }]);
        assert!(run("assert_eq!(1 + 1, 2);").is_ok());
        assert!(run("assert_eq!(1 + 1, 3);").is_err() && run("lost();").is_err());
    }
}
