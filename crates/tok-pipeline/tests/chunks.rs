//! Where chunks are cut. Each byte is a token here, so the expected cuts can be counted out.

use proptest::prelude::*;
use tok_pipeline::spec::{Model, Spec, Vocab};
use tok_pipeline::{Chunk, ChunkOptions, Structure, Tokenizer};
use unicode_segmentation::UnicodeSegmentation;

use Structure::{Code, Markdown, Prose};

fn bytes() -> Tokenizer {
    Tokenizer::new(Spec::new(Model::Ranks(Vocab::from_tokens((0..=255u8).map(|byte| [byte])).unwrap())))
        .unwrap()
}

/// `marked` is a text with a `¦` at each expected cut. It must hold with Windows' line breaks too, in chunks of `crlf`.
#[track_caller]
fn check(structure: Structure, [lf, crlf]: [usize; 2], marked: &str) {
    for (marked, max) in [(marked.to_owned(), lf), (marked.replace('\n', "\r\n"), crlf)] {
        let text = marked.replace('¦', "");
        let chunks = bytes().chunks(&text, &ChunkOptions::new(max).structure(structure)).unwrap();
        assert_eq!(Vec::from_iter(chunks.into_iter().map(|it| &text[it.range])).join("¦"), marked);
    }
}

#[test]
fn a_heading_stays_with_what_follows() {
    check(
        Markdown,
        [30, 34],
        "Some words before.\n\n¦# A\n\n## B\n\nOne is here. ¦Two is here, and goes on.\n",
    );
    check(
        Markdown,
        [30, 32],
        "Some more words.\n\n¦Title\n=====\n\nA sentence that ¦is too long for one chunk\n",
    );
}

#[test]
fn a_code_block_table_or_item_that_fits_is_whole() {
    check(Markdown, [30, 36], "Run this now:\n\n¦```\n# no heading\n\nls -l\n```\n");
    check(Markdown, [30, 34], "See the table:\n\n¦| a | b |\n|---|---|\n| 1 | 2 |\n");
    check(Markdown, [30, 34], "- the first item\n¦- second\n\n  goes on\n  - in\n¦- the third\n");
}

#[test]
fn a_chunk_has_its_headings() {
    let text = "\u{FEFF}---\ntitle: x\n---\n# The *top*\n\nintro text\n\n## `a` one\n\nsome more text\n\nand still more of it\n\n# Next\n\nthe end\n";
    let chunks = bytes().chunks(text, &ChunkOptions::new(30).structure(Markdown)).unwrap();
    let paths = Vec::from_iter(chunks.iter().map(|chunk| chunk.headings.join(" > ")));
    assert_eq!(paths, ["", "The top", "The top > a one", "The top > a one", "Next"]);
}

#[test]
fn code_is_cut_between_the_outermost_blocks_that_fit() {
    check(
        Code,
        [48, 54],
        "import os, sys\n\n¦# Why.\n@cache\ndef f():\n    a()\n\n    b()\n\n¦x = [1, 2, 3, 4]\n",
    );
    check(
        Code,
        [44, 48],
        "class A:\n    def f():\n        pass\n\n¦    def g():\n        \"\"\"\nx\n\"\"\"\n        b\n",
    );
    check(
        Code,
        [44, 52],
        "int x, y, z;\n¦/* a\nb */\nint f()\n{\n  a;\nout:\n#if B\n  b;\n}\n¦int another;\n",
    );
    check(Code, [40, 46], "let a = 1;\n¦fn f(\n  a: u8,\n) {\n  b();\n  c();\n}\n");
}

#[test]
fn prose_is_cut_between_sentences_and_not_at_wraps() {
    check(Prose, [40, 42], "It rained all day. ¦Then Dr. Li\ncame on Jan. 5 at last.\n");
}

#[test]
fn sentences_end_at_the_marks_of_other_scripts() {
    for structure in [Prose, Markdown] {
        check(structure, [45, 45], "下雨了。¦我们今天都留在家里看书喝茶。¦“好吧！”\n");
        check(structure, [45, 45], "はい。¦「今日は雨が降っています」\n");
        check(structure, [70, 70], "हाँ। ¦आज हम सब घर पर\nही रहेंगे।\n");
        check(structure, [45, 45], "Quite so. ¦Ask Dr. Li at a.org/?q=1 about the café.\n");
    }
    check(Prose, [36, 36], "如果明天还是下雨，¦我们就都留在家里。");
}

