//! Python environments with pinned packages, made on first use, and the scripts in xtask/python.

use std::process::Command;

use anyhow::Result;

use crate::unavailable::or_unavailable;
use crate::{cache, process};

const INTERPRETER: &str = if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" };

/// A virtual environment. A change to its packages makes a new one.
pub struct Environment {
    pub name: &'static str,
    /// Arguments for `pip install`. Pin whatever can change a result.
    pub packages: &'static [&'static str],
}

/// Python and pip alone.
pub const TOOLS: Environment = Environment { name: "tools", packages: &[] };

/// The wheels that the benchmarks race.
pub const PEERS: Environment = Environment {
    name: "peers",
    packages: &[
        "fastokens==0.3.5",
        "gigatoken==0.10.0",
        "nanotoken==0.1.0",
        "splintr-rs==0.22.0",
        "tokenizers==1.0.0",
        "numpy",
    ],
};

/// The libraries whose ids we promise to match.
pub const REFERENCES: Environment = Environment {
    name: "references",
    packages: &["tokenizers==0.23.3", "sentencepiece==0.2.3", "tiktoken==0.14.0"],
};

/// The library that writes tokenizer.json's version 2.0.
pub const TOKENIZERS_1: Environment = Environment { name: "tokenizers", packages: &["tokenizers==1.0.0"] };

/// The library whose ids we promise for a model's folder.
pub const FOLDER_REFERENCE: Environment = Environment {
    name: "folders",
    packages: &["transformers==5.27.1", "tokenizers==0.23.3", "sentencepiece==0.2.3", "protobuf"],
};

/// The library whose text we promise for a chat template.
pub const TRANSFORMERS: Environment = Environment {
    name: "transformers",
    packages: &["transformers==5.27.1", "tokenizers==0.23.3", "jinja2==3.1.6"],
};

/// NLTK's patterns run on `regex`, whose version decides what a letter is.
pub const WORD_REFERENCES: Environment =
    Environment { name: "words", packages: &["nltk==3.10.4", "regex==2026.12.23", "spacy==3.8.21"] };

impl Environment {
    /// The environment's interpreter. It is made from `$PYTHON`, or else from `python3`.
    pub fn python(&self) -> Result<Command> {
        let key = cache::sha256(self.packages.join(" "));
        let folder = cache::folder(&format!("python/{}-{}", self.name, &key[..8]), |folder| {
            let base = std::env::var_os("PYTHON").unwrap_or_else(|| "python3".into());
            process::output(Command::new(base).args(["-m", "venv"]).arg(folder))?;
            if !self.packages.is_empty() {
                let mut pip = Command::new(folder.join(INTERPRETER));
                pip.args(["-m", "pip", "install", "--quiet", "--no-compile"]).args(self.packages);
                or_unavailable(&self.packages.join(" "), process::output(&mut pip))?;
            }
            Ok(())
        })?;
        let mut python = Command::new(folder.join(INTERPRETER));
        python.env("PYTHONUTF8", "1");
        Ok(python)
    }

    /// The command that runs a script of xtask/python.
    pub fn script(&self, name: &str) -> Result<Command> {
        let mut python = self.python()?;
        python.arg(cache::workspace().join("xtask/python").join(name));
        Ok(python)
    }
}
