//! What the rules for grapheme boundaries need to know of a character.

/// Unicode's `Grapheme_Cluster_Break`, divided further by `Extended_Pictographic` and `Indic_Conjunct_Break`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum GraphemeClass {
    Other,
    Return,
    LineFeed,
    Control,
    /// A combining mark, or the like.
    Extend,
    /// A virama, which extends too, and joins the consonants on its two sides.
    Linker,
    /// U+200C, which extends too, and keeps those consonants apart.
    NonJoiner,
    /// U+200D, which extends too, and joins two pictographs.
    Joiner,
    SpacingMark,
    Prepend,
    Consonant,
    Pictograph,
    /// Half of a flag.
    Regional,
    /// The first of the three kinds of Hangul jamo.
    Leading,
    Vowel,
    Trailing,
    /// A Hangul syllable, with or without a trailing consonant.
    Syllable,
}
