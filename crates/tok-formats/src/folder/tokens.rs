//! The special and added tokens that a folder's configs name, and the ids that they get.

use std::collections::BTreeMap;

use ahash::AHashMap;
use serde::Deserialize;
use tok_pipeline::spec::{AddedToken, Model, Spec, Vocab};

use super::choice::{Basis, Choice};
use super::classes::{Quirk, Stages};
use super::config::{Config, Object};
use super::names;
use super::setting::Settings;
use crate::error::{Error, Fault, InFile};
use crate::format::Format;
use crate::json::{self, AddedTokenJson};
use crate::place::Place;

/// The roles that every class has, in the order in which their tokens get new ids.
pub(super) const ROLES: [&str; 7] =
    ["bos_token", "eos_token", "unk_token", "sep_token", "pad_token", "cls_token", "mask_token"];

#[derive(Deserialize)]
#[serde(untagged, expecting = "a token is a string, or an object with its `content`")]
enum Token {
    Text(String),
    Full(AddedTokenJson),
}

impl Token {
    fn special(self) -> AddedToken {
        match self {
            Self::Text(text) => AddedToken::special(&text, 0),
            Self::Full(token) => token.special().with_id(0),
        }
    }
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "it is a list of tokens, or an object of them")]
enum Extra {
    List(Vec<Token>),
    Named(Object<Token>),
}

struct Role {
    name: String,
    /// `None` where a config takes the class's default away.
    token: Option<AddedToken>,
    source: String,
}

#[derive(Default)]
pub(super) struct Tokens {
    roles: Vec<Role>,
    /// Special tokens with no role. Where a config lists them, it overrules `fallback_extra`.
    extra: Option<Vec<AddedToken>>,
    pub(super) fallback_extra: Option<Vec<AddedToken>>,
    /// By the ids that the folder states, which decide only their order.
    pub(super) numbered: BTreeMap<u32, AddedToken>,
    numbered_source: &'static str,
}

fn specials(tokens: Vec<Token>) -> Vec<AddedToken> {
    tokens.into_iter().map(Token::special).collect()
}

impl Tokens {
    /// A config with `added_tokens_decoder` is complete. Beside an older one, the two older files count, and win.
    pub(super) fn read(folder: Place<'_>, config: &Config) -> Result<Self, Error> {
        let mut tokens = Self::default();
        tokens.read_from(config)?;
        if tokens.extra.as_ref().is_none_or(Vec::is_empty) && tokens.fallback_extra.is_some() {
            tokens.extra = tokens.fallback_extra.take();
        }
        if let Some(listed) = config.get::<BTreeMap<u32, AddedTokenJson>>("added_tokens_decoder")? {
            tokens.numbered = listed.into_iter().map(|(id, token)| (id, token.with_id(id))).collect();
            tokens.numbered_source = config.name;
            tokens.check_limit().in_file(&config.path)?;
            return Ok(tokens);
        }
        tokens.read_from(&Config::read(folder, names::SPECIAL_TOKENS)?)?;
        let added = Config::read(folder, names::ADDED_TOKENS)?;
        for (text, id) in added.entries()? {
            let usual =
                tokens.roles.iter().filter(|role| ROLES.contains(&&*role.name)).flat_map(|role| &role.token);
            let special = usual.chain(tokens.extra.iter().flatten()).any(|token| token.content == text);
            let mut token = AddedToken::new(text, id);
            (token.special, token.normalized) = (special, !special);
            tokens.numbered.insert(id, token);
        }
        tokens.numbered_source = added.name;
        tokens.check_limit().in_file(&added.path)?;
        Ok(tokens)
    }

    /// Takes the added tokens of a tokenizer.json whose vocabulary isn't read, unless a config lists them. A fine-tuned
    /// model may have renamed or added some there.
    pub(super) fn number_as_in(&mut self, folder: Place<'_>) -> Result<(), Error> {
        #[derive(Deserialize)]
        struct File {
            #[serde(default)]
            added_tokens: Vec<AddedTokenJson>,
        }
        if self.numbered_source == names::CONFIG {
            return Ok(());
        }
        let path = &folder.join(names::TOKENIZER);
        let Some(text) = folder.optional(path)? else { return Ok(()) };
        let File { added_tokens } = json::parse(&text).in_file(path)?;
        self.numbered.extend(added_tokens.iter().map(|token| (token.id, token.with_id(token.id))));
        self.numbered_source = names::TOKENIZER;
        self.check_limit().in_file(path)
    }

