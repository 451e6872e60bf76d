//! Where chunks are cut. Each byte is a token here, so the expected cuts can be counted out.

use proptest::prelude::*;
use tok_pipeline::spec::{Model, Spec, Vocab};
use tok_pipeline::{ChunkOptions, Structure, Tokenizer};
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
        text in "(🇫|🇫🇷|👩‍👩|\u{301}|\u{600}|\u{FEFF}|é|a|Dr\\. |End\\. |[ \t\n\r]|\r\n|\n\n|\n  |# |- |> |1\\. |```|\\||---|===|\"\"\"|/\\*|\\*/|[@`'{}:\\\\\\[\\]]|<p>){0,60}",
        (max, overlap) in (4..40usize).prop_flat_map(|max| (Just(max), prop_oneof![Just(0), 0..max])),
        structure in prop::sample::select(vec![None, Some(Markdown), Some(Code), Some(Prose)]),
    ) {
        let options = structure.into_iter().fold(ChunkOptions::new(max).overlap(overlap), ChunkOptions::structure);
        let (mut start, mut covered) = (None, 0);
        for chunk in bytes().chunks(&text, &options)? {
            let range = chunk.range;
            prop_assert!(chunk.count == range.len() && chunk.count <= max);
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
