//! Gives a call's arguments the types that the tool's schema asks for.

use super::literal::Dialect;
use crate::json::Json;

/// The types that the schema of a tool's arguments allows for one of them, in its order.
pub fn of<'a>(parameters: Option<&'a Json>, key: &str) -> Vec<&'a str> {
    let mut types = Vec::new();
    if let Some(root) = parameters
        && let Some(schema) = root.get("properties").and_then(|properties| properties.get(key))
    {
        collect(root, schema, &mut 64, &mut types);
    }
    types
}

/// `fuel` ends references that go in circles.
fn collect<'a>(root: &'a Json, schema: &'a Json, fuel: &mut usize, types: &mut Vec<&'a str>) {
    let Some(left) = fuel.checked_sub(1) else { return };
    *fuel = left;
    let listed = |key| schema.get(key).map(Json::items).unwrap_or_default();
    types.extend(schema.text("type").into_iter().chain(listed("type").iter().filter_map(Json::as_str)));
    if schema.get("type").is_none() {
        types
            .extend(listed("enum").iter().chain(schema.get("const")).map(|value| -> &str { type_of(value) }));
    }
    let path = schema.text("$ref").and_then(|path| path.strip_prefix("#/"));
    let referred = path.and_then(|path| path.split('/').try_fold(root, Json::get));
    for inner in ["anyOf", "oneOf", "allOf"].into_iter().flat_map(listed).chain(referred) {
        collect(root, inner, fuel, types);
    }
    if schema.get("nullable") == Some(&Json::Bool(true)) {
        types.push("null");
    }
}

fn type_of(value: &Json) -> &'static str {
    match value {
        Json::Null => "null",
        Json::Bool(_) => "boolean",
        Json::Int(_) => "integer",
        Json::Float(_) => "number",
        Json::Str(_) => "string",
        Json::List(_) => "array",
        Json::Object(_) => "object",
    }
}

/// A text as the first of these types, other than a string, that it can be.
pub fn cast(text: &str, types: &[&str], dialect: &Dialect) -> Option<Json> {
    let word = text.trim();
    let digits =
        word.split_once('.').filter(|(_, zeros)| zeros.bytes().all(|it| it == b'0')).map_or(word, |it| it.0);
    let integer = || digits.parse().ok().map(Json::Int);
    let float = || word.parse().ok().filter(|number: &f64| number.is_finite());
    let whole = || {
        float().filter(|number| number.fract() == 0.0 && number.abs() < 1e15).map(|it| Json::Int(it as i128))
    };
    types.iter().find_map(|&wanted| match wanted {
        "integer" => integer().or_else(whole),
        "number" if word.contains('.') => float().map(Json::Float),
        "number" => integer()
            .or_else(whole)
            .or_else(|| float().filter(|_| word.contains(['e', 'E'])).map(Json::Float)),
        "boolean" if word == "1" || word.eq_ignore_ascii_case("true") => Some(Json::Bool(true)),
        "boolean" if word == "0" || word.eq_ignore_ascii_case("false") => Some(Json::Bool(false)),
        "null" if word == "null" || word == "None" => Some(Json::Null),
        "object" | "array" => dialect.read_all(text).filter(|value| type_of(value) == wanted),
        _ => None,
    })
}

/// Casts each argument that is a string. If the syntax `has_quotes`, one that may be a string was meant as one.
pub fn cast_all(arguments: &mut Json, parameters: Option<&Json>, has_quotes: bool) {
    let Json::Object(arguments) = arguments else { return };
    for (key, value) in arguments {
        let types = of(parameters, key);
        if has_quotes && types.contains(&"string") {
            continue;
        }
        // A key that came several times has a list.
        let is_repeated = matches!(value, Json::List(_)) && !types.contains(&"array");
        for value in if is_repeated { value.items_mut() } else { std::slice::from_mut(value) } {
            if let Some(typed) = value.as_str().and_then(|text| cast(text, &types, &Dialect::default())) {
                *value = typed;
            }
        }
    }
}
