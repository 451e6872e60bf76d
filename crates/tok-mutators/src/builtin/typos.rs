//! `typos`: slips of the fingers on a QWERTY keyboard.

use super::scope::Scope;
use super::words;
use crate::{Entry, Rng};

const KEYBOARD: [&str; 3] = ["qwertyuiop", "asdfghjkl", "zxcvbnm"];

pub fn entry() -> Entry {
    let entry =
        Entry::new("typos", "Swaps, drops, doubles or mistypes one letter of some words.", |arguments| {
            let rate = arguments.probability("rate")?;
            Ok(Scope::new(arguments)?.mutator(move |line, rng| add_typos(line, rate, rng)))
        });
    Scope::declare(
        entry.parameter("rate", Some("0.1"), "the chance for each word of two or more letters"),
        "text",
        "true",
    )
}

fn add_typos(line: &str, rate: f64, rng: &mut Rng) -> String {
    let (mut out, mut copied) = (String::new(), 0);
    for span in words::spans(line) {
        let mut letters: Vec<char> = line[span.clone()].chars().collect();
        if letters.len() > 1 && letters.iter().all(|c| c.is_alphabetic()) && rng.chance(rate) {
            slip(&mut letters, rng);
            out.push_str(&line[copied..span.start]);
            out.extend(letters);
            copied = span.end;
        }
    }
    out + &line[copied..]
}

/// Always changes the word.
fn slip(letters: &mut Vec<char>, rng: &mut Rng) {
    let at = rng.below(letters.len());
    match (rng.below(4), neighbour(letters[at], rng)) {
        (0, Some(key)) => letters[at] = key,
        (1, _) if letters.get(at + 1).is_some_and(|&next| next != letters[at]) => letters.swap(at, at + 1),
        (2, _) => letters.insert(at, letters[at]),
        _ => drop(letters.remove(at)),
    }
}

fn neighbour(letter: char, rng: &mut Rng) -> Option<char> {
    let (row, at) =
        KEYBOARD.iter().find_map(|row| Some((row.as_bytes(), row.find(letter.to_ascii_lowercase())?)))?;
    let to_left = at + 1 == row.len() || at > 0 && rng.chance(0.5);
    let key = char::from(row[if to_left { at - 1 } else { at + 1 }]);
    Some(if letter.is_uppercase() { key.to_ascii_uppercase() } else { key })
}
