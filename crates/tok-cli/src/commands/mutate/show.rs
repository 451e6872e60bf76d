//! `tok mutate --show`: the first episodes as they were read, and as they came out.

use std::fmt::Write;
use std::sync::{Arc, Mutex};

use anyhow::Result;
use tok_mutators::Episode;

use super::source::Source;
use crate::terminal;

/// A mutator may split, join or drop episodes, so the two sides are listed apart instead of in pairs.
pub fn before_and_after(source: &Source, count: usize) -> Result<String> {
    let before = Mutex::new(Vec::new());
    let observe = |episode: &Episode| {
        if let Some(mut before) = before.lock().ok().filter(|before| before.len() < count) {
            before.push(episode.clone());
        }
    };
    let after: Vec<Episode> =
        source.observed(None, Arc::new(|| ()), &observe)?.take(count).collect::<Result<_, _>>()?;
    let mut view = String::new();
    for (title, episodes) in [("before", before.into_inner()?), ("after", after)] {
        for (episode, number) in episodes.iter().zip(1..) {
            writeln!(view, "── {title}: episode {number}")?;
            row(&mut view, "system", episode[0].system())?;
            for example in episode {
                row(&mut view, "text", [example.text.as_str()])?;
                row(&mut view, "label", example.labels.iter().map(String::as_str))?;
            }
        }
        view.push('\n');
    }
    view.pop();
    Ok(view)
}

fn row<'a>(view: &mut String, name: &str, texts: impl IntoIterator<Item = &'a str>) -> Result<()> {
    for (index, line) in texts.into_iter().flat_map(|text| text.split('\n').enumerate()) {
        writeln!(view, "{:>6} │ {}", if index == 0 { name } else { "" }, terminal::escape(line))?;
    }
    Ok(())
}
