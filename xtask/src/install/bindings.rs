//! The C library and the npm package as they are packed, against the reference libraries' ids.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, bail, ensure};
use serde_json::json;

use super::outside::Outside;
use crate::dist::{self, Dist};
use crate::golden::compare::reference::{Input, Outcome};
use crate::golden::compare::{Comparer, inputs};
use crate::process::output;
use crate::{cache, catalog, node};

const FILES: [&str; 4] = ["gpt2/tokenizer.json", "bert/tokenizer.json", "t5/tokenizer.json", "mistral-v1"];

/// The goldens' awkward texts, and each file with its reference's ids for them.
struct Cases {
    texts: Vec<String>,
    files: Vec<(PathBuf, Vec<Vec<u32>>)>,
}

fn cases() -> Result<Cases> {
    let (mut texts, mut comparer) = (inputs::awkward(500)?, Comparer::default());
    texts.retain(|text| !text.contains('\0'));
    let mut file = |name| {
        let path = catalog::fetch(name)?;
        let ids = |outcome| match outcome {
            Outcome::Answer(answer) => Ok(answer.ids),
            other => bail!("the reference gives {other:?}"),
        };
        let outcomes = comparer.reference(&path)?.encode(&Vec::from_iter(texts.iter().map(Input::new)))?;
        Ok((path, outcomes.into_iter().map(ids).collect::<Result<_>>()?))
    };
    let files = FILES.into_iter().map(&mut file).collect::<Result<_>>()?;
    Ok(Cases { texts, files })
}

fn dist(outside: &Outside) -> Dist {
    Dist { folder: outside.folder.path().to_owned(), is_release: false }
}

/// From C under valgrind, by pkg-config, and from C++ by CMake, with each kind of library.
pub fn c(outside: &Outside) -> Result<()> {
    let is_current = fs::read(cache::workspace().join(dist::c::HEADER))? == dist::c::header()?;
    ensure!(is_current, "the header is out of date; run `cargo xtask dist header`");
    let (prefix, Cases { texts, files }) = (outside.folder.path().join("prefix"), cases()?);
    let program = dist::c::compile(&dist::c::archive(&dist(outside))?, &prefix, "api")?;
    let mut valgrind = Command::new("valgrind");
    valgrind.args([
        "--quiet",
        "--error-exitcode=1",
        "--leak-check=full",
        "--errors-for-leak-kinds=definite,indirect",
    ]);
    output(valgrind.arg(program).arg(&files[0].0))?;

    let (build, input) = (prefix.join("build"), prefix.join("texts"));
    let mut configure = Command::new("cmake");
    output(
        configure
            .env("CMAKE_PREFIX_PATH", &prefix)
            .arg("-S")
            .arg(prefix.join("examples"))
            .arg("-B")
            .arg(&build),
    )?;
    output(Command::new("cmake").arg("--build").arg(&build))?;
    fs::write(&input, texts.join("\0") + "\0")?;
    for ((path, expected), program) in
        files.iter().flat_map(|file| [(file, "ids_shared"), (file, "ids_static")])
    {
        let printed = output(Command::new(build.join(program)).arg(path).stdin(fs::File::open(&input)?))?;
        let found = Vec::from_iter(
            printed.lines().map(|line| Vec::from_iter(line.split(' ').flat_map(str::parse::<u32>))),
        );
        ensure!(found == *expected, "{program} gives other ids with {}", path.display());
    }
    Ok(())
}

/// From Node, under the type checker, and as the playground in Chromium.
pub fn wasm(outside: &Outside) -> Result<()> {
    let (package, Cases { texts, files }) = (dist::npm::package(&dist(outside))?, cases()?);
    let project = node::project(&package, &["playwright-core@1.66.1", "typescript@5.9", "oxlint@1.20"])?;
    dist::copy_into(&dist::npm::playground(&dist(outside), &package)?, project.path())?;
    let files = Vec::from_iter(files.iter().map(|(path, ids)| json!({"path": path, "ids": ids})));
    fs::write(project.path().join("cases.json"), json!({"texts": texts, "files": files}).to_string())?;
    // On a failure these write to standard output.
    let run = |command: &mut Command| {
        ensure!(command.status()?.success(), "{command:?} failed");
        Ok(())
    };
    run(node::node(project.path()).args(["--test", "--test-reporter=spec", "package.test.mjs"]))?;

    let tool = |name: &str| {
        let mut npm = node::npm(project.path());
        npm.args(["exec", "--", name]);
        npm
    };
    let installed = project.path().join("node_modules/tok-tokenizer");
    fs::copy(installed.join("core.js"), project.path().join("wrapper.js"))?;
    for name in ["tok.d.ts", "core.d.ts"] {
        dist::copy_into(&installed.join(name), project.path())?;
    }
    fs::write(project.path().join("wasm.d.ts"), "declare module 'tok-tokenizer/tok_bg.wasm';")?;
    let options = "--noEmit --strict --checkJs --target esnext --module preserve wrapper.js page.js worker.js wasm.d.ts";
    run(tool("tsc").args(options.split(' ')))?;
    run(tool("oxlint")
        .arg("--deny-warnings")
        .args(["crates/tok-wasm", "xtask/node"].map(|it| cache::workspace().join(it))))
}