    fn check_limit(&self) -> Result<(), Fault> {
        match self.numbered.last_key_value() {
            Some((&id, _)) if id > Vocab::MAX_ID => {
                Err(format!("the id {id} is above the limit of {}", Vocab::MAX_ID))
            }
            _ => Ok(()),
        }
    }

    fn read_from(&mut self, file: &Config) -> Result<(), Error> {
        for key in file.keys().filter(|key| key.ends_with("_token")) {
            match file.get::<Token>(key) {
                Ok(token) => self.name(key, token.map(Token::special), file.name),
                Err(error) if ROLES.contains(&key) => return Err(error),
                // A switch, such as `add_bos_token`.
                Err(_) => {}
            }
        }
        match file.get("extra_special_tokens")? {
            Some(Extra::List(list)) => self.extra.get_or_insert_default().extend(specials(list)),
            Some(Extra::Named(Object(named))) => {
                named
                    .into_iter()
                    .for_each(|(role, token)| self.name(&role, Some(token.special()), file.name));
            }
            None => {}
        }
        // transformers drops this key where the same file names a role of the model's own in another way.
        let is_own_role = |key: &&str| key.ends_with("_token") && !ROLES.contains(key);
        let names_own_role = file
            .keys()
            .filter(is_own_role)
            .any(|key| matches!(file.get::<String>(key), Ok(Some(_))))
            || matches!(file.get("extra_special_tokens")?, Some(Extra::Named(named)) if !named.0.is_empty());
        if let Some(Object::<Token>(named)) = file.get("model_specific_special_tokens")?
            && !names_own_role
        {
            named.into_iter().for_each(|(role, token)| self.name(&role, Some(token.special()), file.name));
        }
        self.fallback_extra =
            file.get("additional_special_tokens")?.map(specials).or(self.fallback_extra.take());
        Ok(())
    }

    fn name(&mut self, name: &str, token: Option<AddedToken>, source: &str) {
        let role = Role { name: name.into(), token, source: source.into() };
        match self.roles.iter_mut().find(|role| role.name == name) {
            Some(earlier) => *earlier = role,
            None => self.roles.push(role),
        }
    }

    /// Gives a role its token, unless a config has spoken of it.
    pub(super) fn suggest(&mut self, role: &str, text: &str, source: &str) {
        if self.roles.iter().all(|known| known.name != role) {
            self.name(role, Some(AddedToken::special(text, 0)), source);
        }
    }

    pub(super) fn text_of(&self, role: &str) -> Option<&str> {
        Some(&self.roles.iter().find(|known| known.name == role)?.token.as_ref()?.content)
    }

    /// The tokens to which a config gives a role.
    pub(super) fn stated(&self) -> Vec<String> {
        self.roles.iter().flat_map(|role| &role.token).map(|token| token.content.clone()).collect()
    }

    /// A class that is only a guess brings no token that the vocabulary lacks.
    pub(super) fn suggest_defaults(&mut self, choice: &Choice, spec: &Spec) {
        let is_guess = choice.basis == Basis::Guessed;
        for (role, text) in choice.class.roles.split(' ').filter_map(|entry| entry.split_once('=')) {
            if !is_guess || spec.token_id(text).is_some() {
                self.suggest(&format!("{role}_token"), text, &choice.as_default());
            }
        }
        if self.fallback_extra.is_none() {
            self.fallback_extra =
                Some(choice.class.extra.split_whitespace().map(|it| AddedToken::special(it, 0)).collect());
        }
        // RoBERTa was trained so, though its class has forgotten.
        if choice.class.quirk == Quirk::MaskTakesSpace || is_guess && choice.class.stages == Stages::Roberta {
            let mask = self
                .roles
                .iter_mut()
                .filter(|role| role.name == "mask_token")
                .flat_map(|role| &mut role.token);
            mask.filter(|token| **token == AddedToken::special(&token.content, 0))
                .for_each(|token| token.lstrip = true);
        }
    }

