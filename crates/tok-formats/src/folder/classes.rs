//! What transformers' tokenizer classes know that a folder's files don't say, in one table.

/// Classes that behave alike. Each list has spaces between its items.
pub(super) struct Class {
    /// Without `Tokenizer` and `Fast`.
    pub(super) names: &'static str,
    /// The values of `model_type` that imply it. One with `!` overrules the class that the folder names.
    pub(super) model_types: &'static str,
    /// The default special tokens, as `eos=</s>` for `eos_token`. With no text, the role stays empty.
    pub(super) roles: &'static str,
    /// The default special tokens with no role.
    pub(super) extra: &'static str,
    /// The settings of tokenizer_config.json that change its stages.
    pub(super) takes: &'static str,
    pub(super) stages: Stages,
    pub(super) layout: Layout,
    pub(super) pads_left: bool,
    pub(super) quirk: Quirk,
}

impl Class {
    pub(super) fn takes(&self, setting: &str) -> bool {
        self.takes.split(' ').any(|taken| taken == setting)
    }
}

/// How a class gets its stages where there is no tokenizer.json.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stages {
    /// We know it only with its tokenizer.json.
    FromFile,
    /// Its own Python code works on the text, so that no file decides its ids.
    Code,
    Generic,
    Bert,
    ByteLevel,
    Roberta,
    NeoX,
    Qwen,
    Llama,
    Gemma,
    XlmRoberta,
    Camembert,
    Albert,
    XlNet,
    DebertaV2,
    T5,
    Marian,
}

