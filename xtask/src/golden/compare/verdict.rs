//! Whether our outcome for one input is the reference's, but for exceptions whose causes are there.

use anyhow::{Result, bail, ensure};

use super::exceptions::Excuses;
use super::offsets;
use super::quote::{excerpt, quote, same_tokens};
use super::reference::{Answer, Input, Outcome, Reference, Repaired};

/// The exceptions that explain every difference. An error, ours or the reference's, is never an answer.
pub fn judge(
    reference: &mut Reference,
    input: &Input,
    found: &Outcome,
    expected: &Outcome,
) -> Result<Excuses> {
    let ours = match (found, expected) {
        (Outcome::Answer(ours), Outcome::Answer(theirs)) if are_same(reference, ours, theirs) => {
            return Ok(Excuses::new());
        }
        (Outcome::Answer(ours), Outcome::Answer(_) | Outcome::Panic(_)) => ours,
        _ => bail!("{}: we give {found:?}, the reference {expected:?}", quote(input, 0)),
    };
    let repaired = reference.repair(input).map_err(|error| error.context(quote(input, 0)))?;
    let excuses = against_repaired(reference, input, ours, &repaired)?;
    ensure!(!excuses.is_empty(), "{}: the reference gave two answers", quote(input, 0));
    Ok(excuses)
}

fn are_same(reference: &Reference, ours: &Answer, theirs: &Answer) -> bool {
    let labels =
        (&ours.type_ids, &ours.words, &ours.special) == (&theirs.type_ids, &theirs.words, &theirs.special);
    (&ours.ids, &ours.text, &ours.offsets) == (&theirs.ids, &theirs.text, &theirs.offsets)
        && (labels || !reference.has(&["tokenizers"]))
}

pub fn against_repaired(
    reference: &Reference,
    input: &Input,
    ours: &Answer,
    repaired: &Repaired,
) -> Result<Excuses> {
    let mut excuses: Excuses = repaired.causes.iter().map(|&cause| (cause, quote(input, 0))).collect();
    repaired.ids.iter().try_for_each(|ids| same_tokens("ids", input, ours, &ours.ids, ids))?;
    let Some(theirs) = &repaired.answer else { return Ok(excuses) };
    same_tokens("ids", input, ours, &ours.ids, &theirs.ids)?;
    if reference.has(&["tokenizers"]) {
        same_tokens("type ids", input, ours, &ours.type_ids, &theirs.type_ids)?;
        same_tokens("words", input, ours, &ours.words, &theirs.words)?;
        same_tokens("special masks", input, ours, &ours.special, &theirs.special)?;
    }
    if ours.text != theirs.text {
        let [ours, theirs] = [ours, theirs].map(|answer| answer.text.as_deref().unwrap_or_default());
        let at = ours.bytes().zip(theirs.bytes()).take_while(|(a, b)| a == b).count();
        bail!("{} decodes to {}, not {}", quote(input, at), excerpt(ours, at), excerpt(theirs, at));
    }
    excuses.extend(offsets::explain(reference, input, ours, theirs, repaired)?);
    Ok(excuses)
}
