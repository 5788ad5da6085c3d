//! The columns of JSON files, from all of their values.
//!
//! Arrow infers them. It would take large integers for floats, and numbers among text for text that it
//! then cannot read, so each value is checked on its way there. An error names the file and the line.

use std::collections::HashMap;
use std::io::{BufRead, BufReader};

use datafusion::arrow::datatypes::Schema;
use datafusion::arrow::error::ArrowError;
use datafusion::arrow::json::reader::infer_json_schema_from_iterator;
use datafusion::common::Result;
use serde_json::Value;

use super::source::TextFile;

/// The columns of `files`, and whether they hold one array each, rather than an object on each line.
pub(super) async fn infer(files: &[TextFile]) -> Result<(Schema, bool)> {
    let (mut shape, mut samples, mut are_arrays) = (Shape::default(), Vec::new(), None);
    for file in files {
        let mut reader = BufReader::new(file.open_bytes().await?);
        let is_array = match reader.fill_buf()?.trim_ascii_start() {
            [] => continue,
            [0xEF | 0xFE | 0xFF, ..] => {
                return Err(
                    file.fault("it starts with a byte-order mark. Save it as UTF-8 without one")
                );
            }
            start => start[0] == b'[',
        };
        if are_arrays
            .replace(is_array)
            .is_some_and(|others| others != is_array)
        {
            return Err(
                file.fault("of the files, some hold one array and some an object on each line")
            );
        }
        // Only a row that shows something new can change the columns.
        let mut add = |unit: &str, number: usize, row: Value| -> Result<()> {
            let is_new = match row.is_object() {
                true => shape.add(&row, ""),
                false => Err("is no object".to_owned()),
            };
            if is_new.map_err(|fault| file.fault(format_args!("{unit} {number} {fault}")))? {
                samples.push(row);
            }
            Ok(())
        };
        if is_array {
            let rows: Vec<Value> =
                serde_json::from_reader(reader).map_err(|error| file.fault(error))?;
            (1..)
                .zip(rows)
                .try_for_each(|(number, row)| add("element", number, row))?;
            continue;
        }
        for (number, line) in (1..).zip(reader.lines()) {
            let line = line.map_err(|error| file.fault(format_args!("line {number}: {error}")))?;
            if !line.trim().is_empty() {
                let row = serde_json::from_str(&line).map_err(|error| {
                    file.fault(format_args!(
                        "line {number} is no whole JSON object, at column {}",
                        error.column()
                    ))
                })?;
                add("line", number, row)?;
            }
        }
    }
    let schema = infer_json_schema_from_iterator(samples.iter().map(Ok::<_, ArrowError>))?;
    Ok((schema, are_arrays == Some(true)))
}

/// What has been seen at one place in the rows.
#[derive(Default)]
struct Shape {
    kind: Option<&'static str>,
    has_fraction: bool,
    has_large_integer: bool,
    /// An object's members, or under no name an array's elements.
    members: HashMap<String, Shape>,
}

impl Shape {
    /// Whether `value`, of the member `name`, shows anything new.
    fn add(&mut self, value: &Value, name: &str) -> Result<bool, String> {
        let kind = match value {
            Value::Null => return Ok(false),
            Value::Bool(_) => "a boolean",
            Value::Number(_) => "a number",
            Value::String(_) => "text",
            Value::Array(_) => "an array",
            Value::Object(_) => "an object",
        };
        let mut is_new = match self.kind.replace(kind) {
            Some(earlier) if earlier != kind => {
                return Err(format!(
                    "has {kind} for `{name}`, where an earlier row has {earlier}"
                ));
            }
            earlier => earlier.is_none(),
        };
        match value {
            Value::Number(number) => {
                let magnitude = number.as_i64().map(i64::unsigned_abs);
                is_new |= magnitude.is_none() && !std::mem::replace(&mut self.has_fraction, true);
                // Past 64 bits the parser gives a float too, which is then a whole one.
                let is_past_int64 = magnitude.is_none()
                    && number
                        .as_f64()
                        .is_some_and(|x| (2_f64.powi(63)..1e21).contains(&x.abs()));
                self.has_large_integer |= magnitude.is_some_and(|n| n > 1 << f64::MANTISSA_DIGITS);
                if is_past_int64 || self.has_large_integer && self.has_fraction {
                    return Err(format!(
                        "has {number} for `{name}`, whose integers would lose digits as floats. Declare it as \
                         DECIMAL(38, 0) or DOUBLE in a CREATE EXTERNAL TABLE"
                    ));
                }
            }
            Value::Array(elements) => {
                let shape = self.members.entry(String::new()).or_default();
                for element in elements {
                    is_new |= shape.add(element, name)?;
                }
            }
            Value::Object(members) => {
                for (name, member) in members {
                    is_new |= !self.members.contains_key(name);
                    let shape = match self.members.get_mut(name) {
                        Some(shape) => shape,
                        None => self.members.entry(name.clone()).or_default(),
                    };
                    is_new |= shape.add(member, name)?;
                }
            }
            _ => {}
        }
        Ok(is_new)
    }
}
