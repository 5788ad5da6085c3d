//! What an algorithm is given: the graph, and its arguments as ids.

use std::sync::{Arc, Mutex};

use arrow_array::ArrayRef;

use super::argument::Role;
use super::binding::{Binding, BoundArgument, Strangers};
use super::signature::Signature;
use crate::error::{Result, failed, invalid};
use crate::graph::build::{
    Block, CHUNK, Collector, Decimals, Edges, NONE, Nodes, Numbers, View, WeightType, read_numbers,
    show, sort_by, valid,
};
use crate::graph::output::{RowStream, Share};
use crate::graph::search::{Neighbourhood, Radius};
use crate::layout::Lists;
use crate::monitor::Reservation;
use crate::parallel::{for_each, lock};

/// One graph function with its options.
pub(crate) trait Algorithm {
    fn signature(&self) -> Signature<'_>;

    /// Checks the options against each other and the type of the weights, before any row is read.
    fn check(&self, _: WeightType) -> Result<()> {
        Ok(())
    }

    /// The result, as one stream of rows, or as several that may run on separate threads.
    fn run(&self, input: Input) -> Result<Vec<RowStream>>;
}

pub(crate) struct Input<'a> {
    binding: &'a Binding,
    edges: &'a Edges,
    /// In the order of their list, or else ascending. They may repeat.
    pub(crate) sources: Option<Vec<u32>>,
    pub(crate) targets: Option<Vec<u32>>,
    pub(crate) source_filter: Option<Vec<u32>>,
    /// They may repeat.
    pub(crate) pairs: Vec<[u32; 2]>,
    pub(crate) durations: Durations,
    /// The types of the results that come from the edges' values, and from the numbers found by row.
    pub(crate) weight_type: WeightType,
    pub(crate) row_number_type: WeightType,
    /// No later row will be read. An error must be found all the same.
    pub(crate) limit: usize,
    /// Whether a column of lists will be read.
    pub(crate) with_paths: bool,
    /// No column after so many will be read.
    pub(crate) columns_read: usize,
    pub(crate) share: Share,
    pub(crate) reservation: Reservation,
}

#[derive(Default)]
pub(crate) struct Durations {
    pub(crate) nodes: Vec<u32>,
    pub(crate) values: Vec<u64>,
    pub(crate) decimals: Arc<Decimals>,
}

impl Binding {
    /// Adds the arguments' values that are to be nodes, whether or not an edge has them.
    pub(crate) fn declare_nodes(&self, collector: &Collector) -> Result<()> {
        let declared = self
            .arguments
            .iter()
            .filter(|argument| argument.strangers == Strangers::Added);
        for argument in declared {
            for columns in self.node_columns(argument)? {
                (columns.iter())
                    .try_for_each(|nodes| collector.add_nodes(argument.rows.role.name(), nodes))?;
            }
        }
        Ok(())
    }

    /// For each batch of `argument`, its columns of nodes.
    fn node_columns(&self, argument: &BoundArgument) -> Result<Vec<Vec<ArrayRef>>> {
        let (function, rows, name) = (
            self.keys.function,
            &argument.rows,
            argument.rows.role.name(),
        );
        if argument.is_list
            && rows
                .batches
                .iter()
                .map(|batch| batch.num_rows())
                .sum::<usize>()
                > 1
        {
            return Err(failed(
                function,
                format!("`{name}` holds more than one list"),
            ));
        }
        let batches = rows.batches.iter().filter(|batch| batch.num_rows() > 0);
        let columns = batches.map(|batch| {
            let mut pairs = batch.columns().iter().zip(rows.schema.fields());
            if batch.num_columns() != rows.schema.fields().len()
                || pairs
                    .any(|(column, field)| !column.data_type().equals_datatype(field.data_type()))
            {
                return Err(invalid(
                    function,
                    format!("`{name}` differs from its schema"),
                ));
            }
            Ok(match argument.is_list {
                true => vec![Lists::new(batch.column(0), 1)?.elements],
                false => batch.columns()[..1 + usize::from(rows.role == Role::Pairs)].to_vec(),
            })
        });
        columns.collect()
    }
}

