//! Training whole tokenizers from text.

use std::ops::ControlFlow;

use tok_pipeline::spec::{Model, Normalizer};
use tok_pipeline::train::{self, Config, Criterion, Kind, Phase, Trained, Trainer, WordBoundary, unwatched};
use tok_pipeline::vocab::Usage;
use tok_pipeline::{DecodeOptions, Mode, Tokenizer};

fn kinds() -> [Kind; 8] {
    [
        Kind::ByteBpe,
        Kind::Unigram,
        Kind::SentencePieceBpe,
        Kind::Bpe(WordBoundary::Suffix("</w>".into())),
        Kind::Bpe(WordBoundary::Symbol("</w>".into())),
        Kind::Bpe(WordBoundary::Marker('▁')),
        Kind::WordPiece(Criterion::Likelihood),
        Kind::WordLevel,
    ]
}

fn config(kind: Kind, size: usize) -> Config {
    let mut config = Config::new(kind);
    config.options.vocab_size = Some(size);
    config
}

fn run(config: Config, text: &str) -> Trained {
    train::train(config, [text], &mut unwatched).unwrap()
}

/// Words of one to four syllables, some far commoner than others.
fn corpus(bytes: usize) -> String {
    let syllables: Vec<&str> = "ta re mi so lun ka ber éd ing qu 語 я op ul zi we".split(' ').collect();
    let (mut text, mut state) = (String::new(), 1u64);
    while text.len() < bytes {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (0..=state >> 62).for_each(|nth| text += syllables[(state >> (40 + 4 * nth)) as usize % 16]);
        text += [" ", " ", " ", " ", " ", ", ", ".\n", "   "][(state >> 32) as usize % 8];
    }
    text
}

/// The tokens, and the merges or scores.
fn contents(tokenizer: &Tokenizer) -> (Vec<Option<String>>, String) {
    let tokens = (0..tokenizer.vocab_size() as u32).map(|id| tokenizer.id_to_token(id)).collect();
    (tokens, format!("{:?}", tokenizer.spec().model))
}

#[test]
fn threads_and_streaming_change_nothing() {
    let text = corpus(1_200_000);
    for kind in [Kind::ByteBpe, Kind::Unigram, Kind::WordPiece(Criterion::Likelihood)] {
        let mut config = config(kind, 600);
        config.max_memory = Some(100_000);
        let pool = |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let whole = pool(1).install(|| run(config.clone(), &text));
        let streamed = pool(3).install(|| {
            let mut trainer = Trainer::new(config).unwrap();
            text.split_inclusive('a').for_each(|bit| trainer.feed_partial(bit, &mut unwatched).unwrap());
            trainer.finish(&mut unwatched).unwrap()
        });
        assert_eq!(contents(&whole.tokenizer), contents(&streamed.tokenizer));
        assert_eq!((whole.dropped, whole.sample), (streamed.dropped, streamed.sample));
        assert!(whole.dropped.words > 0 && whole.sample.held_out);
        assert_eq!(whole.bytes, text.len() as u64);
    }
}

#[test]
fn cutting_a_long_text_changes_no_count() {
    let text = corpus(50_000);
    let trained = run(Config::new(Kind::ByteBpe), &text);
    let mut words = tok_models::train::WordCounts::new();
    let stages = trained.tokenizer.stages(&text, &Default::default()).unwrap();
    let (_, pieces) = &stages[stages.len() - 2];
    pieces.iter().for_each(|word| words.add(word, 1));
    let mut options = Config::new(Kind::ByteBpe).options;
    options.initial_alphabet = tok_pipeline::byte_level::encode(&Vec::from_iter(0..=255)).chars().collect();
    let (vocab, _) = tok_models::train::bpe(&words, &Default::default(), &options, &mut unwatched).unwrap();
    assert!(trained.tokenizer.spec().model.vocab() == &vocab);
}

#[test]
fn each_kind_decodes_its_own_words() {
    for kind in kinds() {
        let tokenizer = run(config(kind.clone(), 400), &corpus(20_000)).tokenizer;
        assert_eq!(tokenizer.vocab_size(), 400);
        let text = tokenizer.decode(&tokenizer.encode("ta re mi").unwrap()).unwrap();
        assert_eq!(text.trim_start_matches("[CLS] ").trim_end_matches(" [SEP]"), "ta re mi", "{kind:?}");
    }
}

