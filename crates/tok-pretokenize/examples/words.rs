//! One sentence through several word tokenizers: `cargo run --example words -- "your text"`.

use tok_pretokenize::Error;
use tok_pretokenize::words::{Expressions, Spacy, TweetOptions, WordTokenizer};

fn main() -> Result<(), Error> {
    let text = std::env::args().nth(1).unwrap_or_else(|| "\"Let's see New York, Mr. Li!\" :-D".to_owned());
    let tweet = WordTokenizer::tweet(TweetOptions::default());
    for (name, tokenizer) in [
        ("wordpunct", WordTokenizer::wordpunct()),
        ("treebank", WordTokenizer::treebank()),
        ("tweet", tweet.merging(Expressions::new([["New", "York"]]))),
        ("spacy", WordTokenizer::spacy(Spacy::english())),
    ] {
        let tokens: Vec<_> = tokenizer.tokenize(&text)?.into_iter().map(|word| word.text).collect();
        println!("{name:>9}: {}", tokens.join(" "));
    }
    println!();
    for token in Spacy::english().explain(&text)? {
        println!("{:?}\t{}\t{}\t{}", token.word.range, token.word.text, token.step, token.rule);
    }
    Ok(())
}
