//! Every fast model against its plain twin, on generated vocabularies and text.

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use tok_models::*;

fn tokens(model: &dyn Model, piece: &str) -> Vec<Token> {
    let mut tokens = Vec::new();
    model.tokenize(piece, &mut Scratch::default(), &mut tokens).unwrap();
    tokens
}

fn check(model: &dyn Model, piece: &str) {
    let mut expected = Vec::new();
    model.tokenize_plain(piece, &mut Scratch::default(), &mut expected).unwrap();
    assert_eq!(tokens(model, piece), expected, "{piece:?}");
}

/// Also that several pieces together get the same tokens, that parts do, and that the portable path agrees.
fn check_bpe(bpe: Bpe, piece: &str) {
    check(&bpe, piece);
    let mut lists = TokenLists::default();
    bpe.tokenize_all(piece, &vec![0..piece.len(); 70], &mut Scratch::default(), &mut lists);
    assert_eq!(lists.tokens, tokens(&bpe, piece).repeat(70), "{piece:?}");
    assert_eq!(lists.get(69), tokens(&bpe, piece), "{piece:?}");
    check_parts(&bpe, piece);
    for (id, text) in bpe.whole_tokens().filter_map(|(id, text)| Some((id, str::from_utf8(text).ok()?))) {
        let mut plain = Vec::new();
        bpe.tokenize_plain(text, &mut Scratch::default(), &mut plain).unwrap();
        assert_eq!(plain, [Token { id, start: 0, end: text.len() }]);
    }
    check(&bpe.portable(), piece);
}

fn part_starts(model: &dyn Model, piece: &str) -> Vec<usize> {
    let mut starts = Vec::new();
    model.part_starts(piece, 0, true, &mut starts);
    starts
}

/// Where the model refuses no part, the parts give the ids of the whole, both one by one and together.
fn check_parts(model: &dyn Model, piece: &str) {
    let starts = part_starts(model, piece);
    let ends = starts.iter().copied().skip(1).chain([piece.len()]);
    let parts: Vec<_> = starts.iter().zip(ends).map(|(&start, end)| start..end).collect();
    let ids = |tokens: &[Token]| tokens.iter().map(|token| token.id).collect::<Vec<_>>();
    for at_once in [1, parts.len().max(1)] {
        let (mut lists, mut whole) = (TokenLists::default(), Vec::new());
        parts
            .chunks(at_once)
            .for_each(|parts| model.tokenize_parts(piece, parts, &mut Scratch::default(), &mut lists));
        if !parts.is_empty() && (0..parts.len()).all(|at| !lists.get(at).is_empty()) {
            model.tokenize_plain(piece, &mut Scratch::default(), &mut whole).unwrap();
            assert_eq!(ids(&lists.tokens), ids(&whole), "{piece:?} with parts from {starts:?}");
        }
    }
}

/// Adds tokens by joining two at a time from `tokens[first..]`, and returns the merges.
fn grow(tokens: &mut Vec<Vec<u8>>, first: usize, joins: &[(Index, Index)]) -> Vec<Merge> {
    let mut merges = Vec::new();
    for (left, right) in joins {
        let [left, right] = [left, right].map(|index| first + index.index(tokens.len() - first));
        let joined = [&tokens[left][..], &tokens[right]].concat();
        if joined.len() <= 12 {
            let result = tokens.iter().position(|token| *token == joined).unwrap_or(tokens.len());
            tokens.resize(tokens.len().max(result + 1), joined);
            merges.push(Merge { left: left as u32, right: right as u32, result: result as u32 });
        }
    }
    merges
}

/// All 256 bytes, with the five that the texts use most at the end.
fn bytes() -> Vec<Vec<u8>> {
    let common = "abcé".bytes();
    (0..=255).filter(|byte| !"abcé".as_bytes().contains(byte)).chain(common).map(|byte| vec![byte]).collect()
}

fn chars() -> Vec<Vec<u8>> {
    ["<unk>", "a", "b", "c", "é", "\0"].map(|token| token.into()).to_vec()
}

fn joins() -> impl Strategy<Value = Vec<(Index, Index)>> {
    prop::collection::vec(any::<(Index, Index)>(), 0..60)
}

/// Of every length that has a merger of its own.
fn piece() -> impl Strategy<Value = String> {
    let repeats = ("[abé]{1,3}", 200..500usize).prop_map(|(unit, times)| unit.repeat(times));
    prop_oneof![8 => "[aabbcé\0中]{1,15}", 8 => "[aabbcé]{10,70}", 1 => "[abcé]{500,800}", 1 => repeats]
}

