//! Spells one word with WordPiece and with Unigram, from vocabularies written in code.

use tok_models::{Error, Model, Scratch, Unigram, Vocab, WordPiece};

fn main() -> Result<(), Error> {
    let wordpiece = WordPiece::new(
        Vocab::from_tokens(["[UNK]", "un", "unb", "##e", "##ar", "##able"])?,
        "##",
        Some(0),
        100,
    )?;
    let vocab = Vocab::from_tokens(["<unk>", "un", "unb", "bear", "ear", "able"])?;
    let unigram = Unigram::new(vocab, vec![0.0, -2.0, -9.0, -5.0, -5.0, -3.0], Some(0), false)?;

    for (name, model) in [("WordPiece", &wordpiece as &dyn Model), ("Unigram", &unigram)] {
        let mut tokens = Vec::new();
        model.tokenize("unbearable", &mut Scratch::default(), &mut tokens)?;
        println!(
            "{name}: {:?}",
            tokens.iter().map(|token| &"unbearable"[token.start..token.end]).collect::<Vec<_>>()
        );
    }
    Ok(())
}