#[test]
fn byte_level_and_sentencepiece_restore_any_text() {
    let raw = [Kind::Unigram, Kind::SentencePieceBpe].map(|kind| [(kind.clone(), false), (kind, true)]);
    for (kind, sentencepiece) in raw.into_iter().flatten().chain([(Kind::ByteBpe, false)]) {
        let mut config = config(kind, 300);
        (config.sentencepiece, config.options.allow_smaller) = (sentencepiece, true);
        let tokenizer = run(config, "abc abc \0\0 \0\0").tokenizer;
        for text in ["a z c", "  two\t\r\n 🦀\0 ", "<0x41>", "ﬁ e\u{301}"] {
            assert_eq!(tokenizer.decode(&tokenizer.encode(text).unwrap()).unwrap(), text);
        }
    }
}

#[test]
fn raw_text_needs_no_spaces() {
    let text = "東京は首都です。京都は古都です。東京に行きます。京都に行きます。".repeat(3)
        + "東京、京都、東京、京都";
    for kind in [Kind::Unigram, Kind::SentencePieceBpe] {
        let mut config = config(kind, 26);
        config.byte_fallback = false;
        let tokenizer = run(config, &text).tokenizer;
        assert!(tokenizer.encode("京都に行きます").unwrap().len() <= 4);
        assert!(contents(&tokenizer).0.iter().flatten().all(|token| token == "。" || !token.contains('。')));
    }
}

#[test]
fn a_long_text_with_no_spaces_is_cut_at_its_lines() {
    let text = corpus(60_000).replace(' ', "");
    let lines = text.split_inclusive('\n');
    let whole = run(config(Kind::Unigram, 400), &text.repeat(3));
    assert!(whole.sample.held_out);
    let mut trainer = Trainer::new(config(Kind::Unigram, 400)).unwrap();
    let thrice = lines.clone().chain(lines.clone()).chain(lines);
    thrice.for_each(|line| trainer.feed_partial(line, &mut unwatched).unwrap());
    assert_eq!(contents(&trainer.finish(&mut unwatched).unwrap().tokenizer), contents(&whole.tokenizer));
}

#[test]
fn held_out_and_dropped_words_keep_their_characters() {
    let rare = |nth: u32| char::from_u32(0xAC00 + nth).unwrap();
    let texts: Vec<String> = (0..300).map(|nth| format!("{} ta{}", corpus(1000), rare(nth))).collect();
    let mut config = config(Kind::WordPiece(Criterion::Frequency), 1000);
    (config.held_out, config.max_memory) = (0.1, Some(64 << 10));
    let noise = (0..9000).map(|number| number.to_string());
    let trained = train::train(config, noise.chain(texts.clone()), &mut unwatched).unwrap();
    assert!(trained.sample.held_out && trained.dropped.words > 0);
    assert!(texts.iter().all(|text| !trained.tokenizer.encode(text).unwrap().contains(&1)));
}

#[test]
fn special_tokens_are_not_learned_from() {
    let mut config = Config::new(Kind::WordLevel);
    config.options.reserved = vec!["<doc>".into()];
    config.normalizers.push(Normalizer::Lowercase);
    let tokens = contents(&run(config, "<doc>b A<doc>a").tokenizer).0;
    assert_eq!(tokens, ["<unk>", "<doc>", "a", "b"].map(|token| Some(token.to_owned())));
}

#[test]
fn extending_keeps_every_id() {
    let mut pieces = config(Kind::SentencePieceBpe, 400);
    pieces.sentencepiece = true;
    let others = kinds()
        .into_iter()
        .filter(|kind| matches!(kind, Kind::ByteBpe | Kind::Bpe(_) | Kind::SentencePieceBpe));
    for base in others.map(|kind| config(kind, 400)).chain([pieces]) {
        let base = run(base, &corpus(20_000)).tokenizer;
        let extended = run(Config::new(Kind::Extend(base.clone())), "trombita trombita 🦀🦀 🦀🦀").tokenizer;
        assert_eq!(contents(&extended).0[..400], contents(&base).0);
        assert_eq!(
            extended.encode("trombita trombita").unwrap().last(),
            extended.encode("ta trombita").unwrap().last()
        );
        assert!(extended.encode("ta trombita").unwrap().len() <= 3);
        assert!(base.encode("ta trombita").unwrap().len() > 3);
        assert!(
            contents(&extended).0[400..]
                .iter()
                .flatten()
                .all(|it| !it.contains("<0x") && !it.contains("unk"))
        );
    }
    let words = run(config(Kind::WordLevel, 400), &corpus(20_000)).tokenizer;
    assert!(matches!(words.spec().model, Model::WordLevel { .. }));
    assert!(Trainer::new(Config::new(Kind::Extend(words))).is_err());
}

