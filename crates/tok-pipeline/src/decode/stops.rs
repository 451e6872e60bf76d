//! Ends text that comes piece by piece before a stop string.
//!
//! The result is that of searching the whole text, however it falls into pieces: the stop string that starts first wins.
//! So with `information` and `form`, the text `inform` waits for what follows.

use crate::Error;

#[derive(Clone, Debug, Default)]
pub(super) struct Stops {
    strings: Vec<String>,
    /// The end of the text so far, if it begins a stop string.
    held: String,
    /// The special tokens that were left out of `held`, with their places in it. A stop string may include them.
    hidden: Vec<(usize, String)>,
    reached: Option<usize>,
}

/// The place where a stop string starts, and which one, or none if it is too early to tell.
#[derive(Clone, Copy)]
struct Sighting {
    place: usize,
    stop: Option<usize>,
}

impl Stops {
    pub(super) fn new(mut strings: Vec<String>) -> Result<Self, Error> {
        if strings.iter().any(String::is_empty) {
            return Err(Error::Options("a stop string is empty".into()));
        }
        // Of two that start at one place, the shorter is complete first.
        strings.sort_by_key(String::len);
        Ok(Self { strings, ..Self::default() })
    }

    pub(super) fn is_watching(&self) -> bool {
        !self.strings.is_empty() && self.reached.is_none()
    }

    pub(super) fn reached(&self) -> Option<&str> {
        self.reached.map(|index| &*self.strings[index])
    }

    /// Notes a special token that the text leaves out before the next piece.
    pub(super) fn hide(&mut self, token: String) {
        self.hidden.push((self.held.len(), token));
    }

    /// Replaces the next piece by the text that is now certain.
    #[inline]
    pub(super) fn filter(&mut self, piece: &mut String, is_last: bool) {
        if self.reached.is_some() {
            piece.clear();
        } else if !self.strings.is_empty() {
            self.held.extend(piece.drain(..));
            let sightings = [self.first_in(&self.held, is_last), self.first_with_hidden(is_last)];
            let first = sightings.into_iter().flatten().min_by_key(|it| (it.place, it.stop.is_none()));
            let certain = first.map_or(self.held.len(), |it| it.place);
            self.reached = first.and_then(|it| it.stop);
            piece.extend(self.held.drain(..certain));
            self.hidden.retain(|&(place, _)| first.is_some() && place >= certain);
            self.hidden.iter_mut().for_each(|(place, _)| *place -= certain);
            // No stop string holds more tokens than it has bytes.
            let longest = self.strings.last().map_or(0, String::len);
            self.hidden.drain(..self.hidden.len().saturating_sub(longest));
        }
    }

    fn first_in(&self, text: &str, is_last: bool) -> Option<Sighting> {
        text.char_indices().find_map(|(place, _)| {
            let rest = &text[place..];
            let stop = self.strings.iter().position(|stop| rest.starts_with(stop));
            let may_follow = || !is_last && self.strings.iter().any(|stop| stop.starts_with(rest));
            (stop.is_some() || may_follow()).then_some(Sighting { place, stop })
        })
    }

    fn first_with_hidden(&self, is_last: bool) -> Option<Sighting> {
        if self.hidden.is_empty() {
            return None;
        }
        let mut whole = self.held.clone();
        self.hidden.iter().rev().for_each(|(place, token)| whole.insert_str(*place, token));
        let mut first = self.first_in(&whole, is_last)?;
        for (place, token) in &self.hidden {
            first.place -= first.place.saturating_sub(*place).min(token.len());
        }
        Some(first)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The text of some pieces and the stop string that ended it. A piece in angle brackets is a skipped special token.
    fn run(strings: &[&str], pieces: &[&str]) -> (String, Option<String>) {
        let mut stops = Stops::new(strings.iter().map(|&stop| stop.into()).collect()).unwrap();
        let mut text = String::new();
        for (at, &piece) in pieces.iter().chain(&[""]).enumerate() {
            let mut piece = piece.to_owned();
            if piece.starts_with('<') {
                stops.hide(std::mem::take(&mut piece));
            }
            stops.filter(&mut piece, at == pieces.len());
            text += &piece;
        }
        (text, stops.reached().map(String::from))
    }

    #[test]
    fn nothing_is_given_that_a_stop_string_takes_back() {
        let mut stops = Stops::new(vec!["ééb".into(), "bc".into()]).unwrap();
        for (piece, certain) in [("aé", "a"), ("x", "éx"), ("ééé", "é"), ("bc!", ""), ("more", "")] {
            let mut piece = piece.to_owned();
            stops.filter(&mut piece, false);
            assert_eq!(piece, certain);
        }
        assert_eq!(stops.reached(), Some("ééb"));
    }

    #[test]
    fn the_pieces_do_not_matter() {
        let cases = [
            ("an information", "an ", "information"),
            ("an informal", "an in", "form"),
            ("inform", "in", "form"),
        ];
        for (text, kept, stop) in cases {
            for cut in 0..text.len() {
                let result = run(&["information", "form"], &[&text[..cut], &text[cut..]]);
                assert_eq!(result, (kept.into(), Some(stop.into())), "{text} at {cut}");
            }
        }
    }

    #[test]
    fn a_stop_string_may_include_or_span_a_skipped_token() {
        assert_eq!(run(&["<s>"], &["a", "<t>", "b", "<s>", "c"]).0, "ab");
        assert_eq!(run(&["\n<s>user"], &["a\n", "<s>", "us", "er", "b"]).0, "a");
        assert_eq!(run(&["\n<s>user"], &["a\n", "<s>", "us", "!"]), ("a\nus!".into(), None));
        assert_eq!(run(&["bc"], &["ab", "<s>", "cd"]).0, "a");
    }
}
