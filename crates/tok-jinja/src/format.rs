//! Python's two ways of formatting: `'%s' % value` and `'{}'.format(value)`.

use crate::error::{Error, Result, fail};
use crate::text::{Buffer, Text, byte_of};
use crate::value::{Shape, Value};
use crate::{budget, numbers, print};

/// How one field is written.
#[derive(Default)]
struct Spec {
    fill: Option<char>,
    align: Option<char>,
    sign: Option<char>,
    prefixed: bool,
    width: usize,
    grouping: Option<char>,
    precision: Option<usize>,
    kind: Option<char>,
}

/// Takes the next character if it is one of these.
fn eat(rest: &mut &str, among: &str) -> Option<char> {
    rest.chars().next().filter(|&c| among.contains(c)).inspect(|c| *rest = &rest[c.len_utf8()..])
}

fn number(rest: &mut &str) -> usize {
    let digits = std::iter::from_fn(|| eat(rest, "0123456789")?.to_digit(10));
    digits.fold(0, |number: usize, digit| number.saturating_mul(10).saturating_add(digit as usize))
}

pub fn percent<'a>(format: &Text<'a>, values: &Value<'a>) -> Result<Text<'a>> {
    budget::glance(format.len())?;
    let mut unused = match values {
        Value::List(list) if list.shape == Shape::Tuple => list.iter(),
        _ => std::slice::from_ref(values).iter(),
    };
    let mut next = || unused.next().ok_or_else(|| Error::new("there are too few values for the format"));
    let (mut out, mut rest) = (Buffer::default(), &**format);
    while let Some((before, field)) = rest.split_once('%') {
        out.append(&format.part(before)?)?;
        rest = field;
        if eat(&mut rest, "%").is_some() {
            out.append(&format.part(&field[..1])?)?;
            continue;
        }
        let mut named = None;
        if let Some((name, after)) = rest.strip_prefix('(').and_then(|rest| rest.split_once(')')) {
            (named, rest) = (Some(lookup(values, name)?), after);
        }
        let flags: String = std::iter::from_fn(|| eat(&mut rest, "-+ #0")).collect();
        let mut amount =
            |rest: &mut &str| eat(rest, "*").map_or_else(|| Ok(number(rest)), |_| next()?.count());
        let mut spec = Spec { width: amount(&mut rest)?, prefixed: flags.contains('#'), ..Spec::default() };
        spec.precision = eat(&mut rest, ".").map(|_| amount(&mut rest)).transpose()?;
        eat(&mut rest, "hlL");
        let kind =
            eat(&mut rest, "sradiuxXoeEfFgGc").ok_or_else(|| Error::new("a % starts no known format"))?;
        let given = named.map_or_else(&mut next, Ok)?;
        let value = match (kind, given) {
            ('s' | 'r' | 'a', _) => convert(given, kind)?,
            ('d' | 'i' | 'u', Value::Float(number)) => Value::Int(numbers::truncate(*number)?),
            ('c', Value::Str(text)) if text.chars().count() == 1 => given.clone(),
            ('c', _) => Value::Int(given.int()?),
            _ => given.float().map(|_| given.clone())?,
        };
        spec.align = Some(if flags.contains('-') { '<' } else { '>' });
        if value.as_str().is_none() {
            spec.kind = Some(if "iu".contains(kind) { 'd' } else { kind });
            spec.sign = ['+', ' '].into_iter().find(|&sign| flags.contains(sign));
            if flags.contains('0') && !flags.contains('-') {
                (spec.fill, spec.align) = (Some('0'), Some('='));
            }
        }
        spec.write(&value, &mut out)?;
    }
    // Python takes anything that has items for a mapping, which needn't be used.
    let is_mapping = match values {
        Value::List(list) => matches!(list.shape, Shape::List | Shape::Range),
        _ => matches!(values, Value::Dict(_) | Value::Undefined),
    };
    if unused.next().is_some() && !is_mapping {
        return fail("there are too many values for the format");
    }
    out.append(&format.part(rest)?).and_then(|()| out.finish())
}

