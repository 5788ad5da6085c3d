//! From a kernel to a DataFusion function.

use std::hash::{Hash, Hasher};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, new_empty_array};
use datafusion::arrow::datatypes::{DataType, Field, FieldRef};
use datafusion::arrow::error::ArrowError;
use datafusion::common::{Result, ScalarValue, internal_datafusion_err, internal_err, plan_err};
use datafusion::logical_expr::simplify::{ExprSimplifyResult, SimplifyContext};
use datafusion::logical_expr::{
    ColumnarValue, Documentation, Expr, ReturnFieldArgs, ScalarFunctionArgs, ScalarUDF,
    ScalarUDFImpl, Signature, Volatility,
};

use super::arguments::{Argument, Types, Values};
use super::constants::ConstantLists;
use super::subqueries::as_one_subquery;
use crate::help::Help;
use crate::options::Options;
use crate::parameter::Kind;

/// A scalar function: its help, and its kernel.
#[derive(Debug)]
pub struct ScalarFunction {
    /// Its name and parameters.
    pub help: Help,
    /// The value of the last parameter that takes rows, if it may be left out.
    pub(crate) default: Option<fn() -> ScalarValue>,
    pub(crate) result_type: fn(&Types) -> Result<DataType, ArrowError>,
    pub(crate) invoke: fn(&Values) -> Result<ArrayRef, ArrowError>,
}

impl ScalarFunction {
    /// The function as DataFusion takes it.
    pub fn udf(&'static self) -> ScalarUDF {
        // Nothing is coerced: the kernels take every layout, and a cast would round numbers and
        // remake a constant list for each batch.
        let mut signature = Signature::user_defined(Volatility::Immutable);
        let names = self
            .help
            .parameters
            .iter()
            .map(|parameter| parameter.name.to_owned());
        signature.parameter_names = Some(names.collect());
        ScalarUDF::new_from_impl(Adapter {
            function: self,
            signature,
            documentation: self.help.documentation(self.help.syntax(usize::MAX)),
            constants: Arc::default(),
        })
    }

    /// The arguments of `expr`, if it calls this function.
    pub(crate) fn arguments_of<'a>(&self, expr: &'a Expr) -> Option<&'a [Expr]> {
        let Expr::ScalarFunction(call) = expr else {
            return None;
        };
        let adapter = call.func.inner().downcast_ref::<Adapter>()?;
        std::ptr::eq(adapter.function, self).then_some(&call.args)
    }

    /// How many of the first parameters take rows. The rest are options.
    pub fn data(&self) -> usize {
        self.help
            .parameters
            .iter()
            .take_while(|parameter| !parameter.is_option())
            .count()
    }

    /// Checks the options of a call, `given` in order. `None` is one that is not a literal.
    pub fn options(&self, given: impl Iterator<Item = Option<ScalarValue>>) -> Result<Options> {
        let converted =
            given
                .zip(&self.help.parameters[self.data()..])
                .map(|(value, parameter)| {
                    Ok((
                        parameter.name.to_owned(),
                        parameter.convert(self.help.name, value.as_ref())?,
                    ))
                });
        converted.collect::<Result<_>>().map(Options)
    }

    /// The default of the last data parameter, if a call with `given` arguments leaves it out.
    fn missing(&self, given: usize) -> Result<Option<ScalarValue>> {
        let help = &self.help;
        if !(help.required..=help.parameters.len()).contains(&given) {
            let (name, syntax) = (help.name, help.syntax(usize::MAX));
            return plan_err!("{name}: got {given} arguments, but the call is {syntax}");
        }
        Ok(self
            .default
            .filter(|_| given < self.data())
            .map(|default| default()))
    }
}

#[derive(Clone, Debug)]
pub(super) struct Adapter {
    function: &'static ScalarFunction,
    signature: Signature,
    documentation: Documentation,
    pub(super) constants: Arc<ConstantLists>,
}

impl ScalarUDFImpl for Adapter {
    fn name(&self) -> &str {
        self.function.help.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn documentation(&self) -> Option<&Documentation> {
        Some(&self.documentation)
    }

    fn short_circuits(&self) -> bool {
        self.function
            .help
            .parameters
            .iter()
            .any(|parameter| parameter.kind == Kind::HashedList)
    }

    /// Calling `y` conditional keeps it in place. Otherwise a subquery that two calls share is moved
    /// to a column, and copied into every row.
    fn conditional_arguments<'a>(
        &self,
        args: &'a [Expr],
    ) -> Option<(Vec<&'a Expr>, Vec<&'a Expr>)> {
        let (x, rest) = args.split_first().filter(|_| self.short_circuits())?;
        Some((vec![x], rest.iter().collect()))
    }

    fn simplify(
        &self,
        mut args: Vec<Expr>,
        context: &SimplifyContext,
    ) -> Result<ExprSimplifyResult> {
        let mut changed = false;
        for argument in &mut args {
            if let Some(subquery) = as_one_subquery(argument, context)? {
                (*argument, changed) = (subquery, true);
            }
        }
        Ok(match changed {
            true => {
                ExprSimplifyResult::Simplified(ScalarUDF::new_from_impl(self.clone()).call(args))
            }
            false => ExprSimplifyResult::Original(args),
        })
    }

    fn coerce_types(&self, types: &[DataType]) -> Result<Vec<DataType>> {
        Ok(types.to_vec())
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        internal_err!("{} implements return_field_from_args", self.name())
    }

    fn return_field_from_args(&self, args: ReturnFieldArgs) -> Result<FieldRef> {
        let function = self.function;
        let missing = function.missing(args.arg_fields.len())?;
        let given = args.arg_fields.iter().take(function.data());
        let data = given.map(|field| field.data_type().clone());
        let options = args.scalar_arguments.iter().skip(function.data());
        let types = Types {
            data: data.chain(missing.map(|value| value.data_type())).collect(),
            options: function.options(options.map(|o| o.cloned()))?,
        };
        let data_type =
            (function.result_type)(&types).map_err(|error| function.help.explain(error))?;
        Ok(Arc::new(Field::new(self.name(), data_type, true)))
    }

    fn invoke_with_args(&self, args: ScalarFunctionArgs) -> Result<ColumnarValue> {
        let function = self.function;
        if args.number_rows == 0 {
            return Ok(ColumnarValue::Array(new_empty_array(args.return_type())));
        }
        let missing = function
            .missing(args.args.len())?
            .map(ColumnarValue::Scalar);
        let data = args.args.iter().take(function.data()).chain(&missing);
        let options = args
            .args
            .iter()
            .skip(function.data())
            .map(|option| match option {
                ColumnarValue::Scalar(value) => Some(value.clone()),
                // `datafusion-ffi` repeats a constant in every row.
                ColumnarValue::Array(repeated) => ScalarValue::try_from_array(repeated, 0).ok(),
            });
        let values = Values {
            data: data.map(Argument::new).collect::<Result<_>>()?,
            options: function.options(options)?,
            constants: &self.constants,
            call_site: &args.return_field,
        };
        // Another library may have called us through its C interface, where a panic would abort it.
        let result = catch_unwind(AssertUnwindSafe(|| (function.invoke)(&values)))
            .map_err(|_| internal_datafusion_err!("{} panicked", function.help.name))?
            .map_err(|error| function.help.explain(error))?;
        if values.data.iter().all(|argument| argument.constant) {
            return ScalarValue::try_from_array(&result, 0).map(ColumnarValue::Scalar);
        }
        Ok(ColumnarValue::Array(result))
    }
}

impl PartialEq for Adapter {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl Eq for Adapter {}

impl Hash for Adapter {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name().hash(state);
    }
}
