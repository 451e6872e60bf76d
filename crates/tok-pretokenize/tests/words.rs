//! The word tokenizers. Expected tokens are NLTK 3.10.4's, spaCy 3.8.21's, or those of UAX #29.

use proptest::prelude::*;
use tok_pretokenize::Error;
use tok_pretokenize::words::{Choices, Expressions, Punkt, Spacy, WordTokenizer, detokenize};

const A: &str = "A nice day, Let's do tokenization at U.K.!";
const B: &str = "A nice day, Let's do tokenization at the U.K.! :-D";

/// The rules of that name, with the options that `change` sets.
fn chosen(rules: &str, change: impl FnOnce(&mut Choices)) -> Result<WordTokenizer, Error> {
    let mut choices = Choices::default();
    choices.rules = Some(rules.into());
    change(&mut choices);
    choices.tokenizer()
}

fn named(rules: &str) -> WordTokenizer {
    chosen(rules, |_| ()).unwrap()
}

fn regex(pattern: &str, gaps: bool) -> Result<WordTokenizer, Error> {
    chosen("regex", |it| (it.pattern, it.gaps) = (Some(pattern.into()), gaps))
}

fn tweet(change: impl FnOnce(&mut Choices)) -> WordTokenizer {
    chosen("tweet", change).unwrap()
}

fn spacy() -> WordTokenizer {
    WordTokenizer::spacy(Spacy::english())
}

/// The tokens between bars. One that differs from the text in its range is followed by that text in braces.
#[track_caller]
fn check(tokenizer: &WordTokenizer, text: &str, expected: &str) {
    let words = tokenizer.tokenize(text).unwrap().into_iter().map(|word| match &text[word.range] {
        source if source == word.text => source.to_owned(),
        source => format!("{}{{{source}}}", word.text),
    });
    assert_eq!(words.collect::<Vec<_>>().join("|"), expected);
}

#[test]
fn one_sentence_by_each_set_of_rules() {
    let matches = regex(r"\w+|\$[\d\.]+|\S+", false).unwrap();
    check(&matches, A, "A|nice|day|,|Let|'s|do|tokenization|at|U|.K.!");
    check(&named("whitespace"), A, "A|nice|day,|Let's|do|tokenization|at|U.K.!");
    check(&WordTokenizer::blankline(), A, A);
    check(&WordTokenizer::wordpunct(), A, "A|nice|day|,|Let|'|s|do|tokenization|at|U|.|K|.!");
    check(&spacy(), A, "A|nice|day|,|Let|'s|do|tokenization|at|U.K.|!");
    for treebank in [WordTokenizer::treebank(), WordTokenizer::nltk()] {
        check(&treebank, B, "A|nice|day|,|Let|'s|do|tokenization|at|the|U.K.|!|:|-D");
    }
    check(&tweet(|_| ()), B, "A|nice|day|,|Let's|do|tokenization|at|the|U|.|K|.|!|:-D");
    let merging = tweet(|_| ()).merging(Expressions::new([["do", "tokenization"]]));
    check(&merging, B, "A|nice|day|,|Let's|do_tokenization{do tokenization}|at|the|U|.|K|.|!|:-D");
}

#[test]
fn unicode_segments_and_gaps() {
    check(&named("chars"), "e\u{301} x", "e|\u{301}| |x");
    check(&named("graphemes"), "e\u{301}🇫🇷\r\n", "e\u{301}|🇫🇷|\r\n");
    check(&WordTokenizer::sentences(), " Is it 3.5? Yes.\n\n好。好", "Is it 3.5?|Yes.|好。|好");
    check(&WordTokenizer::blankline(), "a\nb \r\n\r\n c\n", "a\nb|c\n");
    check(&regex(r",\s*", true).unwrap(), ",a b, c,,", "a b|c");
    check(&regex(r"[[&~]{,2}\<|x{|.\Z", false).unwrap(), "[&< x{ z", "[&<|x{|z");
}

#[test]
fn rewritten_tokens_keep_their_ranges() {
    let treebank = chosen("treebank", |it| it.convert_parentheses = true).unwrap();
    check(&treebank, "\"I cannot (é).\"", "``{\"}|I|can|not|-LRB-{(}|é|-RRB-{)}|.|''{\"}");
    check(&treebank, "a ''b''", "a|``{''}|b|''");
    check(&tweet(|_| ()), "caf&eacute; &no;a&no; &lt;3 !!!!!", "café{caf&eacute;}|a|<3{&lt;3}|!|!|!{!!!}");
    let tidy =
        tweet(|options| (options.lowercase, options.reduce_len, options.strip_handles) = (true, true, true));
    check(&tidy, "  @sam WAAAAAY :D", "waaay{WAAAAAY}|:D");
}

#[test]
fn phone_numbers_are_optional() {
    check(&tweet(|_| ()), "(202) 555-0100", "(202) 555-0100");
    check(&tweet(|options| options.phone_numbers = Some(false)), "(202) 555-0100", "(|202|)|555-0100");
}