pub fn braces<'a>(format: &Text<'a>, positional: &[Value<'a>], named: &Value<'a>) -> Result<Text<'a>> {
    budget::glance(format.len())?;
    let (mut out, mut rest, mut automatic) = (Buffer::default(), &**format, 0..);
    while let Some(at) = rest.find(['{', '}']) {
        let doubled = rest[at + 1..].starts_with(&rest[at..=at]);
        out.append(&format.part(&rest[..at + usize::from(doubled)])?)?;
        if doubled {
            rest = &rest[at + 2..];
            continue;
        }
        let field = rest[at..].strip_prefix('{').and_then(|rest| rest.split_once('}'));
        let Some((field, after)) = field else { return fail("a brace of the format has no partner") };
        let (field, spec) = field.split_once(':').unwrap_or((field, ""));
        let (path, conversion) = field.split_once('!').unwrap_or((field, ""));
        let mut steps = path.split(['.', '[']).map(|step| step.trim_end_matches(']'));
        let first = steps.next().unwrap_or_default();
        let value = match if first.is_empty() { automatic.next() } else { first.parse().ok() } {
            Some(index) => {
                positional.get(index).ok_or_else(|| Error::new("there are too few values for the format"))
            }
            None => lookup(named, first),
        }?;
        let value = steps.try_fold(value, lookup)?;
        match conversion {
            "" => Spec::parse(spec, value)?.write(value, &mut out),
            "s" | "r" | "a" => {
                let value = convert(value, char::from(conversion.as_bytes()[0]))?;
                Spec::parse(spec, &value)?.write(&value, &mut out)
            }
            _ => fail(format!("!{conversion} is no conversion")),
        }?;
        rest = after;
    }
    out.append(&format.part(rest)?).and_then(|()| out.finish())
}

fn lookup<'v, 'a>(owner: &'v Value<'a>, key: &str) -> Result<&'v Value<'a>> {
    let found = match owner {
        Value::Dict(dict) => dict.field(key)?,
        Value::List(list) => key.parse().ok().and_then(|at: usize| list.get(at)),
        _ => None,
    };
    found.ok_or_else(|| Error::new(format!("there is no {key:?} for the format")))
}

fn convert<'a>(value: &Value<'a>, conversion: char) -> Result<Value<'a>> {
    if conversion == 's' { value.to_text() } else { print::repr(value, conversion == 'a') }.map(Value::Str)
}

impl Spec {
    fn parse(text: &str, value: &Value<'_>) -> Result<Self> {
        let (mut spec, mut rest) = (Self::default(), text);
        if text.chars().nth(1).is_some_and(|c| "<>^=".contains(c)) {
            (spec.fill, rest) = (text.chars().next(), &text[byte_of(text, 1)?..]);
        }
        (spec.align, spec.sign) = (eat(&mut rest, "<>^="), eat(&mut rest, "+- "));
        spec.prefixed = eat(&mut rest, "#").is_some();
        let is_number = value.as_float().is_some() && !text.is_empty();
        if eat(&mut rest, "0").is_some() {
            (spec.fill, spec.align) = (spec.fill.or(Some('0')), spec.align.or(is_number.then_some('=')));
        }
        (spec.width, spec.grouping) = (number(&mut rest), eat(&mut rest, ",_"));
        spec.precision = eat(&mut rest, ".").map(|_| number(&mut rest));
        spec.kind = eat(&mut rest, if is_number { "bcdoxXeEfFgG%" } else { "s" }).filter(|_| is_number);
        if is_number && value.as_int().is_some() {
            spec.kind.get_or_insert('d');
        }
        let is_for_numbers =
            spec.sign.is_some() || spec.prefixed || spec.grouping.is_some() || spec.align == Some('=');
        let fits = match value {
            Value::Str(_) => !is_for_numbers,
            _ if is_number => {
                spec.precision.is_none() || !spec.kind.is_some_and(|kind| "bcdoxX".contains(kind))
            }
            _ => text.is_empty(),
        };
        if rest.is_empty() && fits {
            Ok(spec)
        } else {
            fail(format!("{text:?} is no format for {}", value.describe()))
        }
    }

