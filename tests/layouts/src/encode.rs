//! The same values in a randomly chosen layout: sliced, shuffled, and with junk under each NULL.

use std::sync::Arc;

use arrow_array::*;
use arrow_buffer::{Buffer, NullBuffer, OffsetBuffer, i256};
use arrow_cast::cast;
use arrow_schema::{DataType, Field};
use fastrand::Rng;

use crate::value::{Kind, Spread, Value, pick};

/// An array of `values`, in any layout that `kind` has.
pub fn encode(rng: &mut Rng, kind: &Kind, values: &[Value]) -> ArrayRef {
    let before = pick(rng, &[0, 0, 1, 9]);
    let mut padded: Vec<Value> = (0..before).map(|_| junk(rng, kind, values)).collect();
    padded.extend_from_slice(values);
    padded.extend(rng.bool().then(|| junk(rng, kind, values)));
    let array = match rng.usize(..6) {
        0 => dictionary(rng, kind, &padded),
        _ => direct(rng, kind, &padded),
    };
    array.slice(before, values.len())
}

/// The outermost layout of a type, as in `ListView` or `Utf8`.
pub fn layout_of(data_type: &DataType) -> String {
    data_type
        .to_string()
        .chars()
        .take_while(char::is_ascii_alphanumeric)
        .collect()
}

/// Often one of the real values, which is the junk most likely to change an answer.
fn junk(rng: &mut Rng, kind: &Kind, values: &[Value]) -> Value {
    match values.get(rng.usize(..=values.len())) {
        Some(value) if !value.is_null() => value.clone(),
        _ => Spread::JUNK.value(rng, kind),
    }
}

fn dictionary(rng: &mut Rng, kind: &Kind, values: &[Value]) -> ArrayRef {
    let mut entries: Vec<Value> = Vec::from_iter(rng.bool().then(|| junk(rng, kind, values)));
    let mut key = |value: &Value| {
        // A NULL is either a NULL key or the key of a NULL.
        if value.is_null() && rng.bool() {
            return None;
        }
        let known = entries.iter().take(8).position(|entry| entry == value);
        Some(known.unwrap_or_else(|| {
            entries.push(value.clone());
            entries.len() - 1
        }) as u32)
    };
    let keys = UInt32Array::from_iter(values.iter().map(&mut key));
    let values = direct(rng, kind, &entries);
    match rng.bool() {
        true => Arc::new(UInt32DictionaryArray::new(keys, values)),
        false => Arc::new(Int64DictionaryArray::new(keys.unary(i64::from), values)),
    }
}

fn direct(rng: &mut Rng, kind: &Kind, values: &[Value]) -> ArrayRef {
    if *kind == Kind::Plain(DataType::Null) {
        return Arc::new(NullArray::new(values.len()));
    }
    let nulls = NullBuffer::from_iter(values.iter().map(|value| !value.is_null()));
    let nulls = (nulls.null_count() > 0 || rng.usize(..4) == 0).then_some(nulls);
    let fill = |value: &Value| {
        if value.is_null() {
            junk(rng, kind, values)
        } else {
            value.clone()
        }
    };
    let values: Vec<Value> = values.iter().map(fill).collect();
    match kind {
        Kind::Plain(data_type) => with_nulls(&plain(data_type, &values), nulls),
        Kind::Text | Kind::Bytes => with_nulls(&strings(rng, *kind == Kind::Text, &values), nulls),
        Kind::List(element) => list(rng, element, &values, nulls),
        Kind::Struct(kinds) => {
            let mut columns = [0, 1].map(|i| {
                let field = |value: &Value| match value {
                    Value::Struct(fields) => fields[i].clone(),
                    other => panic!("{other:?} is not a struct"),
                };
                let column = encode(
                    rng,
                    &kinds[i],
                    &values.iter().map(field).collect::<Vec<_>>(),
                );
                (
                    Field::new(["a", "b"][i], column.data_type().clone(), true),
                    column,
                )
            });
            rng.shuffle(&mut columns);
            let (fields, columns): (Vec<_>, Vec<_>) = columns.into_iter().unzip();
            Arc::new(StructArray::new(fields.into(), columns, nulls))
        }
    }
}

fn with_nulls(array: &dyn Array, nulls: Option<NullBuffer>) -> ArrayRef {
    make_array(array.to_data().into_builder().nulls(nulls).build().unwrap())
}