impl<'a> Input<'a> {
    /// `None` if an argument has a value that is to be a lone node, and that `edges` does not have.
    pub(crate) fn try_new(
        binding: &'a Binding,
        edges: &'a Edges,
        reservation: Reservation,
    ) -> Result<Option<Self>> {
        let mut input = Self {
            binding,
            edges,
            sources: None,
            targets: None,
            source_filter: None,
            pairs: Vec::new(),
            durations: Durations::default(),
            weight_type: binding.weight_type(),
            row_number_type: binding.row_number_type(),
            limit: usize::MAX,
            with_paths: true,
            columns_read: usize::MAX,
            share: Share::ALL,
            reservation,
        };
        edges.check_numbers(binding.keys.function, &binding.layout, &input.reservation)?;
        for argument in &binding.arguments {
            let Some(mut ids) = input.find(argument)? else {
                return Ok(None);
            };
            match argument.rows.role {
                Role::Sources if !argument.is_list => {
                    sort_by(&mut ids, &input.reservation, u32::cmp)?;
                    input.sources = Some(ids);
                }
                Role::Sources => input.sources = Some(ids),
                Role::Targets => input.targets = Some(ids),
                Role::SourceFilter => input.source_filter = Some(ids),
                Role::Pairs => input.pairs = ids.as_chunks().0.to_vec(),
                Role::Durations => input.durations = input.read_durations(argument, ids)?,
            }
        }
        Ok(Some(input))
    }

    /// The ids of the nodes in `argument`, row by row, without the rows that have a NULL.
    fn find(&mut self, argument: &BoundArgument) -> Result<Option<Vec<u32>>> {
        let (batches, name) = (
            self.binding.node_columns(argument)?,
            argument.rows.role.name(),
        );
        let total = batches
            .iter()
            .flatten()
            .map(|nodes| nodes.len())
            .sum::<usize>();
        self.reservation.grow(8 * total)?;
        let chunks = batches.iter().flat_map(|columns| {
            let (rows, starts) = (columns[0].len(), (0..columns[0].len()).step_by(CHUNK));
            starts.map(move |start| {
                Vec::from_iter(
                    columns
                        .iter()
                        .map(|nodes| nodes.slice(start, CHUNK.min(rows - start))),
                )
            })
        });
        let mut chunks = Vec::from_iter(chunks.map(|columns| (columns, Ok(Vec::new()))));
        let (keys, nodes) = (&self.binding.keys, &self.edges.nodes);
        // The errors are looked at afterwards, so that the first one is given on any number of threads.
        for_each(&self.reservation, chunks.iter_mut(), |(columns, found)| {
            let encoded = columns.iter().map(|column| keys.encode(name, column));
            *found = encoded.collect::<Result<Vec<_>>>().and_then(|encoded| {
                find_rows(nodes, &encoded, |side, row| match argument.strangers {
                    Strangers::Refused => {
                        let fault =
                            format!("{} is not a node of the graph", show(&columns[side], row));
                        Err(failed(keys.function, fault))
                    }
                    _ => Ok(()),
                })
            });
            Ok(())
        })?;
        let mut ids = Vec::with_capacity(total);
        for (_, found) in chunks {
            ids.extend(found?);
        }
        if argument.strangers == Strangers::Ignored {
            ids.retain(|id| *id != NONE);
        }
        Ok((!ids.contains(&NONE)).then_some(ids))
    }

