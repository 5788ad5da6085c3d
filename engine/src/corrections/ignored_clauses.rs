//! Some clauses are parsed and then ignored, so that the query answers another question.
//!
//! The planner matches the syntax tree with `..`, and never looks at them.
//! <https://docs.rs/datafusion-sql/55.3.0/src/datafusion_sql/relation/mod.rs.html>

use std::ops::ControlFlow;

use datafusion::common::{DataFusionError, plan_datafusion_err};
use datafusion::sql::sqlparser::ast::{
    GroupByExpr, JoinConstraint, JoinOperator, PipeOperator, Query, Select, SelectItem,
    TableFactor, VisitorMut,
};

pub(super) struct Refuse;

/// Each is whether the query has a clause, the clause, and what to write instead.
fn refuse_any(clauses: &[(bool, &str, &str)]) -> ControlFlow<DataFusionError> {
    match clauses.iter().find(|(is_there, ..)| *is_there) {
        Some((_, clause, advice)) => {
            ControlFlow::Break(plan_datafusion_err!("{clause} is not supported. {advice}"))
        }
        None => ControlFlow::Continue(()),
    }
}

impl VisitorMut for Refuse {
    type Break = DataFusionError;

    fn pre_visit_query(&mut self, query: &mut Query) -> ControlFlow<DataFusionError> {
        let shares_a_key = query.pipe_operators.iter().any(|operator| {
            use JoinConstraint::{Natural, Using};
            use JoinOperator::{FullOuter, Left, LeftOuter, Right, RightOuter};
            matches!(operator, PipeOperator::Join(join) if matches!(&join.join_operator,
                Left(on) | LeftOuter(on) | Right(on) | RightOuter(on) | FullOuter(on)
                    if matches!(on, Using(_) | Natural)))
        });
        refuse_any(&[
            (query.settings.is_some(), "SETTINGS", "Use SET"),
            (query.format_clause.is_some(), "FORMAT", "Use COPY ... TO"),
            (
                query.for_clause.is_some(),
                "FOR JSON or XML",
                "Use COPY ... TO",
            ),
            (
                shares_a_key,
                "An outer join with USING after |>",
                "Join with ON",
            ),
        ])
    }

    fn pre_visit_select(&mut self, select: &mut Select) -> ControlFlow<DataFusionError> {
        let (GroupByExpr::All(modifiers) | GroupByExpr::Expressions(_, modifiers)) =
            &select.group_by;
        let has_ilike = select.projection.iter().any(|item| {
            matches!(item, SelectItem::Wildcard(options) | SelectItem::QualifiedWildcard(_, options)
                if options.opt_ilike.is_some())
        });
        refuse_any(&[
            (
                !modifiers.is_empty(),
                "GROUP BY ... WITH",
                "Write GROUP BY ROLLUP (...), CUBE (...) or GROUPING SETS (...)",
            ),
            (select.prewhere.is_some(), "PREWHERE", "Write WHERE"),
            (
                !select.connect_by.is_empty(),
                "CONNECT BY",
                "Use graph_dfs or WITH RECURSIVE",
            ),
            (
                select.exclude.is_some(),
                "EXCLUDE after a list",
                "Write * EXCLUDE (...)",
            ),
            (has_ilike, "* ILIKE", "Name the columns"),
        ])
    }

    fn pre_visit_table_factor(&mut self, table: &mut TableFactor) -> ControlFlow<DataFusionError> {
        let sample = |is_there| (is_there, "TABLESAMPLE", "Write WHERE random() < 0.1");
        let ordinality = |is_there| (is_there, "WITH ORDINALITY", "Use row_number()");
        match table {
            TableFactor::Table {
                sample: size,
                with_ordinality,
                version,
                partitions,
                ..
            } => refuse_any(&[
                sample(size.is_some()),
                ordinality(*with_ordinality),
                (
                    version.is_some(),
                    "A version of a table",
                    "Name that version's files",
                ),
                (
                    !partitions.is_empty(),
                    "PARTITION (...)",
                    "Filter with WHERE",
                ),
            ]),
            TableFactor::Derived { sample: size, .. } => refuse_any(&[sample(size.is_some())]),
            TableFactor::Function {
                with_ordinality, ..
            } => refuse_any(&[ordinality(*with_ordinality)]),
            _ => ControlFlow::Continue(()),
        }
    }
}
