//! Checking the columns of a call's relations against its function's signature.

use std::sync::Arc;

use arrow_array::new_empty_array;
use arrow_ord::ord::make_comparator;
use arrow_schema::{DataType, Schema, SchemaRef, SortOptions};

use super::node_keys::NodeKeys;
use super::node_type::{ACCEPTED, common_type, own_type};
use super::signature::{Algorithm, EdgeColumn, SecondRelation};
use super::weights::{WeightType, Weights};
use crate::error::{Result, check_named, find_column, invalid, wrong_type};
use crate::layout::{element_field, logical};

/// Where a call finds what it reads, and in which types.
#[derive(Debug)]
pub(super) struct Binding {
    pub(super) keys: NodeKeys,
    /// The two ends, and then any further column.
    pub(super) edge_columns: Vec<usize>,
    /// How that further column, or else the durations, are read. Sort keys have none.
    pub(super) weights: Option<Weights>,
    /// Whether the sources are one list, rather than a column of nodes.
    pub(super) sources_are_listed: bool,
    pub(super) schema: SchemaRef,
}

impl Binding {
    pub(super) fn try_new(
        algorithm: &dyn Algorithm,
        edges: &Schema,
        second: Option<&Schema>,
    ) -> Result<Self> {
        let signature = algorithm.signature();
        let function = signature.name;
        let [from, to, ..] = &edges.fields()[..] else {
            let only = edges.fields().first();
            let got = only.map_or("none".into(), |only| format!("only `{}`", only.name()));
            let fault = format!("`edges` must have at least two columns, from and to, got {got}");
            return Err(invalid(function, fault));
        };
        check_named(function, "edges", &edges.fields()[..2])?;
        check_ends_come_first(function, edges)?;
        let mut binding = Self {
            keys: NodeKeys {
                function,
                node_type: common_type(function, from, to)?,
            },
            edge_columns: vec![0, 1],
            weights: None,
            sources_are_listed: false,
            schema: Arc::new(Schema::empty()),
        };
        binding.bind_second(signature.second, second)?;
        if let Some(column) = signature.edge_column {
            binding.bind_edge_column(column, edges)?;
        }
        let (nodes, weights) = (&binding.keys.node_type, binding.weight_type());
        algorithm.check(weights)?;
        let fields =
            (signature.columns.iter()).map(|(name, column)| column.field(name, nodes, weights));
        binding.schema = Arc::new(Schema::new(Vec::from_iter(fields)));
        Ok(binding)
    }

    /// The type of distances, times or quantities. With no weights, an edge counts as the integer 1.
    pub(super) fn weight_type(&self) -> WeightType {
        self.weights
            .map_or(WeightType::Integer, Weights::result_type)
    }

    fn bind_second(&mut self, expected: SecondRelation, given: Option<&Schema>) -> Result<()> {
        let function = self.keys.function;
        let refuse = |fault: &str| Err(invalid(function, fault));
        match (expected, given.map(|schema| &schema.fields()[..])) {
            (SecondRelation::None, None) => Ok(()),
            (SecondRelation::None, Some(_)) => refuse("there is no `sources` argument"),
            (SecondRelation::Sources { if_missing, .. }, None) => if_missing.map_or(Ok(()), refuse),
            (SecondRelation::Sources { .. }, Some([column])) => {
                let element = element_field(column.data_type())
                    .filter(|_| !logical(column.data_type()).is_null());
                self.sources_are_listed = element.is_some();
                self.bind_nodes("sources", element.as_ref().unwrap_or(column).data_type())
            }
            (SecondRelation::Sources { .. }, Some(columns)) => refuse(&format!(
                "`sources` must have one column, got {}",
                columns.len()
            )),
            (SecondRelation::Durations, None) => refuse("`durations` is missing"),
            (SecondRelation::Durations, Some([node, duration])) => {
                self.weights = Some(Weights::try_new(
                    function,
                    "duration",
                    false,
                    duration.data_type(),
                )?);
                self.bind_nodes("durations", node.data_type())
            }
            (SecondRelation::Durations, Some(columns)) => refuse(&format!(
                "`durations` must have two columns, node and duration, got {}",
                columns.len()
            )),
        }
    }

    fn bind_nodes(&mut self, argument: &str, given: &DataType) -> Result<()> {
        if self.keys.node_type.is_null() {
            self.keys.node_type = own_type(given)
                .ok_or_else(|| wrong_type(self.keys.function, argument, ACCEPTED, given))?;
        }
        self.keys.check(argument, given)
    }

    fn bind_edge_column(&mut self, column: EdgeColumn, edges: &Schema) -> Result<()> {
        let function = self.keys.function;
        let (option, name) = match column {
            EdgeColumn::SortKey(name) => ("order_by", name),
            EdgeColumn::Weight(name) => ("weight", name),
            EdgeColumn::Quantity(name) => ("quantity", name),
        };
        let index = find_column(function, option, "edges", edges, name)?;
        self.edge_columns.push(index);
        let data_type = edges.field(index).data_type();
        if let EdgeColumn::SortKey(_) = column {
            let sample = new_empty_array(logical(data_type));
            return match make_comparator(&sample, &sample, SortOptions::default()) {
                Ok(_) => Ok(()),
                Err(_) => Err(wrong_type(
                    function,
                    option,
                    "a column that can be sorted",
                    data_type,
                )),
            };
        }
        let signed = matches!(column, EdgeColumn::Quantity(_));
        self.weights = Some(Weights::try_new(function, option, signed, data_type)?);
        Ok(())
    }
}

/// Refuses `id, source, target`, whose edges would lead from `id` to `source`.
fn check_ends_come_first(function: &str, edges: &Schema) -> Result<()> {
    let names = Vec::from_iter(edges.fields().iter().map(|field| field.name().as_str()));
    // Either way round, since putting the target first is how a graph is reversed.
    if are_ends(names[0], names[1]) || are_ends(names[1], names[0]) {
        return Ok(());
    }
    let mut pairs = names
        .iter()
        .flat_map(|from| names.iter().map(move |to| (*from, *to)));
    let Some((from, to)) = pairs.find(|(from, to)| are_ends(from, to)) else {
        return Ok(());
    };
    let others = names.iter().filter(|name| ![from, to].contains(name));
    let columns = Vec::from_iter([&from, &to].into_iter().chain(others).map(|name| {
        let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_';
        match name.chars().all(is_plain) && !["from", "to"].contains(name) {
            true => (*name).to_owned(),
            false => format!("\"{}\"", name.replace('"', "\"\"")),
        }
    }));
    let fault = format!(
        "the first two columns of `edges` are its ends, and here they are `{}` and `{}`, not `{from}` \
         and `{to}`. Put the ends first, as in (SELECT {} FROM ...), or select only the columns that \
         you mean",
        names[0],
        names[1],
        columns.join(", ")
    );
    Err(invalid(function, fault))
}

/// Whether these are usual names for the two ends of an edge, as `src_id` and `dst_id` are.
fn are_ends(from: &str, to: &str) -> bool {
    const USUAL: [(&str, &str); 4] = [
        ("source", "target"),
        ("src", "dst"),
        ("from", "to"),
        ("parent", "child"),
    ];
    let (from, to) = (from.to_lowercase(), to.to_lowercase());
    USUAL.iter().any(|(first, second)| {
        let rest = from.strip_prefix(first);
        // `from_date` and `to_date` say when an edge holds, and not what it joins.
        rest.is_some_and(|rest| !rest.contains("date") && !rest.contains("time"))
            && rest == to.strip_prefix(second)
    })
}