    fn read_durations(&mut self, argument: &BoundArgument, nodes: Vec<u32>) -> Result<Durations> {
        self.reservation.grow(8 * nodes.len())?;
        let (keys, decimals) = (
            &self.binding.keys,
            Mutex::new(Decimals::new(&self.reservation)),
        );
        let mut values = Vec::with_capacity(nodes.len());
        for (batch, weights) in argument
            .rows
            .batches
            .iter()
            .zip(self.binding.durations.iter().cycle())
        {
            self.reservation.check()?;
            let (owners, is_task) = (
                &batch.columns()[..1],
                valid(&keys.encode("durations", batch.column(0))?),
            );
            values.extend(read_numbers(
                keys.function,
                owners,
                batch.column(1),
                &is_task,
                *weights,
                &decimals,
            )?);
        }
        let mut decimals = std::mem::take(&mut *lock(&decimals));
        if let WeightType::Decimal(scale) = self.weight_type {
            decimals.scale = scale;
        }
        let decimals = Arc::new(decimals);
        Ok(Durations {
            nodes,
            values,
            decimals,
        })
    }

    /// The whole graph, as the function's signature has it. This or [`Input::blocks`] is called once.
    pub(crate) fn graph(&self) -> Result<View> {
        (self.edges).view(
            self.binding.keys.function,
            &self.binding.layout,
            &self.reservation,
        )
    }

    /// As much of `graph` as lies within `radius` of the sources, or more. The arguments are renumbered to fit.
    pub(crate) fn narrow(&mut self, graph: View, radius: Radius) -> Result<View> {
        let part = self
            .sources
            .as_ref()
            .map(|sources| Neighbourhood::of(&graph, sources, radius));
        let Some(part) = part.transpose()?.flatten() else {
            return Ok(graph);
        };
        let arguments = [
            &mut self.sources,
            &mut self.targets,
            &mut self.source_filter,
        ];
        arguments
            .into_iter()
            .flatten()
            .for_each(|nodes| part.renumber(nodes));
        Ok(part.graph)
    }

    /// All that the sources reach, or more.
    pub(crate) fn reached(&mut self) -> Result<View> {
        self.narrow(self.graph()?, Radius::Depth(None))
    }

    pub(crate) fn nodes(&self) -> &Arc<Nodes> {
        &self.edges.nodes
    }

    /// Whether the graph is kept, so that its edges are grouped by node already.
    pub(crate) fn is_grouped(&self) -> bool {
        self.edges.is_grouped()
    }

    /// The edges in no order, for a function that needs no adjacency.
    pub(crate) fn blocks(&self) -> Result<Vec<Block>> {
        self.edges.blocks(None, false, &self.reservation)
    }

    /// The column that `edge_id` names, by row.
    pub(crate) fn edge_ids(&self) -> Result<Option<ArrayRef>> {
        let column = self.binding.layout.edge_id;
        (column.map(|column| self.edges.columns.whole(column, &self.reservation))).transpose()
    }

    pub(crate) fn row_numbers(&self) -> Result<Option<Arc<Numbers>>> {
        let (function, column) = (self.binding.keys.function, self.binding.layout.row_numbers);
        (column.map(|column| {
            self.edges
                .columns
                .numbers(function, column, &self.reservation)
        }))
        .transpose()
    }
}

/// The ids of the rows of `keys` that have no NULL, side by side. `on_stranger` is told the column and
/// the row of each key that is no node.
fn find_rows(
    nodes: &Nodes,
    keys: &[ArrayRef],
    on_stranger: impl Fn(usize, usize) -> Result<()>,
) -> Result<Vec<u32>> {
    let (mut sides, mut is_whole) = (vec![vec![0; keys[0].len()]; keys.len()], valid(&keys[0]));
    for (keys, ids) in keys.iter().zip(&mut sides) {
        nodes.find(keys, ids)?;
        is_whole = &is_whole & &valid(keys);
    }
    let mut found = Vec::with_capacity(keys.len() * keys[0].len());
    for row in is_whole.set_indices() {
        for (side, ids) in sides.iter().enumerate() {
            if ids[row] == NONE {
                on_stranger(side, row)?;
            }
            found.push(ids[row]);
        }
    }
    Ok(found)
}
