//! English's regular endings, taken off and put on.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    S,
    Ed,
    Ing,
}

impl Ending {
    pub fn letters(self) -> &'static str {
        match self {
            Self::S => "s",
            Self::Ed => "ed",
            Self::Ing => "ing",
        }
    }

    /// `try` gives `tries`, `tried` and `trying`; `stop` gives `stops`, `stopped` and `stopping`.
    pub fn add_to(self, base: &str) -> String {
        let vowel = |c: char| "aeiou".contains(c);
        let before_y = base.strip_suffix('y').filter(|stem| !stem.ends_with(vowel));
        let stem = match (self, before_y) {
            (Self::S, Some(stem)) => format!("{stem}ie"),
            (Self::Ed, Some(stem)) => format!("{stem}i"),
            (Self::S, _) if ["s", "x", "z", "ch", "sh"].iter().any(|end| base.ends_with(end)) => {
                format!("{base}e")
            }
            (Self::S, _) => base.to_owned(),
            (Self::Ing, _) if base.ends_with("ee") => base.to_owned(),
            _ if base.ends_with('e') => base[..base.len() - 1].to_owned(),
            _ => {
                let mut tail = base.trim_start_matches(|c| !vowel(c)).chars().skip(1);
                let doubled =
                    tail.next().filter(|&c| !vowel(c) && !"wxy".contains(c) && tail.next().is_none());
                base.chars().chain(doubled).collect()
            }
        };
        stem + self.letters()
    }
}

/// Each base form and ending that would give `word`.
pub fn analyses(word: &str) -> impl Iterator<Item = (String, Ending)> {
    [Ending::S, Ending::Ed, Ending::Ing].into_iter().flat_map(move |ending| {
        let stem = word.strip_suffix(ending.letters()).unwrap_or_default();
        let shorter = &stem[..stem.char_indices().next_back().map_or(0, |(at, _)| at)];
        let with_y = format!("{}y", stem.trim_end_matches('e').trim_end_matches('i'));
        let bases = [stem.to_owned(), format!("{stem}e"), shorter.to_owned(), with_y];
        bases
            .into_iter()
            .filter(move |base| base.len() > 2 && ending.add_to(base) == word)
            .map(move |base| (base, ending))
    })
}
