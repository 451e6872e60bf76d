//! Holds fast and portable mode to reference mode, and shrinks a case on which they differ.

use std::fmt::Debug;

use arbitrary::Unstructured;
use tok::spec::{Model, Spec, Template};
use tok::{DecodeOptions, EncodeOptions, Mode, Tokenizer};

use crate::generate;

#[derive(Clone)]
struct Case {
    spec: Spec,
    /// Encoded in turn, so that the later ones meet warm caches.
    texts: Vec<Vec<char>>,
    /// Decoded after each text's own.
    ids: Vec<u32>,
    untrusted: bool,
    skip_special: bool,
}

/// Panics with a small reproduction if the modes differ on the case that `input` stands for.
pub fn differential(input: &mut Unstructured<'_>) -> arbitrary::Result<()> {
    let spec = generate::spec(input)?;
    let (untrusted, skip_special, size) =
        (input.ratio(1, 4)?, input.arbitrary()?, spec.model.vocab().len() as u32);
    let ids = (0..40).map(|_| input.int_in_range(0..=size + 2)).collect::<Result<_, _>>()?;
    let texts = (0..8).map(|_| Ok(generate::text(input)?.chars().collect())).collect::<Result<_, _>>()?;
    let mut case = Case { spec, texts, ids, untrusted, skip_special };
    if case.check().is_ok() {
        return Ok(());
    }

    while case.shrink() {}
    let Case { spec, untrusted, skip_special, .. } = &case;
    let texts: Vec<String> = case.texts.iter().map(String::from_iter).collect();
    let is_byte = |id: u32, token: &[u8]| {
        token.starts_with(b"<0x") || id < 256 && spec.model.vocab().id("<unk>").is_none()
    };
    let tokens = spec.model.vocab().iter().filter(|&(id, token)| !is_byte(id, token));
    let tokens: Vec<_> = tokens.map(|(id, token)| (id, String::from_utf8_lossy(token))).collect();
    let spec = format!("{spec:?}").replace("0, 0, 0, 0, ", "").replace("Byte, ", "");
    panic!(
        "{}\ntexts: {texts:?}, untrusted: {untrusted}, skip_special: {skip_special}\n{spec}\ntokens: {tokens:?}",
        case.check().unwrap_err()
    );
}

fn same<T: PartialEq + Debug>(what: &str, found: T, expected: T) -> Result<(), String> {
    if found == expected {
        Ok(())
    } else {
        Err(format!("{what}: {found:?}, and in reference mode {expected:?}"))
    }
}

impl Case {
    fn check(&self) -> Result<(), String> {
        let Ok(fast) = Tokenizer::new(self.spec.clone()) else { return Ok(()) };
        let [portable, reference] =
            [Mode::Portable, Mode::Reference].map(|mode| fast.with_mode(mode).unwrap());
        let shortcuts = [("fast", fast), ("portable", portable.with_cache_bytes(1 << 12))];
        let options = EncodeOptions::new().split_special_tokens(self.untrusted);
        let decode = |tokenizer: &Tokenizer, ids: &[u32]| {
            let (mut text, options) =
                (String::new(), DecodeOptions::new().skip_special_tokens(self.skip_special));
            tokenizer.decode_into(ids, &options, &mut text).ok().map(|()| text)
        };

        for text in self.texts.iter().map(String::from_iter) {
            // The backtracking engine gives up on some generated patterns, and then there is nothing to compare with.
            let split = reference.encode_full(&text, &options);
            if split.is_err_and(|error| error.to_string().contains("cannot be matched on the text")) {
                continue;
            }
            let full = |tokenizer: &Tokenizer| {
                let found = tokenizer.encode_full(&text, &options).ok()?;
                Some((found.ids().to_vec(), found.offsets().to_vec(), found.word_indices().to_vec()))
            };
            let expected = full(&reference);
            let expected_ids = expected.as_ref().map(|(ids, ..)| ids.clone());
            let known = self.ids.iter().filter(|&&id| reference.id_to_token(id).is_some());
            let to_decode: Vec<u32> = expected_ids.iter().flatten().chain(known).copied().collect();
            let expected_text = decode(&reference, &to_decode);

            let compare = |tokenizer: &Tokenizer| {
                let mut ids = Vec::new();
                let encoded = tokenizer.encode_into(&text, &options, &mut ids);
                same("ids", encoded.is_ok().then_some(&ids), expected_ids.as_ref())?;
                same("ids, offsets and words", &full(tokenizer), &expected)?;
                // This builds the table, which a few ids wouldn't.
                tokenizer.token_bytes(0);
                same(&format!("decoding {to_decode:?}"), &decode(tokenizer, &to_decode), &expected_text)?;
                if encoded.is_err() || text.is_empty() {
                    return Ok(());
                }

                // These cut the text where the pipeline allows it.
                same("count", tokenizer.count(&text, &options).ok(), Some(ids.len()))?;
                let (mut appender, words) =
                    (tokenizer.appender(&options), Vec::from_iter(text.split_inclusive([' ', '-', 'e', 'b'])));
                let appended =
                    words.chunks(words.len() / 12 + 1).all(|part| appender.push(&part.concat()).is_ok());
                let template = usize::from(self.spec.template.single.len() > 1);
                same(
                    "appending",
                    appended.then(|| appender.ids()),
                    appended.then(|| &ids[template..ids.len() - template]),
                )
            };
            for (mode, tokenizer) in &shortcuts {
                compare(tokenizer)
                    .map_err(|fault| format!("{mode} mode ({}): {fault}", tokenizer.fast_path()))?;
            }
        }
        Ok(())
    }

    /// Drops whatever the failure doesn't need, and returns whether there was any.
    fn shrink(&mut self) -> bool {
        let mut smaller = self.thin(|case| Some(&mut case.texts)) | self.thin(|case| Some(&mut case.ids));
        for at in 0..self.texts.len() {
            smaller |= self.thin(|case| Some(&mut case.texts[at]));
        }
        self.attempt(|case| case.spec.template = Template::default());
        self.attempt(|case| (case.untrusted, case.skip_special) = (false, false));
        smaller
            | self.thin(|case| Some(&mut case.spec.added_tokens))
            | self.thin(|case| Some(&mut case.spec.normalizers))
            | self.thin(|case| Some(&mut case.spec.splitters))
            | self.thin(|case| case.spec.decoders.as_mut())
            | self.thin(|case| {
                if let Model::Bpe { merges, .. } = &mut case.spec.model { Some(merges) } else { None }
            })
    }

    /// Takes ever shorter runs out of one list.
    fn thin<T>(&mut self, list: impl Fn(&mut Self) -> Option<&mut Vec<T>>) -> bool {
        let len = |case: &mut Self| list(case).map_or(0, |list| list.len());
        let before = len(self);
        for run in std::iter::successors(Some(before), |run| Some(run / 2)).take_while(|&run| run > 0) {
            let mut at = 0;
            while at + run <= len(self) {
                let dropped = self.attempt(|case| drop(list(case).map(|list| list.drain(at..at + run))));
                at += if dropped { 0 } else { run };
            }
        }
        len(self) < before
    }

    /// Keeps a change if the case still fails.
    fn attempt(&mut self, change: impl FnOnce(&mut Self)) -> bool {
        let mut changed = self.clone();
        change(&mut changed);
        let fails = changed.check().is_err();
        if fails {
            *self = changed;
        }
        fails
    }
}