#[test]
fn the_longest_expression_wins() {
    let mut choices = Choices::default();
    choices.rules = Some("whitespace".into());
    choices.mwe = ["a b", "a b c d", "b c"].map(|it| it.split(' ').map(String::from).collect()).into();
    choices.mwe_separator = Some("+".into());
    check(&choices.tokenizer().unwrap(), "a b c a  b c d", "a+b{a b}|c|a+b+c+d{a  b c d}");
}

#[test]
fn detokenizing_closes_the_gaps() {
    let tokens = "`` I can not pay $ 3.88 -LRB- yet -RRB- , is n't it ? ''".split(' ');
    assert_eq!(detokenize(tokens, true), "\"I cannot pay $3.88 (yet), isn't it?\"");
}

#[test]
fn spacy_explains_each_token() {
    let rules = Spacy::english();
    let tokens = rules.explain("(don't) e-mail example.com/a-b 5km").unwrap();
    let steps: Vec<String> =
        tokens.iter().map(|token| format!("{} {}", token.word.text, token.step)).collect();
    let expected = "( PREFIX|do SPECIAL-1|n't SPECIAL-2|) SUFFIX|e TOKEN|- INFIX|mail TOKEN|\
                    example.com/a-b URL_MATCH|5 TOKEN|km SUFFIX";
    assert_eq!(steps.join("|"), expected);
    assert_eq!((tokens[1].rule, tokens[9].rule), ("don't", "unit after a digit"));
}

