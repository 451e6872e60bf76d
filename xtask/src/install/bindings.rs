//! The C library and the npm package as they are packed, against the reference libraries' ids.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, bail, ensure};
use serde_json::json;

use super::outside::Outside;
use crate::dist::{self, Dist};
use crate::fetch::{Pinned, Source};
use crate::golden::compare::reference::{Input, Outcome};
use crate::golden::compare::{Comparer, inputs};
use crate::process::output;
use crate::{cache, catalog, node, python};

const FILES: [&str; 4] = ["gpt2/tokenizer.json", "bert/tokenizer.json", "t5/tokenizer.json", "mistral-v1"];

/// Each one's name in the catalog and on the hub, and the checksum of its config.
const MODELS: [(&str, &str, &str); 2] = [
    (
        "bert/tokenizer.json",
        "google-bert/bert-base-uncased",
        "a025160ef0431f1a392f6f050c1310f4c5d9fb6f275932dbccba73c4d214bf10",
    ),
    (
        "smollm2/tokenizer.json",
        "HuggingFaceTB/SmolLM2-135M-Instruct",
        "4ec77d44f62efeb38d7e044a1db318f6a939438425312dfa333b8382dbad98df",
    ),
];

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

/// The tokenizer.json and the tokenizer_config.json of one of [`MODELS`], which share a folder.
fn model_files((name, model, sha256): (&str, &'static str, &'static str)) -> Result<[PathBuf; 2]> {
    let config = Pinned { source: Source::Hub(model), path: "tokenizer_config.json", sha256 };
    Ok([catalog::fetch(name)?, config.fetch()?])
}

/// Their paths, and what transformers makes of some batches and chats with them.
fn models() -> Result<serde_json::Value> {
    let mut script = python::TRANSFORMERS.script("binding_cases.py")?;
    for model in MODELS {
        script.args(model_files(model)?);
    }
    Ok(serde_json::from_str(&output(&mut script)?)?)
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
    let [smol, _] = model_files(MODELS[1])?;
    let template = fs::read_to_string(cache::workspace().join("xtask/node/tools.jinja"))?;
    output(valgrind.arg(program).arg(&files[0].0).arg(smol.with_file_name("")).arg(template))?;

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

/// On a failure these write to standard output.
fn run(command: &mut Command) -> Result<()> {
    ensure!(command.status()?.success(), "{command:?} failed");
    Ok(())
}

/// A project with the package, the playground and the tests, which have passed in Node and in these browsers.
fn tested_project(dist: &Dist, browsers: &str) -> Result<tempfile::TempDir> {
    let (package, Cases { texts, files }) = (dist::npm::package(dist)?, cases()?);
    let tools = ["puppeteer-core@24", "typescript@5.9", "@types/node@20", "oxlint@1.20"];
    let project = node::project(&package, &tools)?;
    dist::copy_into(&dist::npm::playground(dist, &package)?, project.path())?;
    let files = Vec::from_iter(files.iter().map(|(path, ids)| json!({"path": path, "ids": ids})));
    let cases = json!({"texts": texts, "files": files, "models": models()?});
    fs::write(project.path().join("cases.json"), cases.to_string())?;
    let tests = ["--test", "--test-reporter=spec", "package.test.mjs", "browser.test.mjs"];
    run(node::node(project.path()).env("BROWSERS", browsers).args(tests))?;
    Ok(project)
}

/// From Node and Chromium, and under the type checker and the linter.
pub fn wasm(outside: &Outside) -> Result<()> {
    let project = tested_project(&dist(outside), "chrome")?;
    let tool = |name: &str| {
        let mut npm = node::npm(project.path());
        npm.args(["exec", "--", name]);
        npm
    };
    // The type checker passes over the JavaScript in node_modules.
    let installed = project.path().join("node_modules/tok-tokenizer");
    dist::copy_into(&installed, &project.path().join("package"))?;
    run(tool("tsc").args(["--project", "tsconfig.json"]))?;
    run(tool("oxlint")
        .arg("--deny-warnings")
        .args(["crates/tok-wasm", "xtask/node"].map(|it| cache::workspace().join(it))))
}

/// The release build, in Firefox too, and the size of the module that only encodes.
pub fn browsers(outside: &Outside) -> Result<()> {
    let project = tested_project(&Dist { is_release: true, ..dist(outside) }, "chrome firefox")?;
    let sizes = dist::npm::MODULES.map(|(name, _)| gzipped_size(project.path(), name));
    let [smallest, ..] = sizes;
    ensure!(smallest? < 1_000_000, "the module that only encodes is over 1 MB gzipped");
    Ok(())
}

fn gzipped_size(project: &Path, module: &str) -> Result<usize> {
    let file = project.join(format!("node_modules/tok-tokenizer/{module}_bg.wasm"));
    let zipped = Command::new("gzip").arg("-9c").arg(file).output()?;
    ensure!(zipped.status.success(), "gzip failed on {module}");
    println!("{module}_bg.wasm is {:.3} MB gzipped", zipped.stdout.len() as f64 / 1e6);
    Ok(zipped.stdout.len())
}