#[test]
fn each_phase_reports_and_can_be_cancelled() {
    for phase in [Phase::Counting, Phase::Seeding, Phase::Pruning, Phase::Merging] {
        let kind = if phase == Phase::Merging { Kind::ByteBpe } else { Kind::Unigram };
        let outcome = train::train(config(kind, 400), [corpus(20_000)], &mut |progress| {
            if progress.phase == phase { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        assert_eq!(outcome.unwrap_err().to_string(), "training was cancelled");
    }
}

#[test]
fn an_empty_corpus_is_an_error() {
    for kind in kinds() {
        let error = train::train(config(kind, 400), [""], &mut unwatched).unwrap_err();
        assert_eq!(error.to_string(), "the corpus has no words to train on");
    }
}

fn pieces(tokenizer: &Tokenizer, text: &str) -> Vec<String> {
    tokenizer.encode(text).unwrap().into_iter().map(|id| tokenizer.id_to_token(id).unwrap()).collect()
}

/// Each kind that has an alphabet, and the two of SentencePiece's own.
fn subword_configs(size: usize) -> impl Iterator<Item = Config> {
    let native = [Kind::Unigram, Kind::SentencePieceBpe].map(|kind| {
        let mut config = config(kind, size);
        config.sentencepiece = true;
        config
    });
    kinds()
        .into_iter()
        .filter(|kind| !matches!(kind, Kind::WordLevel))
        .map(move |it| config(it, size))
        .chain(native)
}

#[test]
fn raw_text_comes_back_exactly_around_added_tokens() {
    for mut config in
        subword_configs(400).filter(|it| matches!(it.kind, Kind::Unigram | Kind::SentencePieceBpe))
    {
        config.user_tokens = vec!["<a b>".into()];
        let tokenizer = run(config, &corpus(20_000)).tokenizer;
        let plain = tokenizer.with_mode(Mode::Reference).unwrap();
        assert!(!tokenizer.is_special(3) && tokenizer.encode("ta<a b>ta").unwrap().contains(&3));
        for text in ["ta</s>ta", "ta</s> ta", " ta", "</s> ta", "<s>ta  <a b> ta<a b>", " ", "<a b>"] {
            let ids = tokenizer.encode(text).unwrap();
            assert_eq!(
                (tokenizer.decode(&ids).unwrap().as_str(), &ids),
                (text, &plain.encode(text).unwrap())
            );
        }
    }
}

#[test]
fn a_known_letter_can_stand_anywhere_in_a_word() {
    for kind in [Kind::Bpe(WordBoundary::Suffix("</w>".into())), Kind::WordPiece(Criterion::Frequency)] {
        let tokenizer = run(Config::new(kind), "low lower").tokenizer;
        let (mut text, options) = (String::new(), DecodeOptions::new().skip_special_tokens(true));
        tokenizer.decode_into(&tokenizer.encode("owl low").unwrap(), &options, &mut text).unwrap();
        assert_eq!(text, "owl low");
    }
}

#[test]
fn extending_learns_a_new_script_and_tells_the_old_ids() {
    for base in subword_configs(400) {
        let (name, old) = (format!("{:?}", base.kind), run(base, &corpus(20_000)).tokenizer);
        let new = run(Config::new(Kind::Extend(old.clone())), &"ta γάλα γάλα tataso ".repeat(9)).tokenizer;
        assert_eq!(contents(&new).0[..400], contents(&old).0, "{name}");
        assert!(pieces(&new, "ta γάλα").len() <= pieces(&new, "ta").len() + 1, "{name}");
        assert!(new.decode(&new.encode("λάγ").unwrap()).unwrap().contains("λάγ"), "{name}");

        let old_ids = new.old_ids(&old).unwrap();
        let in_old_ids = |text| {
            Vec::from_iter(new.encode(text).unwrap().into_iter().flat_map(|id| old_ids[id as usize].clone()))
        };
        assert_eq!(in_old_ids("ta tataso"), old.encode("ta tataso").unwrap(), "{name}");
    }
}

#[test]
fn extending_splits_digits_if_the_model_does() {
    for (seen, joins) in [("", false), (" 12 12 12", true)] {
        let base = run(config(Kind::SentencePieceBpe, 400), &(corpus(20_000) + &seen.repeat(200))).tokenizer;
        let new = run(Config::new(Kind::Extend(base)), &"ta 2024 ".repeat(9)).tokenizer;
        assert_eq!(pieces(&new, "2024") == ["▁2024"], joins);
    }
}

#[test]
fn pruning_keeps_what_a_corpus_needs_and_the_alphabet() {
    let (text, other) = (&corpus(300), "zi we語 qu, 🦀\n");
    for config in subword_configs(500) {
        let (name, old) = (format!("{:?}", config.kind), run(config, &corpus(20_000)).tokenizer);
        let mut usage = Usage::new(&old);
        usage.add(&[text]).unwrap();
        let needed = usage.prune(None).unwrap();
        assert!(needed.vocab_size() < 500, "{name}");
        assert_eq!(pieces(&needed, text), pieces(&old, text), "{name}");
        for size in [needed.vocab_size() - 15, needed.vocab_size() + 5] {
            let new = usage.prune(Some(size)).unwrap();
            let round_trip = |it: &Tokenizer| it.decode(&it.encode(other).unwrap()).unwrap();
            assert_eq!((new.vocab_size(), round_trip(&new)), (size, round_trip(&old)), "{name}");
            let (old_ids, was_unreachable) = (new.old_ids(&old).unwrap(), old.unreachable_ids().unwrap());
            assert!(
                (0..).zip(&old_ids).all(|(id, it)| new.id_to_token(id) == old.id_to_token(it[0])),
                "{name}"
            );
            assert!(
                new.unreachable_ids()
                    .unwrap()
                    .iter()
                    .all(|&id| was_unreachable.contains(&old_ids[id as usize][0])),
                "{name}"
            );
        }
        assert!(usage.prune(Some(10)).unwrap_err().to_string().contains("alphabet"));
    }
}

fn train_by_choice(
    text: &str,
    choose: impl FnOnce(&mut train::Choices),
) -> Result<Tokenizer, tok_pipeline::Error> {
    let mut choices = train::Choices::default();
    choose(&mut choices);
    Ok(train::train(choices.config()?, [text], &mut unwatched)?.tokenizer)
}

#[test]
fn stripping_accents_keeps_vowel_signs_and_whole_syllables() {
    let text = "किताब 한국어 Crème İ";
    let tokenizer = train_by_choice(text, |it| (it.strip_accents, it.lowercase) = (true, true)).unwrap();
    assert_eq!(tokenizer.decode(&tokenizer.encode(text).unwrap()).unwrap(), "किताब 한국어 creme i");
}

#[test]
fn text_that_spells_the_suffix_is_decoded_as_it_was() {
    let text = "<w>the</w> <w>cat</w><w>sat</w>. </w> a</w></w>b ".repeat(5) + "end";
    let mut tokenizers = Vec::new();
    for separate in [false, true] {
        let choose =
            |it: &mut train::Choices| (it.model, it.separate_end_of_word) = (Some("bpe".into()), separate);
        tokenizers.push(train_by_choice(&text, choose).unwrap());
    }
    let letters = train_by_choice(&text, |it| (it.model, it.merges) = (Some("bpe".into()), Some(0))).unwrap();
    tokenizers.push(train_by_choice(&text, |it| it.extend = Some(letters)).unwrap());
    for tokenizer in tokenizers {
        assert_eq!(tokenizer.decode(&tokenizer.encode(&text).unwrap()).unwrap(), text);
    }
    for (suffix, text) in [("_", "snake_case"), ("@@", "me@ home")] {
        let choose =
            |it: &mut train::Choices| (it.model, it.end_of_word) = (Some("bpe".into()), Some(suffix.into()));
        let message = train_by_choice(text, choose).unwrap_err().to_string();
        assert!(message.contains("choose another suffix"), "{message}");
    }
}

#[test]
fn a_pattern_is_a_known_name_or_matches_the_text() {
    let with = |pattern: &str| {
        let choose = |it: &mut train::Choices| {
            (it.model, it.pattern) = (Some("wordlevel".into()), Some(pattern.into()))
        };
        train_by_choice("it's 12345 apples", choose)
    };
    let named = with("cl100k_base").unwrap();
    assert_eq!(named.decode(&named.encode("it's 12345").unwrap()).unwrap(), "it 's   123 45");
    assert!(with("cl100k_bsae").unwrap_err().to_string().contains("no pattern has that name"));
    assert!(with(r"\d+").unwrap_err().to_string().contains("only 5 of the corpus's first 15"));
    assert!(with(r"\w+").is_ok());
}

#[test]
fn a_stored_dropout_draws_anew_unless_the_call_gives_a_seed() {
    let text = corpus(2000);
    let mut spec = run(config(Kind::ByteBpe, 350), &text).tokenizer.spec().clone();
    let Model::Bpe { dropout, .. } = &mut spec.model else { unreachable!() };
    *dropout = 0.5;
    let tokenizer = Tokenizer::new(spec).unwrap();
    assert_ne!(tokenizer.encode(&text).unwrap(), tokenizer.encode(&text).unwrap());
    let seeded = tok_pipeline::EncodeOptions::new().sampling(tok_pipeline::Sampling::new(7, 0.5));
    let twice = tokenizer.encode_batch(&[&text, &text], &seeded).unwrap();
    assert_eq!(twice[0], twice[1]);
}
