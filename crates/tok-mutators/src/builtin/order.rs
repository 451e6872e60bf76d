//! The mutators that reorder turns, lines, words or speakers.

use std::mem::take;

use super::scope::{DROP_TOOL_CALLS, PRESERVE_CONTEXT, would_drop_tool_calls};
use crate::example::{SILENCE, header_of};
use crate::{Entry, Episode, Error, Example, Mutator, Rng};

pub fn entries() -> Vec<Entry> {
    vec![
        of_turns("turn_shuffle", "Shuffles whole turns: labels move with their texts.", |turns, rng| {
            rng.shuffle(turns)
        })
        .alias("shuffle_turns"),
        of_turns("episode_shuffle", "Shuffles the texts of an episode. The labels stay.", |turns, rng| {
            move_texts(turns, |texts| rng.shuffle(texts));
        }),
        of_turns("episode_reverse", "Reverses the texts of an episode. The labels stay.", |turns, _| {
            move_texts(turns, <[String]>::reverse);
        }),
        of_text("word_shuffle", "Shuffles the words within each line of the text.", |text, rng| {
            move_words(text, |words| rng.shuffle(words))
        }),
        of_text("word_reverse", "Reverses the words within each line of the text.", |text, _| {
            move_words(text, |words| words.reverse())
        }),
        of_text("context_shuffle", "Shuffles all but the last line of the text.", |text, rng| {
            let mut lines: Vec<&str> = text.split('\n').collect();
            let context = lines.len() - 1;
            rng.shuffle(&mut lines[..context]);
            lines.join("\n")
        }),
        Entry::new("swap_speakers", "Makes the labels texts, and the texts labels.", |arguments| {
            let ends = arguments.flag("ends")?;
            let may_drop_calls = arguments.flag(DROP_TOOL_CALLS)?;
            Ok(Mutator::episode(move |episode: Episode, _: &mut Rng| {
                if !may_drop_calls && episode.iter().any(Example::uses_tools) {
                    return Err(would_drop_tool_calls("swap_speakers"));
                }
                Ok::<_, Error>(swap_speakers(episode, ends))
            }))
        })
        .parameter("ends", Some("true"), "keep the unprompted first turn and the unanswered last one")
        .parameter(DROP_TOOL_CALLS, Some("false"), "leave tool calls out instead of failing"),
    ]
}

fn of_turns(name: &'static str, summary: &'static str, reorder: fn(&mut [Example], &mut Rng)) -> Entry {
    Entry::new(name, summary, move |arguments| {
        let preserve_context = arguments.flag(PRESERVE_CONTEXT)?;
        Ok(Mutator::episode(move |mut episode: Episode, rng: &mut Rng| {
            let context = if preserve_context { episode[0].take_context() } else { String::new() };
            reorder(&mut episode, rng);
            if !context.is_empty() {
                episode[0].text.insert_str(0, &context);
            }
            Ok(episode)
        }))
    })
    .parameter(PRESERVE_CONTEXT, Some("true"), "keep the context at the start of the episode")
}

fn of_text(name: &'static str, summary: &'static str, change: fn(&str, &mut Rng) -> String) -> Entry {
    Entry::new(name, summary, move |_| {
        Ok(Mutator::example(move |mut example: Example, rng: &mut Rng| {
            example.text = change(&example.text, rng);
            Ok(example)
        }))
    })
}

fn move_texts(turns: &mut [Example], reorder: impl FnOnce(&mut [String])) {
    let mut texts: Vec<String> = turns.iter_mut().map(|turn| take(&mut turn.text)).collect();
    reorder(&mut texts);
    turns.iter_mut().zip(texts).for_each(|(turn, text)| turn.text = text);
}

/// As in ParlAI, a word is whatever lies between two spaces.
fn move_words(text: &str, mut reorder: impl FnMut(&mut [&str])) -> String {
    let lines = text.split('\n').map(|line| {
        let mut words: Vec<&str> = line.split(' ').collect();
        reorder(&mut words);
        words.join(" ")
    });
    lines.collect::<Vec<_>>().join("\n")
}

/// (A → a), (B → b) becomes (silence → A), (a → B), (b → no label). A message's fields go with its words.
fn swap_speakers(mut episode: Episode, ends: bool) -> Episode {
    let (header, context) = (header_of(&episode).cloned(), episode[0].take_context());
    let blank = || Example { header: header.clone(), ..Example::default() };
    let (mut swapped, mut open) = (Episode::new(), None);
    for mut turn in episode {
        let silent = turn.is_silent();
        let label_fields = turn.extras.take().map(|extras| extras.label_fields).unwrap_or_default();
        if !silent {
            let mut answered = open.take().unwrap_or_else(blank).label(turn.text);
            if !turn.fields.is_empty() {
                answered.extras_mut().label_fields = turn.fields;
            }
            swapped.push(answered);
        }
        if let Some(text) = turn.labels.into_iter().next() {
            swapped.extend(open.replace(Example { text, fields: label_fields, ..blank() }));
        }
    }
    swapped.extend(open);
    swapped.retain(|turn| ends || !turn.is_silent() && !turn.labels.is_empty());
    if let Some(first) = swapped.first_mut().filter(|_| !context.is_empty()) {
        first.text = context + if first.is_silent() { SILENCE } else { &first.text };
    }
    swapped
}
