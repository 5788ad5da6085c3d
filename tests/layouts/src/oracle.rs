//! Each scalar function for one row of arguments that are not NULL, written the obvious way.

use crate::value::Value;

/// A row's result, or `None` where the function must fail.
pub(crate) type Answer = Option<Value>;

/// The positions of `x`'s elements that are `present` in `y`, or else of the others. If repeats
/// `count`, an element of `y` is crossed out once it has matched.
pub(crate) fn part(x: &Value, y: &Value, present: bool, count: bool) -> Vec<usize> {
    let (x, mut y) = (x.list(), y.list().to_vec());
    let is_wanted = |i: &usize| {
        let found = y.iter().position(|y| y.equals(&x[*i]));
        if let Some(at) = found.filter(|_| count) {
            y.remove(at);
        }
        found.is_some() == present
    };
    (0..x.len()).filter(is_wanted).collect()
}

pub(crate) fn lookup(x: &Value, vocabulary: &Value, missing: &Value) -> Value {
    let id = |token| match vocabulary
        .list()
        .iter()
        .position(|entry| entry.equals(token))
    {
        Some(position) => Value::Integer(position as i128),
        None => missing.clone(),
    };
    Value::List(x.list().iter().map(id).collect())
}

pub(crate) fn element(list: &[Value], idx: &Value) -> Value {
    // Optimized, a chain of `Option`s here compares a `None`'s payload, which valgrind reports.
    match *idx {
        Value::Integer(idx) if (0..list.len() as i128).contains(&idx) => list[idx as usize].clone(),
        _ => Value::Null,
    }
}

pub(crate) fn cut(s: &[u8], length: i128, front: bool, text: bool) -> Answer {
    let most = usize::try_from(length).ok()?.min(s.len());
    let mut parts = (0..=most)
        .rev()
        .map(|n| if front { &s[..n] } else { &s[s.len() - n..] });
    Some(Value::String(
        parts
            .find(|part| !text || str::from_utf8(part).is_ok())?
            .to_vec(),
    ))
}

pub(crate) fn join(elements: &[Value], delimiter: &[u8], caffe2: bool) -> Value {
    let printed = elements.iter().filter_map(|element| match element {
        Value::Null => None,
        Value::Integer(integer) => Some(integer.to_string().into_bytes()),
        string => Some(string.bytes().to_vec()),
    });
    let mut parts: Vec<Vec<u8>> = printed.collect();
    if caffe2 && !parts.is_empty() {
        parts.push(Vec::new());
    }
    Value::String(parts.join(delimiter))
}

pub(crate) fn join_matrix(
    rows: &[Value],
    delimiter: &[u8],
    caffe2: bool,
    by_column: bool,
) -> Answer {
    if !by_column {
        let line = |row: &Value| {
            if row.is_null() {
                Value::Null
            } else {
                join(row.list(), delimiter, caffe2)
            }
        };
        return Some(Value::List(rows.iter().map(line).collect()));
    }
    if rows.iter().any(Value::is_null)
        || rows
            .iter()
            .any(|row| row.list().len() != rows[0].list().len())
    {
        return None;
    }
    let width = rows.first().map_or(0, |row| row.list().len());
    let column = |i: usize| {
        rows.iter()
            .map(|row| row.list()[i].clone())
            .collect::<Vec<_>>()
    };
    Some(Value::List(
        (0..width)
            .map(|i| join(&column(i), delimiter, caffe2))
            .collect(),
    ))
}

pub(crate) fn pack(strings: &[Value]) -> Answer {
    if strings.iter().any(Value::is_null) {
        return None;
    }
    let mut words = vec![strings.len(), 4 * (strings.len() + 2)];
    for string in strings {
        words.push(words[words.len() - 1] + string.bytes().len());
    }
    let header = words
        .into_iter()
        .flat_map(|word| (word as i32).to_le_bytes());
    Some(Value::String(
        header
            .chain(strings.iter().flat_map(|s| s.bytes().to_vec()))
            .collect(),
    ))
}

/// The strings of a well-formed buffer.
pub(crate) fn unpack(packed: &[u8]) -> Vec<Value> {
    let word = |i: usize| i32::from_le_bytes(packed[4 * i..][..4].try_into().unwrap()) as usize;
    (0..word(0))
        .map(|i| Value::String(packed[word(i + 1)..word(i + 2)].to_vec()))
        .collect()
}

/// `value`, unless it must be text and is not.
pub(crate) fn as_text_if(text: bool, value: Value) -> Answer {
    let valid = |value: &Value| value.is_null() || str::from_utf8(value.bytes()).is_ok();
    let all_valid = match &value {
        Value::List(strings) => strings.iter().all(valid),
        string => valid(string),
    };
    (all_valid || !text).then_some(value)
}
