//! From a kernel to a DataFusion function.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, new_empty_array};
use datafusion::arrow::datatypes::{DataType, Field, FieldRef};
use datafusion::arrow::error::ArrowError;
use datafusion::common::{Result, ScalarValue, internal_err, plan_err};
use datafusion::logical_expr::simplify::{ExprSimplifyResult, SimplifyContext};
use datafusion::logical_expr::{
    ColumnarValue, Documentation, Expr, ReturnFieldArgs, ScalarFunctionArgs, ScalarUDF,
    ScalarUDFImpl, Signature, Volatility,
};
use datafusion::physical_expr::{PhysicalExpr, ScalarFunctionExpr};

use super::arguments::{Argument, Options, Types, Values};
use super::constants::ConstantLists;
use super::diff::Y;
use super::subqueries::as_one_subquery;
use crate::error::from_kernel;
use crate::help::Help;

#[derive(Debug)]
pub(crate) struct Function {
    pub(super) help: Help,
    /// How many of the first parameters hold data. The rest are options.
    pub(super) data: usize,
    /// The value of the last data parameter, if it may be left out.
    pub(super) default: Option<fn() -> ScalarValue>,
    pub(super) result_type: fn(&Types) -> Result<DataType, ArrowError>,
    pub(super) invoke: fn(&Values) -> Result<ArrayRef, ArrowError>,
}

impl Function {
    pub(crate) fn udf(&'static self) -> ScalarUDF {
        // Nothing is coerced: the kernels take every layout, and a cast would round numbers and
        // remake a constant list for each batch.
        let mut signature = Signature::user_defined(Volatility::Immutable);
        let names = self.help.parameter_names().into_iter().map(String::from);
        signature.parameter_names = Some(names.collect());
        ScalarUDF::new_from_impl(Adapter {
            function: self,
            signature,
            documentation: self.help.documentation(self.help.syntax(usize::MAX)),
            constants: Arc::default(),
        })
    }

    /// The arguments of `expr`, if it calls this function.
    pub(crate) fn arguments_of<'a>(
        &self,
        expr: &'a dyn PhysicalExpr,
    ) -> Option<&'a [Arc<dyn PhysicalExpr>]> {
        let call = expr.downcast_ref::<ScalarFunctionExpr>()?;
        let adapter = call.fun().inner().downcast_ref::<Adapter>()?;
        std::ptr::eq(adapter.function, self).then(|| call.args())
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
            .filter(|_| given < self.data)
            .map(|default| default()))
    }
}

#[derive(Clone, Debug)]
pub(super) struct Adapter {
    function: &'static Function,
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
        self.function.help.parameters.get(1) == Some(&Y)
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
        let given = args.arg_fields.iter().take(function.data);
        let data = given.map(|field| field.data_type().clone());
        let options = args.scalar_arguments.iter().skip(function.data);
        let types = Types {
            data: data.chain(missing.map(|value| value.data_type())).collect(),
            options: Options::parse(&function.help, function.data, options.map(|o| o.cloned()))?,
        };
        let data_type = (function.result_type)(&types).map_err(from_kernel)?;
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
        let data = args.args.iter().take(function.data).chain(&missing);
        let options = args
            .args
            .iter()
            .skip(function.data)
            .map(|option| match option {
                ColumnarValue::Scalar(value) => Some(value.clone()),
                // `datafusion-ffi` repeats a constant in every row.
                ColumnarValue::Array(repeated) => ScalarValue::try_from_array(repeated, 0).ok(),
            });
        let values = Values {
            data: data.map(Argument::new).collect::<Result<_>>()?,
            options: Options::parse(&function.help, function.data, options)?,
            constants: &self.constants,
        };
        let result = (function.invoke)(&values).map_err(from_kernel)?;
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
