//! Synonyms from WordNet's database files.
//!
//! There is no tagger, so a word is taken in the first sense of its commonest part of speech.

use std::collections::HashMap;
use std::path::Path;

use super::inflect::{Ending, analyses};
use crate::{Arguments, Error};

const ADVICE: &str = "get WordNet with `apt-get install wordnet-base`, or give its folder as wordnet=DIR, \
                      or give a table of your own as table=FILE";
const PARTS: [&str; 4] = ["noun", "verb", "adj", "adv"];
/// A synonym must have the shared sense among its first few, and attested, or readers won't take it that way.
const COMMON_SENSES: usize = 3;

pub struct WordNet([Part; 4]);

#[derive(Default)]
struct Part {
    lemmas: HashMap<String, Lemma>,
    /// The plain lowercase words of each sense.
    synsets: HashMap<u32, Vec<String>>,
    /// The irregular forms of each base form.
    irregular: HashMap<String, Vec<String>>,
}

struct Lemma {
    /// How many of its senses were seen in tagged text.
    attested: usize,
    senses: Vec<u32>,
}

impl WordNet {
    pub fn load(arguments: &Arguments<'_>, folder: &Path) -> Result<Self, Error> {
        let mut parts: [Part; 4] = Default::default();
        for (part, name) in parts.iter_mut().zip(PARTS) {
            type Add = fn(&mut Part, &[&str]) -> Option<()>;
            let files: [(String, Add); 3] = [
                (format!("index.{name}"), Part::add_lemma),
                (format!("data.{name}"), Part::add_synset),
                (format!("{name}.exc"), Part::add_irregular),
            ];
            for (file, add) in files {
                let path = folder.join(file);
                let text = arguments.read(&path, ADVICE)?;
                // The licence at the top is indented.
                for (line, number) in text.lines().zip(1..).filter(|(line, _)| line.starts_with(|c| c != ' '))
                {
                    let entry = line.split_once('|').map_or(line, |(entry, _gloss)| entry);
                    add(part, &Vec::from_iter(entry.split_ascii_whitespace())).ok_or_else(|| {
                        Error::lexicon(path.display(), format!("line {number} is not in WordNet's format"))
                    })?;
                }
            }
        }
        Ok(Self(parts))
    }

    /// The synonyms of a lowercase word, with the same ending.
    pub fn synonyms(&self, word: &str) -> Vec<String> {
        let mut readings = Vec::new();
        for (part, name) in self.0.iter().zip(PARTS) {
            let inflected =
                analyses(word).filter(|&(_, ending)| name == "verb" || name == "noun" && ending == Ending::S);
            for (base, ending) in
                inflected.map(|(base, ending)| (base, Some(ending))).chain([(word.to_owned(), None)])
            {
                readings.extend(part.lemmas.get(&base).map(|lemma| (part, lemma, base, ending)));
            }
        }
        let commonest = readings.into_iter().rev().max_by_key(|(_, lemma, ..)| lemma.attested);
        let Some((part, lemma, base, ending)) = commonest else { return Vec::new() };
        let sense = lemma.senses[0];
        let is_common = |other: &&String| {
            part.lemmas
                .get(*other)
                .is_some_and(|lemma| lemma.senses.iter().take(lemma.attested).any(|&own| own == sense))
        };
        let others =
            part.synsets.get(&sense).into_iter().flatten().filter(|other| **other != base).filter(is_common);
        let is_noun = std::ptr::eq(part, &self.0[0]);
        others.filter_map(|other| part.inflect(other, ending, is_noun)).collect()
    }
}

impl Part {
    /// `lemma pos senses pointers pointer… senses attested offset…`
    fn add_lemma(&mut self, cells: &[&str]) -> Option<()> {
        let pointers: usize = cells.get(3)?.parse().ok()?;
        let (attested, offsets) = cells.get(pointers.checked_add(5)?..)?.split_first()?;
        let senses: Vec<u32> =
            offsets.iter().take(COMMON_SENSES).map(|at| at.parse().ok()).collect::<Option<_>>()?;
        senses.first()?;
        self.lemmas.insert(cells[0].to_owned(), Lemma { attested: attested.parse().ok()?, senses });
        Some(())
    }

    /// `offset file type count (word id)… …`
    fn add_synset(&mut self, cells: &[&str]) -> Option<()> {
        let count = usize::from(u8::from_str_radix(cells.get(3)?, 16).ok()?);
        let words = cells.get(4..4 + 2 * count)?.iter().step_by(2).filter_map(|word| word.split('(').next());
        let plain = words.filter(|word| word.len() > 2 && word.bytes().all(|byte| byte.is_ascii_lowercase()));
        self.synsets.insert(cells[0].parse().ok()?, plain.map(String::from).collect());
        Some(())
    }

    /// `form base…`
    fn add_irregular(&mut self, cells: &[&str]) -> Option<()> {
        let (&form, bases) = cells.split_first()?;
        bases
            .iter()
            .for_each(|&base| self.irregular.entry(base.to_owned()).or_default().push(form.to_owned()));
        Some(())
    }

    /// Gives up on an irregular past tense, which the files don't tell from a participle.
    fn inflect(&self, base: &str, ending: Option<Ending>, is_noun: bool) -> Option<String> {
        let Some(ending) = ending else { return Some(base.to_owned()) };
        let forms = self.irregular.get(base).map_or(&[][..], Vec::as_slice);
        match forms.iter().find(|form| is_noun || form.ends_with(ending.letters())) {
            Some(form) => Some(form.clone()),
            None => (forms.is_empty() || ending != Ending::Ed).then(|| ending.add_to(base)),
        }
    }
}
