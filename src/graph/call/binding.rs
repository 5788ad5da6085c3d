//! Checking the columns of a call's relations against its function's signature.

use std::sync::Arc;

use arrow_array::new_empty_array;
use arrow_ord::ord::make_comparator;
use arrow_schema::{DataType, Field, Schema, SchemaRef, SortOptions};

use super::argument::{Argument, Role};
use super::signature::{ColumnType, MustBeNodes, Signature, list_of};
use crate::error::{Result, check_named, find_column, invalid, wrong_type};
use crate::graph::build::{
    ACCEPTED, Layout, Measure, NodeKeys, NumberColumn, WeightType, Weights, common_type, own_type,
};
use crate::layout::{element_field, logical};

/// Where a call finds what it reads, and in which types.
#[derive(Debug)]
pub(crate) struct Binding {
    pub(crate) keys: NodeKeys,
    pub(crate) layout: Layout,
    pub(super) durations: Option<Weights>,
    pub(super) arguments: Vec<BoundArgument>,
    pub(crate) schema: SchemaRef,
}

#[derive(Debug)]
pub(super) struct BoundArgument {
    pub(super) rows: Argument,
    /// Whether it is one list, rather than a column of nodes.
    pub(super) is_list: bool,
    pub(super) strangers: Strangers,
}

/// What becomes of an argument's value that is in no row of `edges`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Strangers {
    /// It becomes a lone node.
    Added,
    Refused,
    Ignored,
}

/// The keys of the nodes in `edges`, once its first two columns are checked.
pub(crate) fn node_keys(function: &'static str, edges: &Schema) -> Result<NodeKeys> {
    let [from, to, ..] = &edges.fields()[..] else {
        let only = edges.fields().first();
        let got = only.map_or("none".into(), |only| format!("only `{}`", only.name()));
        let fault = format!("`edges` must have at least two columns, from and to, got {got}");
        return Err(invalid(function, fault));
    };
    check_named(function, "edges", &edges.fields()[..2])?;
    check_ends_come_first(function, edges)?;
    let node_type = common_type(function, from, to)?;
    Ok(NodeKeys {
        function,
        node_type,
    })
}

impl Binding {
    pub(crate) fn try_new(
        signature: &Signature,
        edges: &Schema,
        arguments: Vec<Argument>,
    ) -> Result<Self> {
        let function = signature.name;
        let mut binding = Self {
            keys: node_keys(function, edges)?,
            layout: Layout::default(),
            durations: None,
            arguments: Vec::new(),
            schema: Arc::new(Schema::empty()),
        };
        for argument in arguments {
            binding.bind_argument(signature, argument)?;
        }
        let is_missing = |role| {
            !binding
                .arguments
                .iter()
                .any(|argument| argument.rows.role == role)
        };
        if let Some(fault) = signature.sources.and_then(|sources| sources.if_missing)
            && is_missing(Role::Sources)
        {
            return Err(invalid(function, fault));
        }
        for role in [Role::Pairs, Role::Durations] {
            if signature.roles.contains(&role) && is_missing(role) {
                return Err(invalid(function, format!("`{}` is missing", role.name())));
            }
        }
        binding.layout = layout(signature, edges)?;
        binding.agree_on_times()?;
        binding.schema = binding.result_schema(signature, edges);
        Ok(binding)
    }

    /// The type of distances, times or quantities. With no weights, an edge counts as the integer 1.
    pub(crate) fn weight_type(&self) -> WeightType {
        let weights = self
            .durations
            .or(self.layout.numbers.map(|column| column.weights));
        weights.map(Weights::result_type).unwrap_or_default()
    }

    pub(super) fn row_number_type(&self) -> WeightType {
        let column = self.layout.row_numbers;
        column
            .map(|column| column.weights.result_type())
            .unwrap_or_default()
    }

