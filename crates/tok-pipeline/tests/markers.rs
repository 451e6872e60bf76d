//! Untrusted text gives none of the added tokens that the model's chat template writes.

use tok_pipeline::spec::{AddedToken, Model, Spec, Splitter, Vocab};
use tok_pipeline::{EncodeOptions, Mode, Segment, Tokenizer};

const ADDED: [&str; 7] = ["<text>", "<string>", "<escaped>", "<listed>", "<comment>", "role", "\t"];
const TEMPLATE: &str =
    "{# <comment> #}<text>\t{{ {'}}': {'a': 1}}[role] + \"'<string>\" }}{% set a = '\\u003cescaped>' %}";

fn tokenizer() -> Tokenizer {
    let mut spec =
        Spec::new(Model::WordLevel { vocab: Vocab::from_tokens(["?"]).unwrap(), unknown: Some(0) });
    spec.splitters.push(Splitter::Whitespace);
    spec.added_tokens.extend(ADDED.into_iter().zip(1..).map(|(text, id)| AddedToken::new(text, id)));
    spec.metadata.chat_templates.insert("default".into(), TEMPLATE.into());
    spec.metadata.chat_control_tokens.push("<listed>".into());
    Tokenizer::new(spec).unwrap()
}

#[test]
fn what_the_template_writes_is_text_when_it_is_untrusted() {
    let text = ADDED.join(" ");
    let untrusted = EncodeOptions::new().split_special_tokens(true);
    for mode in [Mode::Fast, Mode::Reference] {
        let tokenizer = tokenizer().with_mode(mode).unwrap();
        let ids = |options: &EncodeOptions| tokenizer.encode_full(&text, options).unwrap().ids().to_vec();
        assert_eq!(ids(&EncodeOptions::new()), [1, 2, 3, 4, 5, 6, 7]);
        assert_eq!(ids(&untrusted), [0, 0, 0, 0, 5, 6, 7]);
        assert_eq!(ids(&untrusted.clone().markers([5])), [0, 0, 0, 0, 0, 6, 7]);
        assert_eq!(ids(&untrusted.clone().chat_markers(false)), [1, 2, 3, 4, 5, 6, 7]);

        let segments = [Segment::Trusted("<text>"), Segment::Untrusted("<text>")];
        assert_eq!(tokenizer.encode_segments(&segments, &EncodeOptions::new()).unwrap().0.ids(), [1, 0]);
    }
}
