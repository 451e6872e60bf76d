//! Tells whose turn each byte of a rendering belongs to.
//!
//! A message's own strings are its own. The template's text belongs to the message that the loop was at when it was
//! written. Where a loop goes over something else, such as indices or tool calls, a pass belongs to the latest
//! message whose strings it writes, and otherwise to the same message as the pass around it.

use std::ops::Range;

use crate::jinja::{Kind, Rendering};

/// A stretch of the text that is all of one message.
pub struct Turn {
    pub message: usize,
    pub bytes: Range<usize>,
    /// From the first to the last byte of its content, reasoning and calls.
    pub speech: Option<Range<usize>>,
    /// The first run of those, if it is of the content.
    pub opening: Option<Range<usize>>,
    pub has_call: bool,
    /// Whether some of it was written while the loop was at no message.
    pub is_loose: bool,
}

fn is_speech(kind: Kind) -> bool {
    matches!(kind, Kind::Content | Kind::PartKey | Kind::Reasoning | Kind::Call)
}

/// The message of each pass.
fn owners(rendering: &Rendering) -> Vec<Option<u32>> {
    let passes = &rendering.passes;
    let mut owners = vec![None; passes.len()];
    for (_, origin) in rendering.text.runs().filter(|(_, origin)| origin.pass > 0) {
        let owner = &mut owners[origin.pass as usize];
        *owner = origin.source.message.max(*owner);
    }
    // A pass that leaves its writing to inner loops, as over the parts of `messages[i]`, is of the first one's message.
    let own = owners.clone();
    for (at, pass) in passes.iter().enumerate().skip(1).rev().filter(|(_, pass)| pass.parent > 0) {
        if own[pass.parent as usize].is_none() && pass.message.is_none() && owners[at].is_some() {
            owners[pass.parent as usize] = owners[at];
        }
    }
    // One that writes no message's string, as for an empty reply, is of the message that its neighbours leave out.
    let outer: Vec<usize> = (1..passes.len()).filter(|&at| passes[at].parent == 0).collect();
    for three in outer.windows(3) {
        if let [Some(before), None, Some(after)] = [0, 1, 2].map(|at| owners[three[at]])
            && after == before + 2
        {
            owners[three[1]] = Some(before + 1);
        }
    }
    for (at, pass) in passes.iter().enumerate().skip(1) {
        owners[at] = pass.message.or(owners[at].max(owners[pass.parent as usize]));
    }
    owners
}

/// The turns in the order of the text. A message has several if something else is written in the middle of it.
pub fn find(rendering: &Rendering) -> Vec<Turn> {
    let (owners, mut turns) = (owners(rendering), Vec::<Turn>::new());
    for (bytes, origin) in rendering.text.runs() {
        let (source, owner) = (origin.source, owners[origin.pass as usize]);
        let message = match (source.kind, owner) {
            (Kind::Shared, _) => None,
            (Kind::Content | Kind::PartKey | Kind::Reasoning, _) | (Kind::Call, None) => source.message,
            // A result's header may repeat the name or the id of its call.
            _ => owner,
        };
        let Some(message) = message.map(|message| message as usize) else { continue };
        if turns.last().is_none_or(|turn| turn.message != message || turn.bytes.end != bytes.start) {
            let bytes = bytes.clone();
            turns.push(Turn {
                message,
                bytes,
                speech: None,
                opening: None,
                has_call: false,
                is_loose: false,
            });
        }
        let Some(turn) = turns.last_mut() else { continue };
        turn.bytes.end = bytes.end;
        if is_speech(source.kind) && source.message == Some(message as u32) {
            if turn.speech.is_none() && source.kind == Kind::Content {
                turn.opening = Some(bytes.clone());
            }
            turn.speech.get_or_insert(bytes.clone()).end = bytes.end;
            turn.has_call |= source.kind == Kind::Call;
            turn.is_loose |= owner != source.message;
        }
    }
    turns
}

/// Each run of the text that `{% generation %}` wrote, with its message.
pub fn generated(rendering: &Rendering) -> impl Iterator<Item = (Range<usize>, Option<usize>)> {
    let owners = owners(rendering);
    let runs = rendering.text.runs().filter(|(_, origin)| origin.generated);
    runs.map(move |(bytes, origin)| {
        (bytes, owners[origin.pass as usize].or(origin.source.message).map(|at| at as usize))
    })
}