    fn bind_argument(&mut self, signature: &Signature, rows: Argument) -> Result<()> {
        let (function, role, name) = (signature.name, rows.role, rows.role.name());
        let refuse = |fault: String| Err(invalid(function, fault));
        if !(signature.roles.contains(&role)
            || role == Role::Sources && signature.sources.is_some())
        {
            return refuse(format!("there is no `{name}` argument"));
        }
        if self.arguments.iter().any(|other| other.rows.role == role) {
            return refuse(format!("`{name}` is given twice"));
        }
        let (mut is_list, count) = (false, rows.schema.fields().len());
        match (role, &rows.schema.fields()[..]) {
            (Role::Pairs, [source, target, ..]) => {
                self.bind_nodes(name, source.data_type())?;
                self.bind_nodes(name, target.data_type())?;
            }
            (Role::Pairs, _) => {
                return refuse(format!(
                    "`pairs` must have two columns, source and target, got {count}"
                ));
            }
            (Role::Durations, [node, duration]) => {
                self.durations = Some(Weights::try_new(
                    function,
                    Measure::Duration,
                    duration.data_type(),
                )?);
                self.bind_nodes(name, node.data_type())?;
            }
            (Role::Durations, _) => {
                return refuse(format!(
                    "`durations` must have two columns, node and duration, got {count}"
                ));
            }
            (_, [column]) => {
                let element = element_field(column.data_type())
                    .filter(|_| !logical(column.data_type()).is_null());
                is_list = element.is_some();
                self.bind_nodes(name, element.as_ref().unwrap_or(column).data_type())?;
            }
            _ => return refuse(format!("`{name}` must have one column, got {count}")),
        }
        let must_be_nodes = signature.sources.unwrap_or_default().must_be_nodes;
        let strangers = match (role, must_be_nodes) {
            (Role::Sources, MustBeNodes::All) | (Role::Targets, _) if rows.is_written => {
                Strangers::Refused
            }
            (Role::Sources, MustBeNodes::UnlessListed) if rows.is_written && !is_list => {
                Strangers::Refused
            }
            (Role::Targets | Role::SourceFilter, _) => Strangers::Ignored,
            _ => Strangers::Added,
        };
        self.arguments.push(BoundArgument {
            rows,
            is_list,
            strangers,
        });
        Ok(())
    }

    fn bind_nodes(&mut self, argument: &str, given: &DataType) -> Result<()> {
        if self.keys.node_type.is_null() {
            self.keys.node_type = own_type(given)
                .ok_or_else(|| wrong_type(self.keys.function, argument, ACCEPTED, given))?;
        }
        self.keys.check(argument, given)
    }

    /// Has lags and durations read in one type.
    fn agree_on_times(&mut self) -> Result<()> {
        if let (Some(durations), Some(lags)) = (&mut self.durations, &mut self.layout.numbers) {
            let (a, b) = (durations.weight_type, lags.weights.weight_type);
            let fault = || {
                format!(
                    "the durations are {} and `lag` is {}, which cannot be added",
                    a.data_type(),
                    b.data_type()
                )
            };
            durations.weight_type = a
                .common(b)
                .ok_or_else(|| invalid(self.keys.function, fault()))?;
            lags.weights.weight_type = durations.weight_type;
        }
        Ok(())
    }

    fn result_schema(&self, signature: &Signature, edges: &Schema) -> SchemaRef {
        let nodes = &self.keys.node_type;
        let columns = signature.columns.iter().map(|(name, column)| {
            let data_type = match column {
                ColumnType::Node => nodes.clone(),
                ColumnType::Count => DataType::Int64,
                ColumnType::Weight => self.weight_type().data_type(),
                ColumnType::RowNumber => self.row_number_type().data_type(),
                ColumnType::Flag => DataType::Boolean,
                ColumnType::Path => list_of(nodes),
            };
            (*name, data_type)
        });
        let ids = (self.layout.edge_id)
            .map(|id| ("edges", list_of(logical(edges.field(id).data_type()))));
        let fields = columns.chain(ids).map(|(name, data_type)| {
            let is_nullable = data_type.is_null() || signature.nullable.contains(&name);
            Field::new(name, data_type, is_nullable)
        });
        Arc::new(Schema::new(Vec::from_iter(fields)))
    }
}

fn layout(signature: &Signature, edges: &Schema) -> Result<Layout> {
    let function = signature.name;
    let sortable = |option, name| {
        let position = find_column(function, option, "edges", edges, name)?;
        let data_type = edges.field(position).data_type();
        let sample = new_empty_array(logical(data_type));
        match make_comparator(&sample, &sample, SortOptions::default()) {
            Ok(_) => Ok(position),
            Err(_) => Err(wrong_type(
                function,
                option,
                "a column that can be sorted",
                data_type,
            )),
        }
    };
    let numbers = |(measure, name): (Measure, &str)| -> Result<_> {
        let position = find_column(function, measure.noun(), "edges", edges, name)?;
        let weights = Weights::try_new(function, measure, edges.field(position).data_type())?;
        Ok(NumberColumn { position, weights })
    };
    Ok(Layout {
        direction: signature.direction,
        order: signature.order,
        order_by: (signature.order_by.map(|name| sortable("order_by", name))).transpose()?,
        edge_id: (signature.edge_id.map(|name| sortable("edge_id", name))).transpose()?,
        numbers: signature.numbers.map(numbers).transpose()?,
        row_numbers: signature.row_numbers.map(numbers).transpose()?,
    })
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
