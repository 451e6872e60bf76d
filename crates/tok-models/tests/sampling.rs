//! Dropout, n-best and sampling, against distributions worked out by hand.

use tok_models::*;

fn draws(model: &dyn Model, piece: &str, mut sampler: Sampler) -> Vec<usize> {
    let mut draw = || {
        let mut tokens = Vec::new();
        model.sample(piece, &mut sampler, &mut Scratch::default(), &mut tokens).unwrap();
        tokens.len()
    };
    (0..4000).map(|_| draw()).collect()
}

#[track_caller]
fn assert_share(draws: &[usize], tokens: usize, expected: f64) {
    let share = draws.iter().filter(|&&len| len == tokens).count() as f64 / draws.len() as f64;
    assert!((share - expected).abs() < 0.03, "{share} of draws have {tokens} tokens, not {expected}");
}

/// `ab` has probability 0.1 as one token, and 0.5 × 0.4 as two.
fn unigram() -> Unigram {
    let scores = [0.5f64, 0.4, 0.1].map(f64::ln).to_vec();
    Unigram::new(Vocab::from_tokens(["a", "b", "ab"]).unwrap(), scores, None, false).unwrap()
}

#[test]
fn dropout_skips_its_share_of_merges() {
    let merges = [Merge { left: 0, right: 1, result: 2 }];
    let bpe =
        Bpe::from_merges(Vocab::from_tokens(["a", "b", "ab"]).unwrap(), &merges, &BpeOptions::default())
            .unwrap();
    for alpha in [0.0, 0.3, 1.0] {
        assert_share(&draws(&bpe, "ab", Sampler::new(1, alpha).unwrap()), 2, alpha);
    }
    let seeded = |seed| draws(&bpe, "ab", Sampler::new(seed, 0.5).unwrap());
    assert_eq!(seeded(1), seeded(1));
    assert_ne!(seeded(1), seeded(2));
}

#[test]
fn unigram_draws_by_probability() {
    assert_share(&draws(&unigram(), "ab", Sampler::new(1, 1.0).unwrap()), 1, 1.0 / 3.0);
    assert_share(&draws(&unigram(), "ab", Sampler::new(1, 0.0).unwrap()), 1, 0.5);
    assert_share(&draws(&unigram(), "abab", Sampler::new(1, 1.0).unwrap()), 3, 4.0 / 9.0);
    assert_share(&draws(&unigram(), "ab", Sampler::new(1, 1.0).unwrap().among_best(1)), 2, 1.0);
}

#[test]
fn nbest_lists_every_path_in_order() {
    let best = unigram().nbest("abab", 9).unwrap();
    let found: Vec<_> =
        best.iter().map(|(tokens, score)| (tokens.len(), (score.exp() * 100.0).round())).collect();
    assert_eq!(found, [(4, 4.0), (3, 2.0), (3, 2.0), (2, 1.0)]);
}

#[test]
fn bad_input_is_named() {
    assert!(Sampler::new(0, 1.5).unwrap_err().to_string().contains("1.5"));
    assert!(Vocab::new([("a", 4_000_000_000)]).unwrap_err().to_string().contains("4000000000"));
    assert!(unigram().nbest("abc", 1).unwrap_err().to_string().contains("\"c\""));
}
