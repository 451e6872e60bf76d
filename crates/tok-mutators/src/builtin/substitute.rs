//! `substitute`: replaces every word that a table lists.

use super::scope::Scope;
use super::table::Table;
use super::words;
use crate::{Arguments, Entry, Error, Mutator};

/// A third column is the form before a noun: `I saw her` becomes `I saw him`, and `her book` becomes `his book`.
const PRONOUNS: &str =
    "he,she\nshe,he\nhim,her\nher,him,his\nhis,hers,her\nhers,his\nhimself,herself\nherself,himself";

pub fn entry() -> Entry {
    let entry =
        Entry::new("substitute", "Replaces the words or phrases of a table, keeping their case.", build)
            .parameter(
                "table",
                Some("pronouns"),
                "a file of rows `word,replacement`, or pronouns to swap he and she",
            );
    Scope::declare(entry, "both", "false")
}

fn build(arguments: &Arguments<'_>) -> Result<Mutator, Error> {
    let (scope, name) = (Scope::new(arguments)?, arguments.get::<String>("table")?);
    let pronouns = name == "pronouns";
    let table =
        if pronouns { Table::parse(PRONOUNS).map_err(Error::other)? } else { Table::load(arguments, &name)? };
    Ok(scope.mutator(move |line, rng| {
        words::replace(line, table.longest, |phrase, after| match table.get(phrase)? {
            forms if !pronouns => rng.choose(forms).cloned(),
            [_, possessive] if starts_noun_phrase(after) => Some(possessive.clone()),
            forms => forms.first().cloned(),
        })
    }))
}

fn starts_noun_phrase(after: &str) -> bool {
    let next = after.strip_prefix(' ').and_then(|rest| rest.split(|c: char| !c.is_alphanumeric()).next());
    next.is_some_and(|word| !word.is_empty() && !words::is_function_word(&words::key(word)))
}
