//! The general category of a character, as far as the word tokenizers need it.

use std::sync::LazyLock;

use crate::class::ranges;

/// What the rules need to know about a character. Each category is one bit, so a set is their union.
pub(super) type Category = u8;
pub(super) const UPPER: Category = 1;
pub(super) const LOWER: Category = 2;
/// A letter with no case, such as an ideograph.
pub(super) const CASELESS: Category = 4;
pub(super) const MARK: Category = 8;
pub(super) const NUMBER: Category = 16;
pub(super) const SPACE: Category = 32;
pub(super) const OTHER: Category = 64;
pub(super) const LETTER: Category = UPPER | LOWER | CASELESS;

/// Looks up the category of any character.
pub(super) struct Categories {
    basic_plane: Box<[Category; 0x10000]>,
    other_planes: Vec<(u32, u32, Category)>,
}

pub(super) static CATEGORIES: LazyLock<Categories> = LazyLock::new(|| {
    let mut categories = Categories { basic_plane: Box::new([OTHER; 0x10000]), other_planes: Vec::new() };
    let sets = [
        (r"[\p{Lu}\p{Lt}]", UPPER),
        (r"\p{Ll}", LOWER),
        (r"[\p{Lm}\p{Lo}]", CASELESS),
        (r"\p{M}", MARK),
        (r"\p{N}", NUMBER),
        (r"\s", SPACE),
    ];
    for (set, category) in sets {
        for (first, last) in ranges(set) {
            match categories.basic_plane.get_mut(first as usize..=last as usize) {
                Some(run) => run.fill(category),
                None => categories.other_planes.push((first.into(), last.into(), category)),
            }
        }
    }
    categories.other_planes.sort_unstable();
    categories
});

impl Categories {
    #[inline(always)]
    pub(super) fn of(&self, code: u32) -> Category {
        if let Some(&category) = self.basic_plane.get(code as usize) {
            return category;
        }
        let at = self.other_planes.partition_point(|range| range.1 < code);
        self.other_planes.get(at).filter(|range| range.0 <= code).map_or(OTHER, |range| range.2)
    }
}

/// The category of `c`. ASCII text never builds the tables.
#[inline]
pub(super) fn category(c: char) -> Category {
    match c {
        'a'..='z' => LOWER,
        'A'..='Z' => UPPER,
        '0'..='9' => NUMBER,
        ' ' | '\t'..='\r' => SPACE,
        '\0'..='\x7f' => OTHER,
        _ => CATEGORIES.of(c.into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn categories_are_those_of_unicode_16() {
        assert_eq!(category('\u{1C89}'), UPPER, "added in Unicode 16");
        assert_eq!(category('\u{A7CE}'), OTHER, "added in Unicode 17");
        assert_eq!(category('ʕ'), LOWER, "changed in Unicode 17");
    }
}