    /// Adds the tokens to `spec`, and records their roles.
    pub(super) fn apply(mut self, spec: &mut Spec, format: Format, choice: &Choice, settings: &mut Settings) {
        self.roles
            .sort_by_key(|role| ROLES.iter().position(|usual| *usual == role.name).unwrap_or(ROLES.len()));
        let extra = self.extra.take().or(self.fallback_extra.take()).unwrap_or_default();
        if format != Format::Native {
            spec.metadata
                .roles
                .retain(|_, _| matches!(format, Format::Ranks | Format::Tekken | Format::SentencePiece));
            if !self.numbered.is_empty() {
                settings.note("added tokens", self.numbered.len(), self.numbered_source);
            }
            self.add_to(spec, &extra, format, choice);
        }
        for Role { name, token, source } in self.roles {
            spec.metadata.roles.remove(&name);
            if let Some(token) = token.filter(|token| !token.content.is_empty()) {
                settings.note(&name, &token.content, &source);
                spec.metadata.roles.insert(name, token.content);
            }
        }
        spec.metadata.extra_special_tokens.extend(extra.into_iter().map(|token| token.content));
    }

    fn add_to(&self, spec: &mut Spec, extra: &[AddedToken], format: Format, choice: &Choice) {
        let mut named: Vec<_> =
            self.roles.iter().filter_map(|role| Some((&role.name, role.token.as_ref()?))).collect();
        let is_named =
            |text: &str| self.roles.iter().flat_map(|role| &role.token).any(|token| token.content == text);
        let mut numbered = self.numbered.clone();
        match format {
            // tokenizer.json knows its tokens better than added_tokens.json, which has no options.
            Format::Json if self.numbered_source == names::ADDED_TOKENS => {
                spec.added_tokens.iter().for_each(|token| drop(numbered.remove(&token.id)));
            }
            Format::Json => {}
            // The reader could only guess, and here are the facts.
            _ => spec.added_tokens.retain(|token| {
                let is_named_so = named.iter().any(|&(_, it)| *it == AddedToken::special(&token.content, 0));
                !numbered.contains_key(&token.id) && (format != Format::VocabTxt || is_named_so)
            }),
        }

        let mut added = Added::new(spec);
        for mut token in numbered.into_values() {
            // Ranks leave holes for their special tokens, so there the stated id holds.
            let keeps_id =
                matches!(spec.model, Model::Ranks(_)) && spec.model.vocab().token(token.id).is_none();
            token.special |= is_named(&token.content) && added.get(spec, &token.content) != Some(&token);
            added.put(spec, token, keeps_id);
        }
        // New ids go by the order of the roles. For the rest, the order shows only in the fingerprint.
        named.sort_by_key(|&(role, token)| spec.token_id(&token.content).map(|_| role));
        for token in named.iter().map(|&(_, token)| token).chain(extra) {
            if added.get(spec, &token.content).is_none() {
                added.put(spec, token.clone(), false);
            }
        }
        // Every class but the generic one adds tokenizer.json's tokens afresh.
        for token in spec.added_tokens.iter_mut().filter(|_| choice.class.stages != Stages::Generic) {
            token.special |= is_named(&token.content);
            if choice.class.quirk == Quirk::PlainSpecialTokens
                && (is_named(&token.content) || extra.iter().any(|it| it.content == token.content))
            {
                *token = AddedToken::special(&token.content, token.id);
            }
        }
    }
}

/// An index of a spec's added tokens.
struct Added {
    places: AHashMap<String, usize>,
    next_id: u32,
}

impl Added {
    fn new(spec: &Spec) -> Self {
        let ends = spec.added_tokens.iter().map(|token| token.id.saturating_add(1));
        Self {
            places: spec
                .added_tokens
                .iter()
                .enumerate()
                .map(|(at, token)| (token.content.clone(), at))
                .collect(),
            next_id: ends.fold(spec.model.vocab().iter().count() as u32, u32::max),
        }
    }

    fn get<'a>(&self, spec: &'a Spec, text: &str) -> Option<&'a AddedToken> {
        self.places.get(text).map(|&at| &spec.added_tokens[at])
    }

    /// A token keeps the id that it has, as an added token or in the vocabulary. A new one gets the next.
    fn put(&mut self, spec: &mut Spec, mut token: AddedToken, keeps_id: bool) {
        if let Some(&at) = self.places.get(&token.content) {
            let earlier = &mut spec.added_tokens[at];
            (token.id, token.special) = (earlier.id, token.special || earlier.special);
            *earlier = token;
        } else if !token.content.is_empty() {
            if !keeps_id {
                token.id = spec.model.vocab().id(&token.content).unwrap_or(self.next_id);
            }
            self.next_id = self.next_id.max(token.id.saturating_add(1));
            self.places.insert(token.content.clone(), spec.added_tokens.len());
            spec.added_tokens.push(token);
        }
    }
}
