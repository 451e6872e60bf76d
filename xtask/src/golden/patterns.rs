//! Patterns against Oniguruma, through tokenizers' `Split`: every class and assertion over all code points, the corners
//! of the syntax, and real models' patterns on the corpora. The automaton and the plain twin must both agree.

mod generated;

use std::collections::BTreeMap;
use std::fs;

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;
use tok::pretokenize::{Behavior, Dialect, Splitter};

use super::Run;
use crate::{cache, converted, corpora, process, python};

const PROPERTIES: &str = "L Lu Ll Lt Lm Lo M Mn Mc Me N Nd Nl No P Pc Pd Ps Pe Pi Pf Po S Sm Sc Sk So Z Zs Zl Zp C Cc Cf \
    Co Cn ^L Any Assigned Han Hiragana Katakana Hangul Latin Greek Cyrillic Arabic Hebrew Thai Lao Khmer Myanmar \
    Devanagari Common Inherited Alphabetic White_Space Emoji Extended_Pictographic";
const POSIX: &str = "alnum alpha ascii blank cntrl digit graph lower print punct space upper word xdigit";
const CLASSES: &str = r". (?m:.) \N \O \R \w \W [\w] [\W] [^\w] \d \D [\d] \s \S [\s] \h \H \v \P{L} [[:^alpha:]] \P{^word}
    [\p{L}&&[^\p{Han}]] (?i:[a-z]) (?i:[^a-z]) (?i:k) (?i:s) (?i:σ) (?i:\p{Lu}) (?i:\w)";
