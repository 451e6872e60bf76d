//! What the fuzzers in xtask/fuzz found, each at its smallest.

use tok_pipeline::spec::*;
use tok_pipeline::{DecodeOptions, Mode, Tokenizer};

fn in_each_mode(spec: Spec) -> [Tokenizer; 3] {
    let tokenizer = Tokenizer::new(spec).unwrap();
    [Mode::Fast, Mode::Portable, Mode::Reference].map(|mode| tokenizer.with_mode(mode).unwrap())
}

#[test]
fn a_control_piece_is_skipped_under_any_decoder() {
    let vocab = Vocab::from_tokens(["<unk>", "<s>", "a"]).unwrap();
    let kinds = vec![PieceKind::Unknown, PieceKind::Control, PieceKind::Normal];
    let spec = Spec::new(Model::SentencePieceUnigram(Pieces { vocab, scores: vec![0.0; 3], kinds }));
    for tokenizer in in_each_mode(spec) {
        for count in [2, 50] {
            let (mut text, options) = (String::new(), DecodeOptions::new().skip_special_tokens(true));
            tokenizer.decode_into(&[2, 1].repeat(count), &options, &mut text).unwrap();
            assert_eq!(text, vec!["a"; count].join(" "));
        }
    }
}

#[test]
fn a_token_that_no_merge_makes_counts_only_as_a_whole_piece() {
    // tiktoken looks a whole piece up before it merges, and never a part of one.
    let ranks = (0..=255).map(|byte| vec![byte]).chain([b"xyz".to_vec()]);
    let mut spec = Spec::new(Model::Ranks(Vocab::from_tokens(ranks).unwrap()));
    spec.splitters.push(Splitter::Tiktoken("[a-z ]+|,".into()));
    let tokenizer = Tokenizer::new(spec).unwrap();
    for _ in 0..2 {
        assert_eq!(tokenizer.encode("xyz,a xyz,xyz").unwrap(), [256, 44, 97, 32, 120, 121, 122, 44, 256]);
    }
}
