//! Tells whose turn each byte of a rendering belongs to.
//!
//! A message's own strings are its own. The template's text belongs to the message that the loop was at when it was
//! written. Where a loop goes over something else, such as indices or tool calls, a pass belongs to the latest
//! message whose strings it writes, and otherwise to the same message as the pass around it.

use std::ops::Range;

use tok_jinja::{Kind, Pass, Rendering};

/// A stretch of the text that is all of one message.
#[derive(Default)]
pub struct Turn {
    pub message: usize,
    pub bytes: Range<usize>,
    /// From the first to the last byte of the message's content, reasoning and calls.
    pub body: Option<Range<usize>>,
    /// The body's first run, if that is content.
    pub leading_content: Option<Range<usize>>,
    pub has_call: bool,
    /// Whether some of the body was written by a pass that belongs to another message, or to none.
    pub is_out_of_place: bool,
}

/// The turns in the order of the text. A message has several if something else is written in the middle of it.
pub fn find(rendering: &Rendering) -> Vec<Turn> {
    let owners = owners(rendering);
    let writes_a_result = passes_over_results(rendering);
    let mut turns: Vec<Turn> = Vec::with_capacity(owners.len());
    for (bytes, provenance) in rendering.runs() {
        let source = provenance.source;
        let owner = owners[provenance.pass as usize];
        let message = match (source.kind, owner) {
            (Kind::Shared | Kind::Result, _) => None,
            _ if writes_a_result[provenance.pass as usize] => None,
            (Kind::Content | Kind::PartKey | Kind::Reasoning, _) | (Kind::Call, None) => source.message,
            // The header of a tool's result may repeat the name or the id of its call.
            _ => owner,
        };
        let Some(message) = message else { continue };

        let goes_on = |turn: &Turn| turn.message == message as usize && turn.bytes.end == bytes.start;
        if !turns.last().is_some_and(goes_on) {
            turns.push(Turn { message: message as usize, bytes: bytes.clone(), ..Turn::default() });
        }
        let Some(turn) = turns.last_mut() else { continue };
        turn.bytes.end = bytes.end;

        let is_body = matches!(source.kind, Kind::Content | Kind::PartKey | Kind::Reasoning | Kind::Call);
        if is_body && source.message == Some(message) {
            if turn.body.is_none() && source.kind == Kind::Content {
                turn.leading_content = Some(bytes.clone());
            }
            let body = turn.body.get_or_insert(bytes.clone());
            body.end = bytes.end;
            turn.has_call |= source.kind == Kind::Call;
            turn.is_out_of_place |= owner != source.message;
        }
    }
    turns
}

/// Each run of the text that `{% generation %}` wrote, with its message.
pub fn generated(rendering: &Rendering) -> impl Iterator<Item = (Range<usize>, Option<usize>)> {
    let owners = owners(rendering);
    let writes_a_result = passes_over_results(rendering);
    let runs = rendering.runs().filter(move |(_, provenance)| {
        provenance.generated
            && provenance.source.kind != Kind::Result
            && !writes_a_result[provenance.pass as usize]
    });
    runs.map(move |(bytes, provenance)| {
        let message = owners[provenance.pass as usize].or(provenance.source.message);
        (bytes, message.map(|at| at as usize))
    })
}

/// For each pass, whether it writes a tool's result that is stored in the assistant's message. It is then nobody's turn.
fn passes_over_results(rendering: &Rendering) -> Vec<bool> {
    let passes = rendering.passes();
    let mut is_over_result = vec![false; passes.len()];
    for (_, provenance) in rendering.runs().filter(|(_, provenance)| provenance.source.kind == Kind::Result) {
        // All the passes around it, short of the one that is over messages.
        let mut at = provenance.pass as usize;
        while !is_over_result[at] && passes[at].parent != 0 && passes[at].message.is_none() {
            is_over_result[at] = true;
            at = passes[at].parent as usize;
        }
    }
    for (at, pass) in passes.iter().enumerate() {
        is_over_result[at] |= is_over_result[pass.parent as usize];
    }
    is_over_result
}

/// The message that each pass belongs to.
fn owners(rendering: &Rendering) -> Vec<Option<u32>> {
    let passes = rendering.passes();
    let mut owners = vec![None; passes.len()];
    for (_, provenance) in rendering.runs().filter(|(_, provenance)| provenance.pass > 0) {
        let owner = &mut owners[provenance.pass as usize];
        *owner = provenance.source.message.max(*owner);
    }
    take_from_inner_passes(passes, &mut owners);
    fill_gaps(passes, &mut owners);
    for (at, pass) in passes.iter().enumerate().skip(1) {
        let latest = owners[at].max(owners[pass.parent as usize]);
        owners[at] = pass.message.or(latest);
    }
    owners
}

/// A pass may leave its writing to an inner loop, such as one over the parts of `messages[i]`. It then belongs to the
/// same message as the first of those inner passes.
fn take_from_inner_passes(passes: &[Pass], owners: &mut [Option<u32>]) {
    let written_directly = owners.to_vec();
    for (at, pass) in passes.iter().enumerate().skip(1).rev() {
        let parent = pass.parent as usize;
        let parent_wrote_none = parent > 0 && written_directly[parent].is_none();
        if parent_wrote_none && pass.message.is_none() && owners[at].is_some() {
            owners[parent] = owners[at];
        }
    }
}

/// The pass of an empty reply writes no string of its message. If it lies between those of messages 2 and 4, it
/// belongs to message 3.
fn fill_gaps(passes: &[Pass], owners: &mut [Option<u32>]) {
    let mut outermost = Vec::with_capacity(passes.len());
    outermost.extend((1..passes.len()).filter(|&at| passes[at].parent == 0));
    for three in outermost.windows(3) {
        if let [Some(before), None, Some(after)] = [0, 1, 2].map(|at| owners[three[at]])
            && after == before + 2
        {
            owners[three[1]] = Some(before + 1);
        }
    }
}