/// Each is put between any character and an `a`, and between an `a` and any character.
const ASSERTIONS: &str = r"\b \B ^ $ (?<=\w) (?=\s) (?!\S)";
const CORNERS: &str = r"a\Z \Aa a\z ^a a$ ^ $ \b \B (?m:a.b) (?m)a.|b (?-m:a.) \pL+ \U0+ \<a a\> []a]+ [^]a]+ [a~~b]+ [+--]+
    (?#[)^a a(?i)b|c (?i:a(?-i:b)c) (?:(?i)a)b a{,2} a{2}?b a{2,1} a{1,2}+a a++a a*?b a** (?>a|ab)c a* |a a| (?=a) [\b] \b{2x}
    (?i:ss) (?i:ß) (?i:'st) (?i:ffi) (?i:ss+) (?i:İ) (?i:\u00ff) (?i:(?<class>a)) (a)\1 (?<=ab)c \G[ab] a\Kb
    (?=(\d{3})+(?!\d)) \d{1,3}(?=(?:\d{3})*\b)";
const CORNER_TEXTS: &[&str] = &[
    "a",
    "a\n",
    "a\n\n",
    "\na\nb\n",
    "aaa aab abc ac aBc ABc AbC Ab AB",
    "pL U00 <a> ]a] a~b +,- \u{8} a{2x}",
    "ß ss SS ẞ sss ſs 'st 'ﬆ 'ﬅ ffi ﬃ İ i̇ ÿ Ÿ",
    "1234½ 1234567 12345² 1234\u{200d} 1234_ ٣٣٣٣",
];

#[derive(Serialize)]
struct Case {
    name: String,
    /// Each pattern, and whether only its matches are kept.
    splits: Vec<(String, bool)>,
    /// Which list of texts.
    texts: usize,
}

/// For each text, where its pieces start and end, in characters.
type Spans = Vec<Vec<(usize, usize)>>;

fn texts() -> Result<Vec<Vec<String>>> {
    let all: Vec<char> = ('\0'..=char::MAX).collect();
    let each = |around: fn(char) -> String| {
        all.chunks(4096).map(|chars| chars.iter().copied().map(around).collect()).collect()
    };
    let corpora = corpora::golden()?;
    // Jais 2's pattern cuts runs of whitespace at powers of two.
    let long_runs = [63, 64, 65, 512, 513, 1100].map(|len| format!("a{0}b{0}\n{0}", " ".repeat(len)));
    let documents =
        corpora.iter().flat_map(|corpus| corpus.documents(300_000)).chain(CORNER_TEXTS.iter().copied());
    Ok(vec![
        each(String::from),
        each(|c| format!("a{c}a")),
        CORNER_TEXTS.iter().map(|&text| text.into()).collect(),
        documents.map(String::from).chain(long_runs).collect(),
    ])
}

fn cases() -> Result<Vec<Case>> {
    let case = |name: &str, pattern: String, texts| Case {
        name: name.into(),
        splits: vec![(pattern, texts < 2)],
        texts,
    };
    let properties = PROPERTIES.split_whitespace().map(|name| format!(r"\p{{{name}}}"));
    let posix = POSIX.split_whitespace().flat_map(|name| [format!("[[:{name}:]]"), format!(r"\p{{{name}}}")]);
    let classes = properties.chain(posix).chain(CLASSES.split_whitespace().map(String::from));
    let mut cases: Vec<Case> = classes.map(|class| case(&class, format!("(?:{class})+"), 0)).collect();
    for assertion in ASSERTIONS.split_whitespace() {
        cases.push(case(&format!("{assertion} before"), format!("(?:a{assertion}[^a]a)+"), 1));
        cases.push(case(&format!("{assertion} after"), format!("(?:a[^a]{assertion}a)+"), 1));
    }
    cases.extend(
        CORNERS.split_whitespace().map(|pattern| case(&format!("syntax {pattern}"), pattern.into(), 2)),
    );
    for (name, patterns) in converted::split_patterns()? {
        cases.push(Case {
            name,
            splits: patterns.into_iter().map(|pattern| (pattern, false)).collect(),
            texts: 3,
        });
    }
    Ok(cases)
}

pub fn run(run: &mut Run) -> Result<()> {
    let (texts, cases, file) = (texts()?, cases()?, run.expected("patterns.tsv"));
    let digest =
        |spans: &Spans| Ok::<_, anyhow::Error>(cache::sha256(serde_json::to_vec(spans)?)[..16].to_owned());
    if run.record {
        let mut rows = String::new();
        for (case, spans) in cases.iter().zip(reference(&cases, &texts)?) {
            rows += &format!("{}\t{}\n", case.name, digest(&spans)?);
        }
        run.check("patterns.tsv", || {
            Ok(fs::write(&file, rows).map(|()| format!("recorded {} cases", cases.len()))?)
        });
        return Ok(());
    }
    let rows = fs::read_to_string(&file)?;
    let recorded: BTreeMap<&str, &str> = rows.lines().filter_map(|row| row.split_once('\t')).collect();
    for case in &cases {
        run.check_quietly(&case.name, || {
            let (fast, texts_of_case) = (splitter(case)?, &texts[case.texts]);
            let has_automaton = fast.is_compiled() || fast.matcher().starts_with("an automaton");
            ensure!(has_automaton || case.texts == 2, "it runs on {}", fast.matcher());
            for (code, splitter) in [("the automaton", &fast), ("the plain twin", &fast.plain())] {
                let found = spans(splitter, texts_of_case)?;
                if recorded.get(case.name.as_str()).context("it has no recorded result")? != &digest(&found)?
                {
                    let expected = reference(std::slice::from_ref(case), &texts);
                    let detail =
                        expected.map(|expected| first_difference(texts_of_case, &found, &expected[0]));
                    bail!("{code} differs: {}", detail.unwrap_or_else(|error| format!("{error:#}")));
                }
            }
            Ok(String::new())
        });
    }
    run.check("generated", generated::check);
    Ok(())
}

fn splitter(case: &Case) -> Result<Splitter> {
    let step = |(pattern, only_matches): &(String, bool)| match only_matches {
        true => Splitter::regex(pattern, Dialect::Oniguruma, Behavior::Removed).map(Splitter::inverted),
        false => Splitter::regex(pattern, Dialect::Oniguruma, Behavior::Isolated),
    };
    Ok(Splitter::sequence(case.splits.iter().map(step).collect::<Result<Vec<_>, _>>()?))
}

fn spans(splitter: &Splitter, texts: &[String]) -> Result<Spans> {
    let of_text = |text: &String| {
        let (mut bytes, mut chars) = (0, 0);
        let mut count_to = |at: usize| {
            chars += text[std::mem::replace(&mut bytes, at)..at].chars().count();
            chars
        };
        Ok(splitter
            .split(text)?
            .into_iter()
            .map(|piece| (count_to(piece.start), count_to(piece.end)))
            .collect())
    };
    texts.iter().map(of_text).collect()
}

fn reference(cases: &[Case], texts: &[Vec<String>]) -> Result<Vec<Spans>> {
    let job = tempfile::NamedTempFile::new()?;
    fs::write(&job, serde_json::to_vec(&serde_json::json!({ "cases": cases, "texts": texts }))?)?;
    let lines = process::output(python::REFERENCES.script("patterns.py")?.arg(job.path()))?;
    lines.lines().map(|line| Ok(serde_json::from_str(line)?)).collect()
}

fn first_difference(texts: &[String], found: &Spans, expected: &Spans) -> String {
    let differing =
        texts.iter().zip(found.iter().zip(expected)).find(|(_, (found, expected))| found != expected);
    let Some((text, (found, expected))) = differing else {
        return "the recorded result is out of date".into();
    };
    let same = found.iter().zip(expected).take_while(|(found, expected)| found == expected).count();
    let show = |span: Option<&(usize, usize)>| {
        span.map(|&(start, end)| (start..end, text.chars().nth(start), text.chars().nth(end - 1)))
    };
    format!("the piece {:?} should be {:?}", show(found.get(same)), show(expected.get(same)))
}
