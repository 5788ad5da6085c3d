//! Which columns of a table difference's `x` or `y` are compared.

use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, StructArray};
use arrow_schema::{DataType, FieldRef, Schema};

use crate::equality::check_uuids;
use crate::error::{Result, find_column, invalid, wrong_type};

/// The columns of `x` or `y`, and which of them are compared.
#[derive(Debug)]
pub(super) struct Relation {
    argument: &'static str,
    types: Vec<DataType>,
    pub(super) key_columns: Vec<usize>,
    pub(super) key_fields: Vec<FieldRef>,
}

impl Relation {
    /// Without `keys`, the first column is compared.
    pub(super) fn try_new(
        function: &str,
        argument: &'static str,
        schema: &Schema,
        keys: Option<&[String]>,
    ) -> Result<Self> {
        let mut key_columns = Vec::from_iter(keys.is_none().then_some(0));
        for name in keys.into_iter().flatten() {
            let column = find_column(function, "keys", argument, schema, name)?;
            if key_columns.contains(&column) {
                return Err(invalid(function, format!("`keys` names '{name}' twice")));
            }
            key_columns.push(column);
        }
        let nullable = |column: &usize| Arc::new(schema.field(*column).clone().with_nullable(true));
        Ok(Self {
            argument,
            types: schema
                .fields()
                .iter()
                .map(|field| field.data_type().clone())
                .collect(),
            key_fields: key_columns.iter().map(nullable).collect(),
            key_columns,
        })
    }

    /// Several columns are compared as one struct.
    pub(super) fn key_type(&self) -> DataType {
        match &self.key_fields[..] {
            [only] => only.data_type().clone(),
            several => DataType::Struct(several.into()),
        }
    }

    /// The keys of `batch`, to compare with those of the `other` relation.
    pub(super) fn keys(
        &self,
        function: &str,
        batch: &RecordBatch,
        other: &Self,
    ) -> Result<ArrayRef> {
        let (argument, expected, got) = (self.argument, self.types.len(), batch.num_columns());
        if got != expected {
            return Err(invalid(
                function,
                format!("`{argument}` must have {expected} columns, got {got}"),
            ));
        }
        let mut pairs = self.types.iter().zip(batch.columns());
        if let Some((expected, got)) = pairs.find(|(expected, got)| *expected != got.data_type()) {
            return Err(wrong_type(
                function,
                argument,
                &expected.to_string(),
                got.data_type(),
            ));
        }
        let mut keys = Vec::from_iter(
            self.key_columns
                .iter()
                .map(|i| Arc::clone(batch.column(*i))),
        );
        for (column, field) in keys.iter().zip(&other.key_fields) {
            check_uuids(function, column, field.data_type())?;
        }
        match keys.len() {
            1 => Ok(keys.remove(0)),
            _ => Ok(Arc::new(StructArray::try_new(
                self.key_fields.as_slice().into(),
                keys,
                None,
            )?)),
        }
    }
}