fn pieces(joins: &[(Index, Index)], draws: &[u8]) -> Pieces {
    let mut tokens = chars();
    grow(&mut tokens, 1, joins);
    let kind = |id: usize| match draws[id] % 16 {
        _ if id == 0 => PieceKind::Unknown,
        0 => PieceKind::UserDefined,
        1 => PieceKind::Unused,
        2 => PieceKind::Control,
        _ => PieceKind::Normal,
    };
    let scores = (0..tokens.len()).map(|id| -f32::from(draws[id] / 16) * 70.3).collect();
    Pieces {
        kinds: (0..tokens.len()).map(kind).collect(),
        vocab: Vocab::from_tokens(tokens).unwrap(),
        scores,
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn bpe_from_merges(joins in joins(), piece in piece(), flags: [bool; 5]) {
        let mut options = BpeOptions::default();
        (options.bytes, options.fuse_unknown, options.whole_piece_first) = (flags[0], flags[1], flags[2]);
        options.unknown = flags[3].then_some(0);
        let (mut tokens, first) = if options.bytes { (bytes(), 251) } else { (chars(), 1) };
        let mut merges = grow(&mut tokens, first, &joins);
        if flags[4] {
            merges.reverse();
        }
        check_bpe(Bpe::from_merges(Vocab::from_tokens(tokens).unwrap(), &merges, &options).unwrap(), &piece);
    }

    /// Merges such as training makes, which take fragments of characters as often as whole ones, and a few out of order.
    #[test]
    fn bpe_on_wide_characters(
        texts in prop::collection::vec("[ aяюѐ中丫席😀]{1,9}", 12),
        joins in prop::collection::vec(any::<Index>(), 0..70),
        swaps in prop::collection::vec(any::<(Index, Index)>(), 0..3),
    ) {
        let mut tokens: Vec<Vec<u8>> = (0..=255).map(|byte| vec![byte]).collect();
        let (mut row, mut merges) = (texts.concat().bytes().map(u32::from).collect::<Vec<_>>(), Vec::new());
        for join in joins.iter().take(row.len() - 1) {
            let at = join.index(row.len() - 1);
            let (left, right) = (row[at], row.remove(at + 1));
            let joined = [&tokens[left as usize][..], &tokens[right as usize]].concat();
            row[at] = tokens.iter().position(|token| *token == joined).unwrap_or(tokens.len()) as u32;
            tokens.resize(tokens.len().max(row[at] as usize + 1), joined);
            merges.push(Merge { left, right, result: row[at] });
        }
        for (a, b) in swaps.iter().filter(|_| !joins.is_empty()) {
            let len = merges.len();
            merges.swap(a.index(len), b.index(len));
        }
        let (vocab, mut options) = (Vocab::from_tokens(tokens).unwrap(), BpeOptions::default());
        options.bytes = true;
        for bpe in [Bpe::from_merges(vocab.clone(), &merges, &options).unwrap(), Bpe::from_ranks(vocab, None).unwrap()] {
            for text in &texts {
                let (mut lists, mut plain) = (TokenLists::default(), Vec::new());
                bpe.tokenize_all(text, std::slice::from_ref(&(0..text.len())), &mut Scratch::default(), &mut lists);
                bpe.tokenize_plain(text, &mut Scratch::default(), &mut plain).unwrap();
                prop_assert_eq!(lists.tokens, plain, "{:?}", text);
            }
            check_parts(&bpe, &texts.concat());
        }
    }

    /// Some lists defeat the working out of which merges can happen: a token may have two ids, or not be its parts' text.
    #[test]
    fn bpe_from_odd_merges(joins in joins(), piece in piece(), changes: [(Index, Index); 2], flags: [bool; 3]) {
        let mut tokens = chars();
        let mut merges = grow(&mut tokens, 1 - usize::from(flags[0]), &joins);
        prop_assume!(!merges.is_empty());
        for (merge, token) in changes {
            let mut copy = *merge.get(&merges);
            tokens.push(tokens[if flags[1] { copy.result as usize } else { token.index(tokens.len()) }].clone());
            copy.result = tokens.len() as u32 - 1;
            merges.insert(token.index(merges.len() + 1), copy);
        }
        let mut options = BpeOptions::default();
        (options.unknown, options.whole_piece_first) = (Some(0), flags[2]);
        check_bpe(Bpe::from_merges(Vocab::from_tokens(tokens).unwrap(), &merges, &options).unwrap(), &piece);
    }

    /// The merges lie on both sides of the 12,288 that are made first, by their ids or by their places.
    #[test]
    fn bpe_with_early_and_late_merges(joins in joins(), piece in piece(), early in 0..30usize, reversed: bool) {
        let mut tokens = bytes();
        let mut merges = grow(&mut tokens, 251, &joins);
        let filler = (12 << 10) - early;
        if reversed {
            tokens.push([&tokens[0][..], &tokens[0]].concat());
            merges.extend(vec![Merge { left: 0, right: 0, result: tokens.len() as u32 - 1 }; filler]);
            merges.reverse();
            let mut options = BpeOptions::default();
            options.bytes = true;
            check_bpe(Bpe::from_merges(Vocab::from_tokens(tokens).unwrap(), &merges, &options).unwrap(), &piece);
        } else {
            let id = |at: usize| if at < 256 { at } else { at + filler - 256 } as u32;
            check_bpe(Bpe::from_ranks(Vocab::new(tokens.iter().zip((0..).map(id))).unwrap(), None).unwrap(), &piece);
        }
    }

    #[test]
    fn bpe_from_ranks(joins in joins(), piece in piece(), reversed: bool) {
        let mut tokens = bytes();
        grow(&mut tokens, 251, &joins);
        if reversed {
            tokens.reverse();
        }
        let vocab = Vocab::from_tokens(tokens).unwrap();
        let bpe = Bpe::from_ranks(vocab.clone(), None).unwrap();
        check(&Bpe::from_ranks(vocab, Some(bpe.merges().to_vec())).unwrap(), &piece);
        check_bpe(bpe, &piece);
    }

    #[test]
    fn bpe_from_pieces(joins in joins(), piece in piece(), draws in prop::collection::vec(any::<u8>(), 70)) {
        check_bpe(Bpe::from_pieces(pieces(&joins, &draws), None).unwrap(), &piece);
    }

    #[test]
    fn unigram(joins in joins(), piece in piece(), draws in prop::collection::vec(any::<u8>(), 70)) {
        let pieces = pieces(&joins, &draws);
        let scores = pieces.scores.iter().map(|&score| score.into()).collect();
        let untied = draws[..pieces.vocab.len()].iter().map(|&draw| -f64::from(draw).sqrt()).collect();
        let json = Unigram::new(pieces.vocab.clone(), scores, Some(0), false).unwrap();
        check(&json, &piece);
        check_parts(&json, &piece);
        let stored = Unigram::new_with(pieces.vocab.clone(), untied, Some(0), false, Some(json.trie().to_vec())).unwrap();
        check_parts(&stored, &piece);
        prop_assert_eq!(part_starts(&stored, &piece), part_starts(&json, &piece));
        prop_assert_eq!(&json.nbest(&piece, 3).unwrap()[0].0, &tokens(&json, &piece));
        check(&Unigram::from_pieces(pieces, None).unwrap(), &piece);
    }

    /// Many characters, and nodes with few and with many children, crowd the trie's array.
    #[test]
    fn every_token_of_a_wide_vocabulary_is_found(tokens in prop::collection::btree_set("[a-d]{0,3}[a-z一-俿🦀]{1,3}", 1..400)) {
        let model = WordPiece::new(Vocab::from_tokens(&tokens).unwrap(), "", None, 40).unwrap();
        for (id, token) in (0..).zip(&tokens) {
            prop_assert_eq!(self::tokens(&model, token), [Token { id, start: 0, end: token.len() }]);
        }
    }

    #[test]
    fn wordpiece(tokens in prop::collection::vec("(##)?([abé\0#]{1,6}|a{28,34})", 0..90), word in "[abé\0#]{1,12}|a{25,45}") {
        check(&WordPiece::new(Vocab::from_tokens(tokens).unwrap(), "##", Some(99), 40).unwrap(), &word);
    }
}

/// `a` and `я` are the best pair, but `b` takes the `a` before the `я` is made.
#[test]
fn a_character_that_is_made_late_does_not_start_whole() {
    let tokens = (0..=255).map(|byte| vec![byte]).chain(["aя", "ba", "я"].map(Vec::from));
    let merges = [(97, 258, 256), (98, 97, 257), (0xD1, 0x8F, 258)].map(|(left, right, result)| Merge {
        left,
        right,
        result,
    });
    let mut options = BpeOptions::default();
    options.bytes = true;
    let bpe = Bpe::from_merges(Vocab::from_tokens(tokens).unwrap(), &merges, &options).unwrap();
    let mut lists = TokenLists::default();
    bpe.tokenize_all("baя", std::slice::from_ref(&(0..4)), &mut Scratch::default(), &mut lists);
    assert_eq!(lists.tokens.iter().map(|token| token.id).collect::<Vec<_>>(), [257, 258]);
}
