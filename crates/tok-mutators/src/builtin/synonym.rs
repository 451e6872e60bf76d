//! `synonym`: replaces some words by others with the same meaning.

use super::inflect::analyses;
use super::scope::Scope;
use super::table::Table;
use super::wordnet::WordNet;
use super::words;
use crate::{Arguments, Entry, Error, Mutator};

pub fn entry() -> Entry {
    let entry =
        Entry::new("synonym", "Replaces words by synonyms, keeping their case and -s, -ed or -ing.", build)
            .parameter("rate", Some("0.3"), "the chance for each word that has a synonym")
            .parameter("wordnet", Some("/usr/share/wordnet"), "the folder of WordNet's database files")
            .parameter("table", None, "a file of rows `word,synonym,...` to use instead");
    Scope::declare(entry, "text", "true")
}

fn build(arguments: &Arguments<'_>) -> Result<Mutator, Error> {
    let (scope, rate) = (Scope::new(arguments)?, arguments.probability("rate")?);
    Ok(match arguments.text("table") {
        Some(path) => {
            let table = Table::load(arguments, path)?;
            mutator(scope, rate, table.longest, move |word| from_table(&table, word).unwrap_or_default())
        }
        None => {
            let wordnet = WordNet::load(arguments, arguments.get::<String>("wordnet")?.as_ref())?;
            let is_content = |word: &str| word.len() > 2 && !words::is_function_word(word);
            mutator(
                scope,
                rate,
                1,
                move |word| if is_content(word) { wordnet.synonyms(word) } else { Vec::new() },
            )
        }
    })
}

fn mutator(
    scope: Scope,
    rate: f64,
    longest: usize,
    synonyms: impl Fn(&str) -> Vec<String> + Send + Sync + 'static,
) -> Mutator {
    scope.mutator(move |line, rng| {
        words::replace(line, longest, |word, _| {
            rng.chance(rate).then(|| rng.choose(&synonyms(word)).cloned())?
        })
    })
}

fn from_table(table: &Table, word: &str) -> Option<Vec<String>> {
    table.get(word).map(<[_]>::to_vec).or_else(|| {
        let (synonyms, ending) =
            analyses(word).find_map(|(base, ending)| Some((table.get(&base)?, ending)))?;
        // Which word of a phrase takes the ending is not known.
        Some(synonyms.iter().filter(|other| !other.contains(' ')).map(|other| ending.add_to(other)).collect())
    })
}
