//! Faults planted in our answers, to show that the comparison with the references fails on each.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::inputs::Block;
use super::ours::Ours;
use super::reference::{Answer, Input, Outcome};
use super::{Comparer, verdict};
use crate::fetch::{self, Unavailable};

/// Spoils one token of an answer.
type Fault = fn(&mut Answer, usize);

/// The last three are in labels, which only tokenizers has.
const FAULTS: [(&str, Fault); 10] = [
    ("a start one byte later", |it, token| it.offsets[token].0 += 1),
    ("a start one byte earlier", |it, token| it.offsets[token].0 = it.offsets[token].0.wrapping_sub(1)),
    ("an end one byte later", |it, token| it.offsets[token].1 += 1),
    ("an end one byte earlier", |it, token| it.offsets[token].1 = it.offsets[token].1.wrapping_sub(1)),
    ("another id", |it, token| it.ids[token] ^= 1),
    ("a lost token", |it, token| _ = (it.ids.remove(token), it.offsets.remove(token))),
    ("more decoded text", |it, _| it.text.get_or_insert_default().push('ñ')),
    ("another word index", |it, token| it.words[token] = Some(it.words[token].map_or(0, |word| word + 1))),
    ("another type id", |it, token| it.type_ids[token] ^= 1),
    ("another special mask", |it, token| it.special[token] ^= true),
];

const TEXTS: [&str; 3] =
    ["The cat's tokenization, of 12 words.\n", "a big<s>cat [MASK] naïve señor 中文 🦀", "one\ttwo; ǆ three"];

/// Plants each fault at each token of a few texts. No exception may take it, even with no record to help.
pub fn no_exception_takes_one(comparer: &mut Comparer, path: &Path) -> Result<String> {
    let (inputs, mut planted) = (TEXTS.map(Input::new), 0);
    let reference = comparer.reference(path)?;
    let faults = &FAULTS[..if reference.has(&["tokenizers"]) { FAULTS.len() } else { FAULTS.len() - 3 }];
    for (input, outcome) in inputs.iter().zip(Ours::load(path)?.outcomes(&inputs)?) {
        let Outcome::Answer(right) = outcome else { bail!("{:?} gives {outcome:?}", input.text) };
        let repaired = reference.repair(input)?;
        verdict::against_repaired(reference, input, &right, &repaired)?;
        for (token, (name, fault)) in
            (0..right.ids.len()).flat_map(|at| faults.iter().map(move |it| (at, it)))
        {
            let mut wrong = right.clone();
            fault(&mut wrong, token);
            if let Ok(excuses) = verdict::against_repaired(reference, input, &wrong, &repaired) {
                bail!("{name} at token {token} of {:?} passes, under {excuses:?}", input.text);
            }
            planted += 1;
        }
        let error = || Outcome::Error("planted".into());
        for expected in [error(), Outcome::Panic("planted".into()), Outcome::Answer(right)] {
            ensure!(
                verdict::judge(reference, input, &error(), &expected).is_err(),
                "an error passes for {expected:?}"
            );
            planted += 1;
        }
    }
    Ok(format!("all {planted} fail"))
}

/// Plants each fault in one input that differs from the reference already, and checks the block against `record`.
pub fn the_record_takes_none(record: &Path, name: &str, path: &Path, block: &Block) -> Result<String> {
    let mut comparer = Comparer::recorded(record.to_owned(), false)?;
    let right = Ours::load(path)?.outcomes(&block.inputs)?;
    comparer.run_on(name, path, &[block], |_| Ok(right.clone()))?;

    let reference = comparer.reference(path)?;
    let expected = reference.encode(&block.inputs)?;
    let mut excused = (0..right.len()).filter_map(|at| {
        let excuses = verdict::judge(reference, &block.inputs[at], &right[at], &expected[at]).ok()?;
        let Outcome::Answer(answer) = &right[at] else { return None };
        (!excuses.is_empty() && !answer.ids.is_empty()).then_some((at, answer))
    });
    let (at, answer) = excused.next().context("no input is under an exception")?;
    let with = |fault: Fault| {
        let (mut outcomes, mut wrong) = (right.clone(), answer.clone());
        fault(&mut wrong, answer.ids.len() / 2);
        outcomes[at] = Outcome::Answer(wrong);
        move |_: &[Input]| Ok(outcomes.clone())
    };
    for (what, fault) in FAULTS {
        let passes = comparer.run_on(name, path, &[block], with(fault)).is_ok();
        ensure!(!passes, "{what} in {:?} passes", block.inputs[at].text);
    }

    let absent: fn() -> _ = || fetch::or_unavailable("the reference", Err(anyhow!("planted")));
    let mut alone = Comparer { start: absent, ..Comparer::recorded(record.to_owned(), false)? };
    let outcome = alone.run_on(name, path, &[block], with(FAULTS[0].1));
    ensure!(
        outcome.is_err_and(|error| !error.is::<Unavailable>()),
        "with no reference, a fault is no failure"
    );
    Ok(format!("all {} fail", FAULTS.len() + 1))
}
