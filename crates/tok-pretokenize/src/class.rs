//! Character classes. They come from the regex engine's own tables, so that our own code and regexes agree.

use std::sync::LazyLock;

use regex_syntax::hir::{self, HirKind};

/// What the known patterns need to know about a character. Each class is one bit, so a set is their union.
pub(crate) type Class = u8;
pub(crate) const UPPER: Class = 1;
pub(crate) const LOWER: Class = 2;
/// A letter with no case, such as an ideograph.
pub(crate) const CASELESS: Class = 4;
pub(crate) const MARK: Class = 8;
pub(crate) const NUMBER: Class = 16;
pub(crate) const SPACE: Class = 32;
pub(crate) const OTHER: Class = 64;
pub(crate) const LETTER: Class = UPPER | LOWER | CASELESS;

/// Looks up the class of any character.
pub(crate) struct Classes {
    basic_plane: Box<[Class; 0x10000]>,
    other_planes: Vec<(u32, u32, Class)>,
}

pub(crate) static CLASSES: LazyLock<Classes> = LazyLock::new(|| {
    let mut classes = Classes { basic_plane: Box::new([OTHER; 0x10000]), other_planes: Vec::new() };
    let sets = [
        (r"[\p{Lu}\p{Lt}]", UPPER),
        (r"\p{Ll}", LOWER),
        (r"[\p{Lm}\p{Lo}]", CASELESS),
        (r"\p{M}", MARK),
        (r"\p{N}", NUMBER),
        (r"\s", SPACE),
    ];
    for (set, class) in sets {
        for (first, last) in ranges(set) {
            match classes.basic_plane.get_mut(first as usize..=last as usize) {
                Some(run) => run.fill(class),
                None => classes.other_planes.push((first.into(), last.into(), class)),
            }
        }
    }
    classes.other_planes.sort_unstable();
    classes
});

impl Classes {
    #[inline(always)]
    pub(crate) fn of(&self, code: u32) -> Class {
        if let Some(&class) = self.basic_plane.get(code as usize) {
            return class;
        }
        let at = self.other_planes.partition_point(|range| range.1 < code);
        self.other_planes.get(at).filter(|range| range.0 <= code).map_or(OTHER, |range| range.2)
    }
}

/// The class of `c`. ASCII text never builds the tables.
#[inline]
pub(crate) fn class(c: char) -> Class {
    match c {
        'a'..='z' => LOWER,
        'A'..='Z' => UPPER,
        '0'..='9' => NUMBER,
        ' ' | '\t'..='\r' => SPACE,
        '\0'..='\x7f' => OTHER,
        _ => CLASSES.of(c.into()),
    }
}

/// The sorted inclusive ranges of a regex class written in this crate.
pub(crate) fn ranges(set: &str) -> Vec<(char, char)> {
    match regex_syntax::parse(set).map(hir::Hir::into_kind) {
        Ok(HirKind::Class(hir::Class::Unicode(class))) => {
            class.iter().map(|r| (r.start(), r.end())).collect()
        }
        _ => unreachable!("`{set}` is a Unicode class"),
    }
}

pub(crate) fn contains(ranges: &[(char, char)], c: char) -> bool {
    ranges.get(ranges.partition_point(|range| range.1 < c)).is_some_and(|range| range.0 <= c)
}

/// Whether `c` matches the regex `\w`: a letter, digit, mark or connector such as `_`.
pub(crate) fn is_word_char(c: char) -> bool {
    regex_syntax::is_word_character(c)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn classes_are_those_of_unicode_16() {
        assert_eq!(class('\u{1C89}'), UPPER, "added in Unicode 16");
        assert_eq!(class('\u{A7CE}'), OTHER, "added in Unicode 17");
    }
}
