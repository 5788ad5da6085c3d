//! A table function, and one with its options.

use std::fmt::{self, Display, Formatter};
use std::sync::Arc;

use datafusion::arrow::datatypes::SchemaRef;
use datafusion::arrow::error::ArrowError;
use datafusion::common::{DataFusionError, Result, ScalarValue, plan_datafusion_err};
use datafusion::logical_expr::Documentation;

use super::operator::Operator;
use crate::error::advise;
use crate::help::Help;
use crate::options::Options;
use crate::parameter::{Kind, Parameter};

/// Checks the columns of a call's relations, and makes its operator.
pub type Bind = Box<dyn FnOnce(&[SchemaRef]) -> Result<Arc<dyn Operator>>>;

/// A table function: its help, and how to make its operator.
#[derive(Debug)]
pub struct TableFunction {
    /// Its name and parameters.
    pub help: Help,
    /// Checks the options.
    pub prepare: fn(&Options) -> Result<Bind, ArrowError>,
}

impl TableFunction {
    /// How many of the first parameters may be passed by position.
    pub(super) fn positional(&self) -> usize {
        let parameters = self.help.parameters.iter();
        parameters
            .take_while(|p| !p.is_option() && !p.is_named || p.kind == Kind::Path)
            .count()
    }

    pub(super) fn syntax(&self) -> String {
        format!("FROM {}", self.help.syntax(self.positional()))
    }

    /// What `\h` shows.
    pub fn documentation(&self) -> Documentation {
        self.help.documentation(self.syntax())
    }

    /// This function with the options `given`, by name, once they are checked.
    pub fn invoke<'a>(
        &'static self,
        given: impl IntoIterator<Item = (&'a str, Option<ScalarValue>)>,
    ) -> Result<Invocation> {
        let (name, mut options) = (self.help.name, Options::default());
        for (option, value) in given {
            let Some(value) = value else { continue };
            let parameter = self
                .help
                .parameters
                .iter()
                .find(|p| p.is_option() && p.name == option);
            let value = match parameter {
                Some(parameter) => parameter.convert(name, Some(&value))?,
                None if option.starts_with('_') => value,
                None => {
                    return Err(plan_datafusion_err!(
                        "{name}: there is no option `{option}`"
                    ));
                }
            };
            options.0.insert(option.to_owned(), value);
        }
        let invocation = Invocation {
            function: self,
            options,
        };
        invocation.prepare().map(|_| invocation)
    }
}

/// A table function, and the arguments that are not relations.
#[derive(Clone, Debug)]
pub struct Invocation {
    /// The function.
    pub function: &'static TableFunction,
    /// The options that were given.
    pub options: Options,
}

impl Invocation {
    /// The function's name.
    pub fn name(&self) -> &'static str {
        self.function.help.name
    }

    /// The parameters of its relations, and then any that were not given.
    pub fn relations(&self) -> impl Iterator<Item = &'static Parameter> {
        let parameters = self.function.help.parameters.iter();
        parameters.filter(|p| !p.is_option() && !self.options.is_omitted(p.name))
    }

    /// An error of its kernel as DataFusion's, with advice.
    pub fn explain(&self, error: ArrowError) -> DataFusionError {
        self.function.help.explain(error)
    }

    /// The operator for relations with these columns.
    pub fn bind(&self, inputs: &[SchemaRef]) -> Result<Arc<dyn Operator>> {
        self.prepare()?(inputs).map_err(|error| advise(error, self.function.help.advice))
    }

    fn prepare(&self) -> Result<Bind> {
        (self.function.prepare)(&self.options).map_err(|error| match error {
            // The parsing of an option does not know its function.
            ArrowError::InvalidArgumentError(fault) if !fault.starts_with(self.name()) => {
                plan_datafusion_err!("{}: {fault}", self.name())
            }
            other => self.function.help.explain(other),
        })
    }
}

impl Display for Invocation {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "function={}", self.name())?;
        let mut given = self
            .options
            .0
            .iter()
            .filter(|(name, _)| !name.starts_with('_'));
        given.try_for_each(|(name, value)| write!(f, ", {name}={value}"))
    }
}