#[test]
fn spacy_rules_are_data() {
    let load = |json| WordTokenizer::spacy(Spacy::from_json(json).unwrap());
    let extended = load(r#"{"extends": "en", "exceptions": {"gimme": ["gim", "me"], "a b": ["a b"]}}"#);
    check(&extended, "(gimme) a b don't  x", "(|gim|me|)|a b|do|n't| |x");
    let own = load(
        r#"{"prefixes": ["\\d+x"], "suffixes": ["(?:ab)+"], "infixes": ["(?<=l')", "=+>"], "token_match": "@"}"#,
    );
    check(&own, "12xyabab l'eau a==>b @ab", "12x|y|abab|l'|eau|a|==>|b|@ab");
}

#[test]
fn errors_point_at_the_fault() {
    for (pattern, expected) in [
        (r"\w+[a-", "never closed, at character 4"),
        (r"é[z-a]", "backwards, at character 3"),
        (r"\.\.a)b", "at character 6"),
        ("a\\", "backslash, at character 2"),
        (r"\p{Nope}", "property not found"),
    ] {
        let message = regex(pattern, false).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
    for (json, expected) in [
        ("{\n\"prefixes\": 3}", "line 2"),
        (r#"{"prefix": []}"#, "unknown field `prefix`"),
        (r#"{"suffixes": ["a", "(b"]}"#, "suffixes[1]: the pattern `(b`"),
        (r#"{"exceptions": {"ab": ["a", "c"]}}"#, "the exception \"ab\""),
        (r#"{"exceptions": {"ab": ["ab", ""]}}"#, "none of them empty"),
        (r#"{"extends": "de"}"#, "extends: only"),
        ("[]", "must be an object"),
    ] {
        let message = Spacy::from_json(json).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

/// In quadratic time, none of these would finish.
#[test]
fn long_runs_take_linear_time() {
    let text = format!("wow{}", "!".repeat(1_000_000));
    assert_eq!(spacy().tokenize(&text).unwrap().len(), 1_000_001);
    for tokenizer in [spacy(), WordTokenizer::nltk(), tweet(|_| ())] {
        for unit in ["1", "<a", "(", "'", "a@", ". ", "&a", ":)"] {
            let text = unit.repeat(200_000);
            assert_eq!(tokenizer.tokenize(&text).unwrap().last().unwrap().range.end, text.trim_end().len());
        }
    }
}

fn all() -> &'static [WordTokenizer] {
    static ALL: std::sync::OnceLock<Vec<WordTokenizer>> = std::sync::OnceLock::new();
    ALL.get_or_init(|| {
        let tidy = tweet(|options| (options.reduce_len, options.strip_handles) = (true, true));
        let simple = [WordTokenizer::blankline(), WordTokenizer::wordpunct(), WordTokenizer::sentences()];
        [spacy(), WordTokenizer::treebank(), WordTokenizer::nltk(), tweet(|_| ()), tidy]
            .into_iter()
            .chain(simple)
            .collect()
    })
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(2000))]

    #[test]
    fn shortcuts_change_nothing_and_ranges_are_in_order(
        text in r#"([ -~]|[ \t\n\x1c'"`.,:]|[a-z]{1,3}|n't|cannot|'tis|&amp;|&no;|\.com/|aaaa|[“”—İ😀🏽]|\PC){0,16}"#
    ) {
        for tokenizer in all() {
            let words = tokenizer.tokenize(&text).unwrap();
            prop_assert_eq!(&words, &tokenizer.plain().tokenize(&text).unwrap());
            let mut end = 0;
            for word in words {
                prop_assert!(end <= word.range.start && text.get(word.range.clone()).is_some_and(|s| !s.is_empty()));
                end = word.range.end;
            }
        }
    }

    #[test]
    fn no_pattern_panics(pattern in r"([\[\]()\\{}^$|?*+<=!,:-]|[a1xupé]){0,8}") {
        let file = serde_json::json!({"prefixes": [pattern], "suffixes": [pattern], "infixes": [pattern]});
        let spacy = Spacy::from_json(&file.to_string()).map(WordTokenizer::spacy);
        for tokenizer in [regex(&pattern, false), regex(&pattern, true), spacy].iter().flatten() {
            prop_assert!(tokenizer.tokenize("aé1 x-u(p)").unwrap_or_default().iter().all(|word| !word.text.is_empty()));
        }
    }
}

proptest! {
    #[test]
    fn a_text_can_be_divided_at_any_of_its_cuts(
        text in r#"((a|b|e|g|I|can|not|wanna|t|km|é|好|。|1|555|0100|@a|&lt;|&amp|http://a.b|<a|D|[-.,:'"`()!>]|\u{301}|\u{1C}){1,3}( | | |  |\n|\r\n|\n\n|\t|)){0,30}"#,
    ) {
        let with_spaces = chosen("spacy", |it| it.exceptions = vec![["a", " ", "b"].map(String::from).into()]).unwrap();
        let tidy = tweet(|it| (it.lowercase, it.reduce_len, it.strip_handles) = (true, true, true));
        let expressions = || Expressions::new(["a b", "i can not", "b . e"].map(str::split_whitespace));
        let simple = ["whitespace", "wordpunct", "blankline", "graphemes", "sentences", "treebank", "nltk", "spacy"];
        for rules in simple.map(named).into_iter().chain([tweet(|_| ()), tidy, with_spaces]) {
            for tokenizer in [rules.clone(), rules.merging(expressions())] {
                let tokens = |range: std::ops::Range<usize>| {
                    let words = tokenizer.tokenize(&text[range.clone()]).unwrap().into_iter();
                    words.map(move |word| (word.text, range.start + word.range.start, range.start + word.range.end))
                };
                let whole: Vec<_> = tokens(0..text.len()).collect();
                for cut in std::iter::successors(tokenizer.next_cut(&text, 0), |&cut| tokenizer.next_cut(&text, cut)) {
                    prop_assert_eq!(&tokens(0..cut).chain(tokens(cut..text.len())).collect::<Vec<_>>(), &whole, "at {}", cut);
                }
            }
        }
    }
}

#[test]
fn punkt_knows_abbreviations_initials_and_closing_quotes() {
    let sentences = WordTokenizer::punkt(Punkt::english());
    check(
        &sentences,
        "Dr. J. Li came on\nJan. 5. He said \"Go!\" We went.",
        "Dr. J. Li came on\nJan. 5.|He said \"Go!\"|We went.",
    );
    check(&named("word_tokenize"), "I like tea. You like coffee.", "I|like|tea|.|You|like|coffee|.");
}

#[test]
fn punkt_reads_a_model_however_its_lines_end() {
    let folder = tempfile::tempdir().unwrap();
    let german = folder.path().join("german");
    let write = |name: &str, content: &str| std::fs::write(german.join(name), content).unwrap();
    std::fs::create_dir(&german).unwrap();
    write("abbrev_types.txt", "\u{FEFF}bzw\r\nusw");
    write("collocations.tab", "##number##\tmai\r\n\r\n");
    write("sent_starters.txt", "dann\n");
    write("ortho_context.tab", "");
    let mut choices = Choices::default();
    (choices.punkt_model, choices.language) = (Some(folder.path().into()), Some("german".into()));
    check(
        &choices.tokenizer().unwrap(),
        "Am 1. Mai bzw. Juni usw. Dann nie.",
        "Am 1. Mai bzw. Juni usw.|Dann nie.",
    );
    write("ortho_context.tab", "\nword 4");
    assert!(choices.tokenizer().unwrap_err().to_string().contains("ortho_context.tab: line 2"));
    choices.language = Some("czech".into());
    assert!(choices.tokenizer().unwrap_err().to_string().contains("\"czech\""));
}

proptest! {
    #[test]
    fn long_runs_change_no_sentence(text in "([aB1.!,\n\u{2029}]|[ \t\u{301}]{1,20}|[)\"\u{AD}]{1,20}){0,12}") {
        let sentences = WordTokenizer::sentences();
        prop_assert_eq!(sentences.tokenize(&text)?, sentences.plain().tokenize(&text)?);
    }

    #[test]
    fn a_text_can_be_divided_between_punkts_sentences(text in "((a|Dr|The|tea|J|1|[.?)\"])(\\.? |\\.\n|)){0,40}") {
        let sentences = WordTokenizer::punkt(Punkt::english());
        let texts = |part| Vec::from_iter(sentences.tokenize(part).unwrap().into_iter().map(|it| it.text));
        for cut in std::iter::successors(sentences.next_cut(&text, 0), |&cut| sentences.next_cut(&text, cut)) {
            prop_assert_eq!([texts(&text[..cut]), texts(&text[cut..])].concat(), texts(&text), "at {}", cut);
        }
    }
}
