//! Prints how three models cut a text before their vocabularies see it.

use tok_pretokenize::{Behavior, Dialect, Error, Splitter, patterns};

fn main() -> Result<(), Error> {
    let text = std::env::args().nth(1).unwrap_or_else(|| "We'll call parseJSON 12345 times!".into());
    let regex = |pattern| Splitter::regex(pattern, Dialect::Tiktoken, Behavior::Isolated);
    for (name, splitter) in
        [("gpt2", regex(patterns::GPT2)?), ("o200k", regex(patterns::O200K)?), ("bert", Splitter::bert())]
    {
        let pieces: Vec<&str> = splitter.split(&text)?.into_iter().map(|range| &text[range]).collect();
        println!("{name:6}{pieces:?}");
    }
    Ok(())
}