/// Each chunk's first line, and its headings.
fn labels(structure: Structure, max: usize, text: &str) -> Vec<String> {
    let chunks = bytes().chunks(text, &ChunkOptions::new(max).structure(structure)).unwrap();
    let first_line = |chunk: &Chunk| text[chunk.range.clone()].trim().lines().next().unwrap();
    chunks.iter().map(|chunk| format!("{} ← {}", first_line(chunk), chunk.headings.join(" > "))).collect()
}

#[test]
fn formulas_and_front_matter_are_whole_and_hold_no_headings() {
    let text = "+++\n# a comment\n\nx = 1\n+++\n# Top\n\nSome words here.\n\n$$\na\n=\nb\n\n# c\n$$\n\nThe last words of it all.\n";
    assert_eq!(
        labels(Markdown, 30, text),
        ["+++ ← ", "# Top ← Top", "$$ ← Top", "The last words of it all. ← Top"]
    );
    check(Markdown, [24, 28], "So we get that\n¦$$ a\n- b. C\n- d $$\n");
    // Neither prices, nor code, nor rules in the middle of a text.
    let text = "It is $$ here.\n\n```\n$$\n```\n\n---\n# One\n\nIt is $$$ there.\n\n---\n\n$$\nx\n$$\n\nThe last words of it all.\n";
    assert_eq!(labels(Markdown, 30, text).last().unwrap(), "The last words of it all. ← One");
}

#[test]
fn a_definition_is_whole_whatever_it_quotes() {
    for definition in [
        "f() {\n  cat <<EOF\n}\nit's\nEOF\n  b\n}\n",
        "f() {\n  cat <<-'A' <<B\n}\n\tA\n}\nB\n  b\n}\n",
        "f() {\n  awk '\n}\nb' x\n  case $a in\n/*) b;;\n  esac\n}\n",
        "fn f<'a>(a: &'a str) {\n  r#\"\n\"}\nb\"#;\n  c();\n}\n",
        "fn f() {\n  a(\"\n}\nb\");\n  c('}');\n}\n",
        "void f() {\n  a(R\"x(\n)\"}\nb)x\");\n  c();\n}\n",
        "function f() {\n  a(/[`/]/g);\n  b();\n}\n",
        "func f() {\n\ta(`\\`)\n\tb(`\n}\nc`)\n}\n",
        "#[derive(\n  A,\n)]\n#[b]\nstruct C {\n  d: u8,\n}\n",
        "static int\nf(void)\n{\n  a();\n  b();\n}\n",
        "static\nA\nint f(void)\n{ a(); b(); c(); }\n",
        "@A(\n  b)\nvoid f() {\n  c();\n  d();\n}\n",
    ] {
        let marked = format!("let it = 1234;\n¦{definition}¦let other = `x`; // */\n");
        check(Code, [definition.len() + 2, definition.len() + 12], &marked);
    }
    // The comment gives way, and not the line of the type.
    check(Code, [36, 40], "/* What it does. */\n¦static int\nf(void)\n{\n  a();\n}\n");
}

#[test]
fn a_chunk_of_code_names_its_definitions() {
    let text = "class A(B):\n    x = [1, 2, 3, 4, 5, 6]\n\n    # Why.\n    def f(self):\n        if a:\n            first(1, 2, 3, 4)\n            second(5, 6, 7, 8)\nprint(\n    'that is all for now')\n";
    let expected = [
        "class A(B): ← class A(B)",
        "# Why. ← class A(B) > def f(self)",
        "first(1, 2, 3, 4) ← class A(B) > def f(self)",
        "second(5, 6, 7, 8) ← class A(B) > def f(self)",
        "print( ← ",
    ];
    assert_eq!(labels(Code, 44, text), expected);

    let title = |head: &str| {
        let text = format!("{head}\n    a();\n}}\n");
        bytes().chunks(&text, &ChunkOptions::new(99).structure(Code)).unwrap().remove(0).headings.concat()
    };
    for head in [
        "impl<T> A<T>",
        "pub(crate) fn f()",
        "func (a *A) F()",
        "int *f(void)",
        "async #f ()",
        "[f] (a)",
        "f()",
        "let f = (a) =>",
    ] {
        assert_eq!(title(&format!("{head} {{ // Why.")), head);
    }
    assert_eq!(title("static int\nf(void)\n{"), "f(void)");
    for head in ["while (a) {", "Some(a) => {", "a.b(c, function () {", "struct a b = {", "go func() {"] {
        assert_eq!(title(head), "", "{head}");
    }
}

