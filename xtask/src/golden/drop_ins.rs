//! `tok.transformers` and `tok.tiktoken` under those libraries' own tests, and under the libraries built on them.

use std::cell::LazyCell;
use std::ffi::OsStr;
use std::fs;
use std::process::Command;

use anyhow::{Result, anyhow};

use super::Run;
use crate::fetch::Source;
use crate::python::Environment;
use crate::{cache, corpora, package, process, torch};

/// Each check's name, the library, its tests, and the environment if it isn't that of torch.
const TESTS: [(&str, &str, Source, Option<Environment>); 3] = [
    (
        "tiktoken",
        "tiktoken",
        Source::Sdist(
            "tiktoken==0.14.0",
            "231dec90efcdccf1b565a1416107736f1e09b1a08fe736ef9d6363e626d03874",
            "tests",
        ),
        Some(Environment { name: "hypothesis", packages: &["pytest==9.2.0", "hypothesis", "numpy"] }),
    ),
    (
        "transformers-5",
        "transformers",
        Source::Sdist(
            "transformers==5.27.1",
            "856be8089a0902c0f5e4fdeadd1b45ce214d91b1a4ade4fb7ad99d262e4e0c4f",
            "tests",
        ),
        None,
    ),
    (
        "transformers-4",
        "transformers",
        Source::Sdist(
            "transformers==4.57.6",
            "55e44126ece9dc0a291521b7e5492b572e6ef2766338a610b9ab5afbb70689d3",
            "tests",
        ),
        Some(Environment {
            name: "transformers-4",
            packages: &[
                "transformers==4.57.6",
                "pytest==9.2.0",
                "parameterized",
                "jinja2",
                "sentencepiece",
                "protobuf",
            ],
        }),
    ),
];

pub fn run(run: &mut Run) -> Result<()> {
    let site = LazyCell::new(|| package::build("dev"));
    let script = |environment: Option<Environment>, name: &str, args: &[&OsStr]| {
        let mut python = environment.map_or_else(|| torch::python().map(Command::new), |it| it.python())?;
        python.env("PYTHONPATH", site.as_ref().map_err(|error| anyhow!("{error:#}"))?.path());
        python.arg(cache::workspace().join("xtask/python/drop_ins").join(name)).args(args);
        Ok(process::output(&mut python)?.trim_end().to_owned())
    };
    for (name, library, source, environment) in TESTS {
        if run.is_quick && name == "transformers-4" {
            println!("left out {name}: --quick");
            continue;
        }
        let extent = if run.is_quick { "some" } else { "all" };
        run.check(name, || {
            script(
                environment,
                "their_tests.py",
                &[library.as_ref(), source.unpacked()?.as_ref(), extent.as_ref()],
            )
        });
    }
    run.check("uses", || {
        let text = tempfile::NamedTempFile::new()?;
        fs::write(&text, corpora::golden()?.into_iter().map(|corpus| corpus.text).collect::<String>())?;
        script(None, "uses.py", &[text.path().as_ref()])
    });
    Ok(())
}