    fn write(&self, value: &Value<'_>, out: &mut Buffer) -> Result<()> {
        budget::read(value.as_str().map_or(0, str::len))?;
        let is_number = self.kind.is_some() || matches!(value, Value::Float(_));
        let (sign, body) = if is_number {
            self.digits(value).and_then(|(sign, digits)| Ok((sign, Text::owned(&digits)?)))?
        } else {
            let text = value.to_text()?;
            (
                String::new(),
                text.slice(0..self.precision.map_or(Ok(text.len()), |count| byte_of(&text, count))?)?,
            )
        };
        let missing = self.width.saturating_sub(sign.len() + body.chars().count());
        let [before, between] = match self.align.unwrap_or(if is_number { '>' } else { '<' }) {
            '<' => [0, 0],
            '^' => [missing / 2, 0],
            '=' => [0, missing],
            _ => [missing, 0],
        };
        let fill = self.fill.unwrap_or(' ').to_string();
        out.repeat(&fill.as_str().into(), before)?;
        out.literal(&sign)?;
        out.repeat(&fill.as_str().into(), between)?;
        out.append(&body)?;
        out.repeat(&fill.as_str().into(), missing - before - between)
    }

    /// A number's sign with any prefix, and its digits.
    fn digits(&self, value: &Value<'_>) -> Result<(String, String)> {
        let (number, kind) = (value.float()?, self.kind.map(|kind| kind.to_ascii_lowercase()));
        let (size, whole) = (number.abs(), || value.int().map(i128::unsigned_abs));
        // Rust can format no more digits than this.
        let precision = Some(self.precision.unwrap_or(6)).filter(|&digits| digits < 60_000);
        let precision = precision.ok_or_else(|| Error::new("a format's precision is over the limit"))?;
        let least = self.precision.unwrap_or(0);
        budget::afford(precision, 1)?;
        budget::read(precision)?;
        let mut digits = match kind {
            Some('d') => format!("{:0least$}", whole()?),
            Some('b') => format!("{:0least$b}", whole()?),
            Some('o') => format!("{:0least$o}", whole()?),
            Some('x') => format!("{:0least$x}", whole()?),
            Some('c') => {
                let letter = u32::try_from(value.int()?).ok().and_then(char::from_u32);
                return letter
                    .map_or_else(|| value.refuse("a character's code"), |c| Ok((String::new(), c.into())));
            }
            _ if !size.is_finite() => size.to_string().to_lowercase(),
            Some('e') => print::with_python_exponent(format!("{size:.precision$e}")),
            Some('f') => format!("{size:.precision$}"),
            Some('%') => format!("{:.precision$}%", size * 100.0),
            None if self.precision.is_none() => print::float(size),
            _ => general(size, precision.max(1), kind.is_none()),
        };
        if let Some(separator) = self.grouping {
            let (is_decimal, end) = (!matches!(kind, Some('b' | 'o' | 'x')), digits.len());
            let end = digits.find(|c: char| is_decimal && !c.is_ascii_digit()).unwrap_or(end);
            let step = if is_decimal { 3 } else { 4 };
            (1..end).rev().filter(|at| (end - at) % step == 0).for_each(|at| digits.insert(at, separator));
        }
        let mut sign = String::from_iter(if number.is_sign_negative() {
            Some('-')
        } else {
            self.sign.filter(|&sign| sign != '-')
        });
        if let Some(letter @ ('b' | 'o' | 'x')) = kind.filter(|_| self.prefixed) {
            sign.extend(['0', letter]);
        }
        Ok(if kind == self.kind { (sign, digits) } else { (sign.to_uppercase(), digits.to_uppercase()) })
    }
}

/// The format `g`: so many significant digits, with an exponent only where it is needed.
fn general(size: f64, precision: usize, keeps_point: bool) -> String {
    let scientific = format!("{size:.0$e}", precision - 1);
    let (mantissa, exponent) = scientific.split_once('e').unwrap_or_default();
    let exponent: isize = exponent.parse().unwrap_or(0);
    let trim = |digits: &str| match digits.contains('.') {
        true => digits.trim_end_matches('0').trim_end_matches('.').to_owned(),
        false => digits.to_owned(),
    };
    if exponent < -4 || exponent >= precision as isize - isize::from(keeps_point) {
        return format!("{}e{exponent:+03}", trim(mantissa));
    }
    let fixed = trim(&format!("{size:.0$}", (precision as isize - 1 - exponent) as usize));
    if keeps_point && !fixed.contains('.') { fixed + ".0" } else { fixed }
}
