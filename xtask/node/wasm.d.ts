declare module "tok-tokenizer/tok_chat_bg.wasm";