fn plain(data_type: &DataType, values: &[Value]) -> ArrayRef {
    let Some(width) = data_type.primitive_width() else {
        return Arc::new(BooleanArray::from_iter(
            values.iter().map(|value| Some(value.integer() == 1)),
        ));
    };
    let bytes = values.iter().flat_map(|value| match (value, width) {
        (Value::Float(float), 2) => half::f16::from_f64(*float).to_le_bytes().to_vec(),
        (Value::Float(float), 4) => (*float as f32).to_le_bytes().to_vec(),
        (Value::Float(float), _) => float.to_le_bytes().to_vec(),
        _ => i256::from_i128(value.integer()).to_le_bytes()[..width].to_vec(),
    });
    let data = new_empty_array(data_type)
        .to_data()
        .into_builder()
        .len(values.len());
    make_array(
        data.buffers(vec![Buffer::from_slice_ref(bytes.collect::<Vec<u8>>())])
            .build()
            .unwrap(),
    )
}

fn strings(rng: &mut Rng, text: bool, values: &[Value]) -> ArrayRef {
    let bytes = values.iter().map(Value::bytes);
    let width = bytes.clone().next().map_or(0, <[u8]>::len);
    if !text && width > 0 && bytes.clone().all(|value| value.len() == width) && rng.bool() {
        return Arc::new(FixedSizeBinaryArray::try_from_iter(bytes).unwrap());
    }
    let layout = rng.usize(..4);
    if layout >= 2 {
        // Small blocks give many data buffers.
        let mut views =
            builder::BinaryViewBuilder::new().with_fixed_block_size(pick(rng, &[40, 4096]));
        bytes.for_each(|value| views.append_value(value));
        return if text {
            Arc::new(views.finish().to_string_view().unwrap())
        } else {
            Arc::new(views.finish())
        };
    }
    let data_type = match text {
        true => [DataType::Utf8, DataType::LargeUtf8],
        false => [DataType::Binary, DataType::LargeBinary],
    };
    cast(&BinaryArray::from_iter_values(bytes), &data_type[layout]).unwrap()
}

fn list(rng: &mut Rng, element: &Kind, rows: &[Value], nulls: Option<NullBuffer>) -> ArrayRef {
    let layout = rng.usize(..6);
    let sizes: Vec<usize> = rows.iter().map(|row| row.list().len()).collect();
    let (mut order, mut starts): (Vec<usize>, _) = ((0..rows.len()).collect(), vec![0; rows.len()]);
    let is_view = layout < 2;
    if is_view {
        rng.shuffle(&mut order);
    }
    let mut elements = Vec::new();
    for (i, row) in order.iter().enumerate() {
        if is_view
            && let Some(twin) = order[..i]
                .iter()
                .take(4)
                .find(|other| rows[**other] == rows[*row])
        {
            starts[*row] = starts[*twin];
            continue;
        }
        starts[*row] = elements.len();
        elements.extend_from_slice(rows[*row].list());
        if is_view && rng.usize(..4) == 0 {
            elements.push(junk(rng, element, &elements));
        }
    }
    let elements = encode(rng, element, &elements);
    let nullable = elements.is_nullable() || rng.bool();
    let field = Arc::new(Field::new(
        pick(rng, &["item", "element"]),
        elements.data_type().clone(),
        nullable,
    ));
    let small = |numbers: &[usize]| numbers.iter().map(|n| *n as i32).collect();
    let large = |numbers: &[usize]| numbers.iter().map(|n| *n as i64).collect();
    match (layout, sizes.first()) {
        (0, _) => Arc::new(ListViewArray::new(
            field,
            small(&starts),
            small(&sizes),
            elements,
            nulls,
        )),
        (1, _) => Arc::new(LargeListViewArray::new(
            field,
            large(&starts),
            large(&sizes),
            elements,
            nulls,
        )),
        (2 | 3, Some(size @ 1..)) if sizes.iter().all(|other| other == size) => Arc::new(
            FixedSizeListArray::new(field, *size as i32, elements, nulls),
        ),
        (2 | 4, _) => Arc::new(LargeListArray::new(
            field,
            OffsetBuffer::from_lengths(sizes),
            elements,
            nulls,
        )),
        _ => Arc::new(ListArray::new(
            field,
            OffsetBuffer::from_lengths(sizes),
            elements,
            nulls,
        )),
    }
}
