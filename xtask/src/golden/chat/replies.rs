//! Replies and rollouts over llama.cpp's templates, and against transformers' parser and the renderers package.

use std::collections::BTreeMap;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::golden::Run;
use crate::golden::gguf::SOURCE;
use crate::{cache, package, process, torch};

/// Each check, with how many templates it must apply to, and those that must be refused in it.
const EXPECTED: [(&str, usize, &[&str]); 5] = [
    ("tokens", 61, &["MiniMax-M3"]),
    ("text", 61, &["MiniMax-M3"]),
    ("respelled", 60, &["MiniMax-M3"]),
    ("export", 56, &[]),
    ("rollout", 70, &["MiniMax-M3"]),
];

pub fn run(run: &mut Run) {
    run.check("replies", || {
        let report: BTreeMap<String, BTreeMap<String, String>> =
            serde_json::from_str(&output("chat_replies.py")?)?;
        let mut counts = Vec::new();
        for (check, least, refused) in EXPECTED {
            let outcomes = report.get(check).cloned().unwrap_or_default();
            ensure!(outcomes.len() >= least, "{check} applies to only {} templates", outcomes.len());
            for (template, fault) in &outcomes {
                let is_due = if refused.contains(&&**template) {
                    fault.starts_with("refused")
                } else {
                    fault.is_empty()
                };
                ensure!(is_due, "{check}: {template}: {fault}");
            }
            counts.push(format!("{check} {} of {}", outcomes.len() - refused.len(), outcomes.len()));
        }
        Ok(counts.join(", "))
    });
    run.check("peers", || Ok(output("chat_peers.py")?.trim_end().replace('\n', "; ")));
}

fn output(script: &str) -> Result<String> {
    let (site, mut python) = (package::build("dev")?, Command::new(torch::python()?));
    python
        .arg(cache::workspace().join("xtask/python").join(script))
        .arg(SOURCE.unpacked()?.join("templates"));
    process::output(python.env("PYTHONPATH", site.path()).env("PYTHONUTF8", "1"))
}
