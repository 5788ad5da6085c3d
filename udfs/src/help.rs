//! A function's parameters and documentation, in one place for planning and for `\h`.

use datafusion::arrow::error::ArrowError;
use datafusion::common::{DataFusionError, exec_datafusion_err};
use datafusion::logical_expr::{DocSection, Documentation};

use crate::error::{advise, from_kernel};
use crate::parameter::Parameter;

/// What a function is called, takes and does.
#[derive(Debug)]
pub struct Help {
    /// Its name in SQL and Python.
    pub name: &'static str,
    /// What it gives.
    pub description: &'static str,
    /// Those that take rows come before the options.
    pub parameters: &'static [Parameter],
    /// How many of the first parameters must be given.
    pub required: usize,
    /// For an error that contains the first text, the second says what to do about it in SQL.
    pub advice: &'static [(&'static str, &'static str)],
    /// A statement, and after `--` its result.
    pub example: &'static str,
}

impl Help {
    /// The call's shape, with optional parameters in brackets. Those from `named_from` on can only
    /// be passed by name.
    pub(crate) fn syntax(&self, named_from: usize) -> String {
        let mut syntax = format!("{}(", self.name);
        for (i, parameter) in self.parameters.iter().enumerate() {
            let (name, arrow) = (parameter.name, if i < named_from { "" } else { " => ..." });
            syntax += &match i {
                0 => name.to_owned(),
                _ if i < self.required || parameter.is_required => format!(", {name}{arrow}"),
                _ => format!(" [, {name}{arrow}]"),
            };
        }
        syntax + ")"
    }

    /// A kernel's error as DataFusion's, with this function's advice.
    pub(crate) fn explain(&self, error: ArrowError) -> DataFusionError {
        self.add_to(from_kernel(error))
    }

    /// `error` with this function's advice, and with its name where Arrow or the pool could not give that.
    pub(crate) fn add_to(&self, error: DataFusionError) -> DataFusionError {
        const OUT_OF_MEMORY: &str = "needs more than the memory limit, and cannot spill. Raise the limit, \
            or give it fewer rows.";
        let name = self.name;
        match error {
            DataFusionError::ArrowError(cause, _)
                if matches!(*cause, ArrowError::OffsetOverflowError(_)) =>
            {
                exec_datafusion_err!(
                    "{name}: one batch's result is past the limit of 2^31 - 1 bytes or elements. \
                     Lower datafusion.execution.batch_size"
                )
            }
            DataFusionError::ResourcesExhausted(detail)
                if detail.contains(&format!("for {name} ")) && !detail.contains(OUT_OF_MEMORY) =>
            {
                DataFusionError::ResourcesExhausted(format!("{name} {OUT_OF_MEMORY} {detail}"))
            }
            // The code that all kernels share does not know which one it serves.
            DataFusionError::Execution(ref message)
                if let Some(fault) = message.strip_prefix("ragged:") =>
            {
                exec_datafusion_err!("{name}:{fault}")
            }
            other => advise(other, self.advice),
        }
    }

    pub(crate) fn documentation(&self, syntax: String) -> Documentation {
        let section = DocSection {
            include: true,
            label: "Ragged Functions",
            description: None,
        };
        let builder = Documentation::builder(section, self.description, syntax)
            .with_sql_example(format!("```sql\n{}\n```", self.example));
        (self.parameters.iter())
            .fold(builder, |builder, parameter| {
                builder.with_argument(parameter.name, parameter.description)
            })
            .build()
    }
}