/// Where its special tokens go.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Layout {
    /// As tokenizer.json says, or without one as `add_bos_token` and `add_eos_token` do.
    Stated,
    /// For one text and for two: roles and the texts `A` and `B`, each with its type id unless that is 0.
    Fixed(&'static str, &'static str),
    /// The token of `src_lang`, before the text or after the end token.
    Language { usual: &'static str, comes_first: bool },
    /// The tokens of `language`, `task` and `predict_timestamps`.
    Whisper,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Quirk {
    None,
    /// A mask token that is given as plain text takes the whitespace before it.
    MaskTakesSpace,
    /// Its special tokens lose their options.
    PlainSpecialTokens,
}

const FROM_FILE: Class = Class {
    names: "",
    model_types: "",
    roles: "",
    extra: "",
    takes: "",
    stages: Stages::FromFile,
    layout: Layout::Stated,
    pads_left: false,
    quirk: Quirk::None,
};

const BERT_ROLES: &str = "unk=[UNK] sep=[SEP] pad=[PAD] cls=[CLS] mask=[MASK]";
const ALBERT_ROLES: &str = "bos=[CLS] eos=[SEP] unk=<unk> sep=[SEP] pad=<pad> cls=[CLS] mask=[MASK]";
const DEBERTA_ROLES: &str = "bos=[CLS] eos=[SEP] unk=[UNK] sep=[SEP] pad=[PAD] cls=[CLS] mask=[MASK]";
const ROBERTA_ROLES: &str = "bos=<s> eos=</s> unk=<unk> sep=</s> pad=<pad> cls=<s> mask=<mask>";
const GEMMA_ROLES: &str = "bos=<bos> eos=<eos> unk=<unk> pad=<pad> mask=<mask>";
const T5_ROLES: &str = "eos=</s> unk=<unk> pad=<pad>";
const BERT_LAYOUT: Layout = Layout::Fixed("cls A sep", "cls A sep B:1 sep:1");
const ROBERTA_LAYOUT: Layout = Layout::Fixed("cls A sep", "cls A sep sep B sep");

/// The model types for which AutoTokenizer, with mistral-common installed, reads tekken.json.
pub(super) const MISTRAL_TYPES: &str =
    "ministral ministral3 mistral mistral3 mistral_large4 mixtral pixtral voxtral voxtral_realtime";

/// The class that reads tekken.json. No config changes its template.
pub(super) static MISTRAL: Class = Class {
    names: "MistralCommonBackend",
    roles: "bos=<s> eos=</s> unk=<unk> pad=<pad>",
    stages: Stages::Generic,
    layout: Layout::Fixed("bos A", "bos A bos:1 B:1"),
    pads_left: true,
    ..FROM_FILE
};

pub(super) static CLASSES: &[Class] = &[
    // The first row is the class that takes the files as they are.
    Class {
        names: "TokenizersBackend PreTrained PythonBackend Bloom Parakeet",
        model_types: "EvollaModel! arctic! aria! beam! bigbird_pegasus! canary! chatlm! cohere_asr! ernie4_5! \
            ernie4_5_moe! flex_olmo! fuyu! glm! glm4! glm4_moe! glm4_moe_lite! glm4v! glm4v_moe! \
            glm_image! glmasr! got_ocr2! gpt_bigcode! gradium_phonon_tts! granite! granite_speech5_ctc \
            granitemoe! granitemoehybrid! granitemoeshared! h2ovl_chat! hyperclovax! hyperclovax_vlm! \
            internlm2! internlm3! iquestcoder! jamba! kimi_k25! kimi_linear! kosmos-2! llava! \
            llava_next! mimo_v2_flash! minicpm3! minicpm_ocr! minicpmv! minicpmv4_6! minicpmv4_7! \
            minimax_m2! ministral! ministral3! mistral! mistral3! mistral_large4! mixtral! modernbert! \
            modernbert-decoder! molmo! molmo2! nemo_speechlm! nemotron! nemotron3_5_asr \
            nemotron_asr_streaming nvfp4! nystromformer! olmo2! olmo3! olmo_hybrid! omniasr! omniasr_ctc \
            opencua! openvla! paddleocr_vl! parakeet_ctc parakeet_rnnt parakeet_tdt pegasus_x! \
            persimmon! phi3! phi3_v! phimoe! pix2struct! pixtral! pocket_tts! smolvlm! stablelm! \
            step3_vl! umt5! vipllava! voxtral! voxtral_realtime! xlm-roberta-xl!",
        stages: Stages::Generic,
        ..FROM_FILE
    },
    Class {
        names: "Bert ConvBert DistilBert Electra Lxmert MobileBert SqueezeBert DPRContextEncoder \
            DPRQuestionEncoder",
        model_types: "align bark bert blip bros chinese_clip convbert distilbert dpr electra ernie flava git \
            grounding-dino layoutlm lxmert megatron-bert mm-grounding-dino mobilebert nezha nomic_bert \
            qdqbert realm retribert squeezebert tvp vilt visual_bert",
        roles: BERT_ROLES,
        takes: "do_lower_case strip_accents tokenize_chinese_chars",
        stages: Stages::Bert,
        layout: BERT_LAYOUT,
        ..FROM_FILE
    },
    Class {
        names: "MPNet",
        model_types: "mpnet",
        roles: "bos=<s> eos=</s> unk=[UNK] sep=</s> pad=<pad> cls=<s> mask=<mask>",
        takes: "do_lower_case strip_accents tokenize_chinese_chars",
        stages: Stages::Bert,
        layout: ROBERTA_LAYOUT,
        quirk: Quirk::MaskTakesSpace,
        ..FROM_FILE
    },
    Class {
        names: "GPT2 CodeGen",
        model_types: "blip-2 codegen dbrx emu3 gpt2 gpt_neo gptj hyperclovax_vision_v2! instructblip \
            instructblipvideo jais2 opt phi starcoder2",
        roles: "bos=<|endoftext|> eos=<|endoftext|> unk=<|endoftext|> pad=",
        takes: "add_prefix_space",
        stages: Stages::ByteLevel,
        ..FROM_FILE
    },
    Class {
        names: "Roberta Bart LED Longformer Mvp",
        model_types: "bart bridgetower clap data2vec-text florence2 ibert led lilt longformer mega mra mvp roberta \
            roberta-prelayernorm",
        roles: ROBERTA_ROLES,
        takes: "add_prefix_space",
        stages: Stages::Roberta,
        layout: ROBERTA_LAYOUT,
        ..FROM_FILE
    },
    Class {
        names: "Deberta",
        model_types: "deberta",
        roles: DEBERTA_ROLES,
        takes: "add_prefix_space",
        stages: Stages::ByteLevel,
        layout: Layout::Fixed("cls A sep", "cls A sep sep B sep"),
        ..FROM_FILE
    },
    Class {
        names: "Whisper",
        model_types: "whisper",
        roles: "bos=<|endoftext|> eos=<|endoftext|> unk=<|endoftext|>",
        takes: "add_prefix_space",
        stages: Stages::ByteLevel,
        layout: Layout::Whisper,
        ..FROM_FILE
    },
    Class {
        names: "GPTNeoX",
        model_types: "falcon_mamba gpt_neox mamba mamba2 mpt olmo olmoe rwkv xlstm",
        roles: "bos=<|endoftext|> eos=<|endoftext|> unk=<|endoftext|> pad=<|padding|>",
        takes: "add_prefix_space",
        stages: Stages::NeoX,
        ..FROM_FILE
    },
    Class {
        names: "Cohere",
        model_types: "aya_vision cohere cohere2",
        roles: "bos=<BOS_TOKEN> eos=<|END_OF_TURN_TOKEN|> unk=<UNK> sep=<SEP> pad=<PAD> cls=<CLS> \
            mask=<MASK_TOKEN>",
        takes: "add_prefix_space",
        pads_left: true,
        ..FROM_FILE
    },
    Class {
        names: "Qwen2",
        model_types: "audioflamingo3 colqwen2 cosmos3_omni dots3_note fun_asr_nano hunyuan_vl internvl lighton_ocr \
            llava_onevision1_5 moss_transcribe_diarize ovis2 qianfan_ocr qwen2! qwen2_5_omni qwen2_5_vl \
            qwen2_audio qwen2_moe qwen2_vl qwen3 qwen3_asr qwen3_moe qwen3_next qwen3_omni_moe qwen3_vl \
            qwen3_vl_moe vibevoice",
        roles: "eos=<|endoftext|> unk=<|endoftext|> pad=<|endoftext|>",
        takes: "add_prefix_space",
        stages: Stages::Qwen,
        quirk: Quirk::PlainSpecialTokens,
        ..FROM_FILE
    },
    Class {
        names: "Qwen3_5",
        model_types: "qwen3_5! qwen3_5_moe! qwen3_5_moe_text! qwen3_5_text qwen4 qwen4_exp! qwen4_moe \
            qwen4_moe_text qwen4_text",
        roles: "eos=<|endoftext|> unk=<|endoftext|> pad=<|endoftext|>",
        takes: "add_prefix_space",
        ..FROM_FILE
    },
    Class {
        names: "Llama",
        model_types: "idefics idefics2",
        roles: "bos=<s> eos=</s> unk=<unk>",
        takes: "legacy add_prefix_space",
        stages: Stages::Llama,
        pads_left: true,
        ..FROM_FILE
    },
    Class {
        names: "CodeLlama",
        model_types: "code_llama",
        roles: "bos=<s> eos=</s> unk=<unk> prefix=▁<PRE> middle=▁<MID> suffix=▁<SUF> eot=▁<EOT>",
        takes: "add_prefix_space",
        pads_left: true,
        ..FROM_FILE
    },
    Class {
        names: "Gemma",
        model_types: "diffusion_gemma gemma gemma2 gemma3 gemma3_text gemma3n gemma3n_text recurrent_gemma \
            shieldgemma2 t5gemma zaya",
        roles: GEMMA_ROLES,
        stages: Stages::Gemma,
        pads_left: true,
        ..FROM_FILE
    },
    Class {
        names: "XLMRoberta",
        model_types: "gte jina_embeddings_v3 metaclip_2 trocr xlm-roberta xmod",
        roles: ROBERTA_ROLES,
        takes: "add_prefix_space",
        stages: Stages::XlmRoberta,
        layout: Layout::Fixed("bos A eos", "bos A eos eos B eos"),
        ..FROM_FILE
    },
    Class {
        names: "Camembert",
        model_types: "camembert",
        roles: ROBERTA_ROLES,
        extra: "<s>NOTUSED </s>NOTUSED <unk>NOTUSED",
        takes: "add_prefix_space",
        stages: Stages::Camembert,
        layout: Layout::Fixed("bos A eos", "bos A eos eos B eos"),
        quirk: Quirk::MaskTakesSpace,
        ..FROM_FILE
    },
    Class {
        names: "Albert",
        model_types: "albert yoso",
        roles: ALBERT_ROLES,
        takes: "do_lower_case keep_accents add_prefix_space",
        stages: Stages::Albert,
        layout: BERT_LAYOUT,
        ..FROM_FILE
    },
    Class {
        names: "XLNet",
        model_types: "xlnet",
        roles: "bos=<s> eos=</s> unk=<unk> sep=<sep> pad=<pad> cls=<cls> mask=<mask>",
        extra: "<eop> <eod>",
        takes: "do_lower_case",
        stages: Stages::XlNet,
        layout: Layout::Fixed("A sep cls:2", "A sep B:1 sep:1 cls:2"),
        pads_left: true,
        quirk: Quirk::MaskTakesSpace,
    },
    Class {
        names: "DebertaV2",
        model_types: "deberta-v2",
        roles: DEBERTA_ROLES,
        takes: "do_lower_case split_by_punct add_prefix_space",
        stages: Stages::DebertaV2,
        layout: BERT_LAYOUT,
        ..FROM_FILE
    },
    Class {
        names: "T5 MT5",
        model_types: "mt5 musicgen musicgen_melody switch_transformers t5",
        roles: T5_ROLES,
        stages: Stages::T5,
        layout: Layout::Fixed("A eos", "A eos B eos"),
        ..FROM_FILE
    },
    Class { names: "Marian", model_types: "marian", roles: T5_ROLES, stages: Stages::Marian, ..FROM_FILE },
    Class {
        names: "MBart",
        model_types: "mbart",
        roles: ROBERTA_ROLES,
        layout: Layout::Language { usual: "en_XX", comes_first: false },
        ..FROM_FILE
    },
    Class {
        names: "MBart50",
        model_types: "mbart50",
        roles: "eos=</s> unk=<unk> sep=</s> pad=<pad> cls=<s> mask=<mask>",
        layout: Layout::Language { usual: "en_XX", comes_first: true },
        ..FROM_FILE
    },
    Class {
        names: "Nllb",
        model_types: "nllb nllb-moe",
        roles: ROBERTA_ROLES,
        takes: "legacy_behaviour",
        layout: Layout::Language { usual: "eng_Latn", comes_first: true },
        ..FROM_FILE
    },
    Class {
        names: "CLIP",
        model_types: "aimv2 clip clipseg groupvit omdet-turbo oneformer owlv2 owlvit sam3 sam3_video xclip",
        roles: "bos=<|startoftext|> eos=<|endoftext|> unk=<|endoftext|> pad=<|endoftext|>",
        layout: Layout::Fixed("bos A eos", "bos A eos eos B eos"),
        ..FROM_FILE
    },
    Class {
        names: "FNet RemBert",
        model_types: "fnet rembert",
        roles: ALBERT_ROLES,
        takes: "do_lower_case keep_accents add_prefix_space",
        ..FROM_FILE
    },
    Class {
        names: "BigBird",
        model_types: "big_bird",
        roles: "bos=<s> eos=</s> unk=<unk> sep=[SEP] pad=<pad> cls=[CLS] mask=[MASK]",
        takes: "add_prefix_space",
        ..FROM_FILE
    },
    Class {
        names: "Barthez Blenderbot LayoutLMv3 LayoutXLM Luke MLuke MarkupLM",
        model_types: "barthez blenderbot layoutlmv3 layoutxlm luke markuplm mluke",
        roles: ROBERTA_ROLES,
        takes: "add_prefix_space",
        ..FROM_FILE
    },
    Class {
        names: "XGLM",
        model_types: "xglm",
        roles: "bos=<s> eos=</s> unk=<unk> sep=</s> pad=<pad> cls=<s>",
        takes: "add_prefix_space",
        ..FROM_FILE
    },
    Class {
        names: "DPRReader LayoutLMv2 Splinter",
        model_types: "layoutlmv2 splinter",
        roles: BERT_ROLES,
        takes: "do_lower_case strip_accents tokenize_chinese_chars",
        ..FROM_FILE
    },
    Class {
        names: "Funnel",
        model_types: "funnel",
        roles: "bos=<s> eos=</s> unk=<unk> sep=<sep> pad=<pad> cls=<cls> mask=<mask>",
        takes: "do_lower_case strip_accents tokenize_chinese_chars",
        ..FROM_FILE
    },
    Class {
        names: "Herbert",
        model_types: "herbert",
        roles: "unk=<unk> sep=</s> pad=<pad> cls=<s> mask=<mask>",
        ..FROM_FILE
    },
    Class {
        names: "Lasr Pegasus Udop VideoPrism",
        model_types: "lasr_ctc lasr_encoder pegasus udop videoprism",
        roles: T5_ROLES,
        ..FROM_FILE
    },
    Class {
        names: "Nougat",
        model_types: "nougat pp_formulanet",
        roles: "bos=<s> eos=</s> unk=<unk> pad=<pad>",
        ..FROM_FILE
    },
    Class { names: "Reformer", model_types: "reformer", roles: "eos=</s> unk=<unk>", ..FROM_FILE },
    Class { names: "OpenAIGPT", model_types: "openai-gpt", roles: "unk=<unk>", ..FROM_FILE },
    Class {
        names: "Esmc",
        model_types: "esmc esmfold2",
        roles: "eos=<eos> unk=<unk> pad=<pad> cls=<cls> mask=<mask>",
        ..FROM_FILE
    },
    Class {
        names: "Tipsv2",
        model_types: "tipsv2",
        roles: "unk=<unk> pad=<pad>",
        takes: "do_lower_case",
        ..FROM_FILE
    },
    Class {
        names: "Ergo",
        model_types: "ergo",
        roles: "bos=<bos> eos=<ctrl100> unk=<unk> pad=<pad>",
        pads_left: true,
        ..FROM_FILE
    },
    Class {
        names: "Bartpho BertGeneration BertJapanese Bertweet BioGpt BlenderbotSmall ByT5 CTRL Canine Clvp \
            CpmAnt Cpm Dia Esm FSMT FastSpeech2Conformer Flaubert GPTNeoXJapanese GPTSw3 M2M100 Mgpstr \
            MyT5 PLBart Perceiver Phobert Pop2Piano ProphetNet Rag RoCBert RoFormer SeamlessM4T Siglip \
            Siglip2 Speech2Text SpeechT5 Tapas Vits Wav2Vec2CTC Wav2Vec2PhonemeCTC XLM",
        model_types: "bartpho bert-generation bert-japanese bertweet biogpt blenderbot-small byt5 canine clvp cpm \
            cpmant ctrl data2vec-audio dia esm flaubert fsmt gpt-sw3 gpt_neox_japanese hubert m2m_100 \
            mgp-str myt5 perceiver phobert plbart prophetnet rag roc_bert roformer seamless_m4t \
            seamless_m4t_v2 siglip siglip2! speech_to_text speecht5 tapas unispeech unispeech-sat vits \
            wav2vec2 wav2vec2-bert wav2vec2-conformer wav2vec2_phoneme xlm",
        stages: Stages::Code,
        ..FROM_FILE
    },
];