#[test]
fn a_part_of_a_table_can_carry_the_header() {
    let (header, long) = ("|a|b|\n|-|-|\n", "|5|a row that is long|\n");
    let text =
        format!("{header}|1|one|\n|2|two|\n|3|three|\n|4|four|\n{long}|6|six|\n\nThe words after it.\n");
    let options = ChunkOptions::new(30).structure(Markdown).table_headers(true);
    let chunks = bytes().chunks(&text, &options).unwrap();
    let expected = [
        format!("{header}|1|one|\n|2|two|\n"),
        format!("{header}|3|three|\n"),
        format!("{header}|4|four|\n"),
        // It fits only without.
        long.to_owned(),
        format!("{header}|6|six|\n\n"),
        "The words after it.\n".to_owned(),
    ];
    assert_eq!(Vec::from_iter(chunks.iter().map(|chunk| chunk.text(&text))), expected);
}

#[test]
fn an_overlap_starts_at_a_block() {
    let text = "def f():\n    first(1, 2)\n    second(3)\n    third(4, 5)\n";
    let chunks = bytes().chunks(text, &ChunkOptions::new(40).overlap(20).structure(Code)).unwrap();
    assert_eq!(&text[chunks[1].range.clone()], "    second(3)\n    third(4, 5)\n");
}

#[test]
fn the_kind_goes_by_the_name() {
    let kinds = ["a/README.MD", "x.py.gz", "src/Makefile", "md.d/notes", "a.txt"].map(Structure::of_file);
    assert_eq!(kinds, [Markdown, Code, Code, Prose, Prose]);
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(4000))]

    #[test]
    fn chunks_fit_cover_the_text_and_keep_graphemes_whole(
        text in "(🇫|🇫🇷|👩‍👩|\u{301}|\u{600}|\u{FEFF}|é|a|Dr\\. |End\\. |[ \t\n\r]|\r\n|\n\n|\n  |# |- |> |1\\. |```|\\||---|===|\"\"\"|/\\*|\\*/|[@`'{}:\\\\\\[\\]]|<p>|\\$\\$|\\+\\+\\+|。|「|<<a|r#|[\"()/]|fn a|\na\\|a\n-\\|-\n){0,60}",
        (max, overlap) in (4..40usize).prop_flat_map(|max| (Just(max), prop_oneof![Just(0), 0..max])),
        structure in prop::sample::select(vec![None, Some(Markdown), Some(Code), Some(Prose)]),
        table_headers: bool,
    ) {
        let options = structure.into_iter().fold(ChunkOptions::new(max).overlap(overlap), ChunkOptions::structure);
        let (mut start, mut covered) = (None, 0);
        for chunk in bytes().chunks(&text, &options.table_headers(table_headers))? {
            let range = chunk.range;
            prop_assert!(chunk.count == chunk.header.len() + range.len() && chunk.count <= max);
            prop_assert!(Some(range.start) > start && range.end > covered);
            prop_assert!((covered.saturating_sub(overlap)..=covered).contains(&range.start));
            for (at, grapheme) in text.grapheme_indices(true).filter(|(_, grapheme)| grapheme.len() <= max) {
                let inside = at + 1..at + grapheme.len();
                prop_assert!(!inside.contains(&range.start) && !inside.contains(&range.end), "{:?}", range);
            }
            (start, covered) = (Some(range.start), range.end);
        }
        prop_assert_eq!(covered, text.len());
    }
}

/// Each mark opens a block on the same line, and reading that line for each of them would take minutes.
#[test]
fn a_line_of_nested_marks_is_cut_like_any_other() {
    for mark in ["> ", "- ", "[^a]: "] {
        let text = mark.repeat(400_000) + "end";
        let chunks = bytes().chunks(&text, &ChunkOptions::new(6000).structure(Markdown)).unwrap();
        assert_eq!(String::from_iter(chunks.iter().map(|it| &text[it.range.clone()])), text);
        assert!(chunks.iter().all(|it| it.range.len() <= 6000));
    }
}
