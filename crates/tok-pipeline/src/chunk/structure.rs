//! The kinds of document that chunks can follow.

use super::outline::{Builder, Outline};
use super::{code, markdown};

/// What kind of document a text is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Structure {
    /// Sections, lists, items, tables, code blocks, formulas, paragraphs and sentences. A heading stays with what follows.
    Markdown,
    /// Blocks by their brackets and indentation, in any language. Comments and decorators stay with what follows.
    Code,
    /// Paragraphs and sentences.
    Prose,
}

const MARKDOWN: &str = "md markdown mdx mdown mkd qmd rmd";
const CODE: &str = "asm bash bat bzl c cc cjs clj cmake cpp cs css cu cuh cxx d dart dockerfile el elm erl ex exs \
    f90 fs go gradle graphql groovy h hh hpp hs htm html hxx ini java jl js json jsx kt kts less lisp lua m makefile \
    mjs mk ml mm nim nix php pl pm proto ps1 py pyi pyx r rb rs s scala scm scss sh sol sql sv svelte swift tcl tf toml \
    ts tsx v vb vhd vim vue xml yaml yml zig zsh";

impl Structure {
    /// What a file's name suggests, apart from an ending for compression. An unknown kind is prose.
    pub fn of_file(name: &str) -> Self {
        let name = name.to_ascii_lowercase();
        let mut endings = name.rsplit(['.', '/', '\\']);
        let ending = endings.find(|it| !matches!(*it, "gz" | "zst" | "bz2" | "xz")).unwrap_or_default();
        let kinds = [(MARKDOWN, Self::Markdown), (CODE, Self::Code)];
        kinds.iter().find(|(list, _)| list.split(' ').any(|it| it == ending)).map_or(Self::Prose, |it| it.1)
    }

    pub(super) fn outline(self, text: &str) -> Outline {
        let mut builder = Builder::new(text);
        match self {
            Self::Markdown => markdown::read(&mut builder),
            Self::Code => code::read(&mut builder),
            Self::Prose => builder.paragraphs(),
        }
        builder.finish()
    }
}
