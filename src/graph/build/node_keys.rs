//! Nodes of any type as one of four kinds of key, and back.
//!
//! Keys are equal when the nodes are, and order as they do. Integers and whatever is stored as
//! one become Int64, UInt64 or Decimal128. Strings stay as they are. Structs and the widest decimals
//! become strings in Arrow's row format, whose bytes order field by field.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{
    Array, ArrayRef, FixedSizeBinaryArray, LargeBinaryArray, StructArray, make_array,
    new_null_array,
};
use arrow_buffer::NullBuffer;
use arrow_cast::cast;
use arrow_cast::display::array_value_to_string;
use arrow_row::{RowConverter, SortField};
use arrow_schema::{ArrowError, DataType};

use super::node_type::check_nodes;
use crate::equality::cast_exactly;
use crate::error::{Result, failed};
use crate::layout::{Offsets, StringRows, Strings, decode, is_string, is_text, logical};
use crate::layout::{rows_of, with_strings};

/// Characters of a node that an error shows.
const SHOWN: usize = 80;

/// Past this, a float no longer tells neighbouring integers apart.
const LARGEST_FLOAT: u64 = 1 << 53;

#[derive(Clone, Debug)]
pub(crate) struct NodeKeys {
    pub(crate) function: &'static str,
    pub(crate) node_type: DataType,
}

impl NodeKeys {
    /// The type of the keys. Strings may have any layout on the way in.
    pub(crate) fn key_type(&self) -> DataType {
        match self.node_type.primitive_width() {
            Some(_) if self.node_type.is_unsigned_integer() => DataType::UInt64,
            Some(..=8) => DataType::Int64,
            Some(16) => DataType::Decimal128(38, 0),
            _ => DataType::LargeBinary,
        }
    }

    pub(crate) fn check(&self, argument: &str, given: &DataType) -> Result<()> {
        check_nodes(self.function, argument, given, &self.node_type)
    }

    /// The keys of `nodes`, which passed [`NodeKeys::check`]. A NULL node has a NULL key.
    pub(crate) fn encode(&self, argument: &str, nodes: &dyn Array) -> Result<ArrayRef> {
        let key_type = self.key_type();
        if logical(nodes.data_type()).is_null() {
            return Ok(new_null_array(&key_type, nodes.len()));
        }
        if is_string(&self.node_type) {
            self.check_size(argument, nodes, &self.node_type)?;
            return Ok(nodes.slice(0, nodes.len()));
        }
        let nodes = self.convert(argument, nodes, &self.node_type)?;
        if key_type != DataType::LargeBinary {
            return cast(&retype(&nodes, self.storage_type())?, &key_type);
        }
        let rows = self.row_format()?.convert_columns(&[Arc::clone(&nodes)])?;
        let keys = (0..nodes.len()).map(|row| nodes.is_valid(row).then(|| rows.row(row).data()));
        Ok(Arc::new(LargeBinaryArray::from_iter(keys)))
    }

    /// The nodes of `keys`, which have exactly the [`NodeKeys::key_type`].
    pub(crate) fn decode(&self, keys: &ArrayRef) -> Result<ArrayRef> {
        if keys.null_count() == keys.len() {
            return Ok(new_null_array(&self.node_type, keys.len()));
        }
        let Some(strings) = keys.as_binary_opt::<i64>() else {
            return retype(&cast(keys, &self.storage_type())?, self.node_type.clone());
        };
        if is_string(&self.node_type) {
            return from_large_binary(keys, &self.node_type);
        }
        let format = self.row_format()?;
        let null = format.convert_columns(&[new_null_array(&self.node_type, 1)])?;
        let parser = format.parser();
        let rows = (strings.iter()).map(|key| key.map_or(null.row(0), |key| parser.parse(key)));
        Ok(format.convert_rows(rows)?.remove(0))
    }

    /// The integer type whose bits a node has.
    fn storage_type(&self) -> DataType {
        match self.node_type.primitive_width() {
            _ if self.node_type.is_integer() => self.node_type.clone(),
            Some(4) => DataType::Int32,
            _ => self.key_type(),
        }
    }

    fn row_format(&self) -> Result<RowConverter> {
        RowConverter::new(vec![SortField::new(self.node_type.clone())])
    }

