//! Generated dialogues, and ParlAI to run on them.

use std::path::Path;

use anyhow::Result;
use tok_mutators::{Episode, Example, Rng};

use crate::fetch::Source;
use crate::process;
use crate::python::Environment;

/// What ParlAI's mutators import. Its wheel is unpacked apart, because it asks for PyTorch and much else.
const IMPORTS: Environment = Environment {
    name: "parlai",
    packages: &["setuptools==80.9.0", "iopath==0.1.10", "pyyaml", "requests", "tqdm"],
};

pub const WORDS: &str = "I you would like a the two small large hot iced coffee latte mocha with without oat \
                         milk sugar please. thanks! Is that right? Okay, your order will be ready soon";

/// Episodes of 1 to 7 turns, with 3 to 14 of `words` in a line. One in four has two lines of context.
pub fn generate(words: &str) -> impl Iterator<Item = Episode> {
    let (words, mut rng) = (Vec::from_iter(words.split(' ')), Rng::new(1));
    std::iter::repeat_with(move || {
        let (turns, context) = (1 + rng.below(7), rng.chance(0.25));
        let mut line =
            || (0..3 + rng.below(12)).map(|_| words[rng.below(words.len())]).collect::<Vec<_>>().join(" ");
        let mut episode: Episode = (0..turns).map(|_| Example::new(line()).label(line())).collect();
        if context {
            episode[0].text.insert_str(0, &format!("your persona: {}\nyour persona: {}\n", line(), line()));
        }
        episode
    })
}

/// Has ParlAI write the result of the Nth list to `folder`/N.txt, or nowhere if that is `-`.
/// Returns the seconds that each took.
pub fn run_parlai(input: &Path, folder: &Path, lists: &[&str]) -> Result<Vec<f64>> {
    let mut script = IMPORTS.script("parlai_mutate.py")?;
    script.env("PYTHONPATH", Source::Wheel("parlai==1.7.2").unpacked()?).arg(input).arg(folder).args(lists);
    process::output(&mut script)?.lines().map(|seconds| Ok(seconds.parse()?)).collect()
}