    /// `nodes` in exactly the type `target`. A struct with a NULL field becomes NULL.
    fn convert(&self, argument: &str, nodes: &dyn Array, target: &DataType) -> Result<ArrayRef> {
        if logical(nodes.data_type()).is_null() {
            return Ok(new_null_array(target, nodes.len()));
        }
        if is_string(target) {
            self.check_size(argument, nodes, target)?;
            return from_large_binary(&to_large_binary(nodes)?, target);
        }
        let mut nodes = decode(nodes)?;
        if let DataType::Struct(fields) = target {
            let (given, mut nulls) = (nodes.as_struct(), nodes.logical_nulls());
            for column in given.columns() {
                nulls = NullBuffer::union(nulls.as_ref(), column.logical_nulls().as_ref());
            }
            let columns = given.columns().iter().zip(fields).map(|(column, field)| {
                // What lies under a NULL struct is no node, and need not fit.
                let column = with_nulls(&decode(column)?, nulls.as_ref())?;
                self.convert(argument, &column, field.data_type())
            });
            let columns = columns.collect::<Result<Vec<_>>>()?;
            for column in &columns {
                nulls = NullBuffer::union(nulls.as_ref(), column.logical_nulls().as_ref());
            }
            return Ok(Arc::new(StructArray::try_new(
                fields.clone(),
                columns,
                nulls,
            )?));
        }
        if nodes.data_type().is_floating() {
            nodes = self.whole_floats(argument, &nodes)?;
        }
        cast_exactly(&nodes, target)?.map_err(|row| self.misfit(argument, &nodes, row))
    }

    fn whole_floats(&self, argument: &str, floats: &ArrayRef) -> Result<ArrayRef> {
        let too_large = |integers: &ArrayRef| {
            let mut values = integers.as_primitive::<Int64Type>().iter();
            values.position(|value| value.is_some_and(|n| n.unsigned_abs() > LARGEST_FLOAT))
        };
        let row = match cast_exactly(floats, &DataType::Int64)? {
            Ok(integers) => match too_large(&integers) {
                None => return Ok(integers),
                Some(row) => row,
            },
            Err(row) => row,
        };
        let fault = format!(
            "`{argument}` holds the float {}, but a float node must be a whole number within 2^53",
            show(floats, row)
        );
        Err(failed(self.function, fault))
    }

    fn check_size(&self, argument: &str, nodes: &dyn Array, target: &DataType) -> Result<()> {
        let DataType::FixedSizeBinary(size) = target else {
            return Ok(());
        };
        let (strings, nulls) = Strings::new(nodes, nodes.len())?;
        let mut rows = rows_of(nodes.len(), nulls.as_ref());
        match with_strings!(&strings, s => rows.find(|row| s.size(*row) != *size as usize)) {
            Some(row) => Err(self.misfit(argument, nodes, row)),
            None => Ok(()),
        }
    }

    fn misfit(&self, argument: &str, nodes: &dyn Array, row: usize) -> ArrowError {
        let (value, node_type) = (show(nodes, row), &self.node_type);
        let fault = format!("{value} in `{argument}` does not fit the nodes' type {node_type}");
        failed(self.function, fault)
    }
}

/// A value as an error shows it.
pub(crate) fn show(values: &dyn Array, row: usize) -> String {
    let mut text = array_value_to_string(values, row).unwrap_or_else(|error| format!("({error})"));
    if let Some((end, _)) = text.char_indices().nth(SHOWN) {
        text.replace_range(end.., "...");
    }
    text
}

pub(crate) fn to_large_binary(strings: &dyn Array) -> Result<ArrayRef> {
    let rows = strings.len();
    let (strings, nulls) = Strings::new(strings, rows)?;
    let copied = with_strings!(&strings, strings => {
        Offsets::<i64>::copy("graph", rows, strings.total_size(0..rows), strings.values(0..rows))
    });
    Ok(copied?.into_bytes(nulls))
}

fn from_large_binary(strings: &ArrayRef, target: &DataType) -> Result<ArrayRef> {
    match target {
        DataType::FixedSizeBinary(size) => {
            let values = strings.as_binary::<i64>().iter();
            let fixed = FixedSizeBinaryArray::try_from_sparse_iter_with_size(values, *size)?;
            Ok(Arc::new(fixed))
        }
        text if is_text(text) => cast(&cast(strings, &DataType::LargeUtf8)?, text),
        bytes => cast(strings, bytes),
    }
}

/// The same bits under another type of the same width.
fn retype(array: &ArrayRef, data_type: DataType) -> Result<ArrayRef> {
    if *array.data_type() == data_type {
        return Ok(Arc::clone(array));
    }
    let data = array.to_data().into_builder().data_type(data_type);
    Ok(make_array(data.build()?))
}

fn with_nulls(array: &ArrayRef, nulls: Option<&NullBuffer>) -> Result<ArrayRef> {
    match nulls {
        Some(nulls) => {
            let hidden = arrow_array::BooleanArray::new(!nulls.inner(), None);
            arrow_select::nullif::nullif(array, &hidden)
        }
        None => Ok(Arc::clone(array)),
    }
}
