//! Random calls of every scalar function, checked against the oracles.

use std::collections::BTreeSet;
use std::ops::Range;

use arrow_array::{Array, ArrayRef, Datum};
use arrow_schema::DataType;
use fastrand::Rng;

use crate::oracle::{self, Answer};
use crate::value::{Kind, Spread, Value, pick};
use crate::{decode, encode, layout_of};

/// A column, or a constant of one row.
#[derive(Clone, Debug)]
pub struct Argument {
    /// The values.
    pub array: ArrayRef,
    /// Whether its one row stands for every row.
    pub constant: bool,
}

impl Datum for Argument {
    fn get(&self) -> (&dyn Array, bool) {
        (&self.array, self.constant)
    }
}

/// One call of a scalar function.
#[derive(Debug)]
pub struct Call {
    /// Its SQL name.
    pub function: &'static str,
    /// The arguments that hold data.
    pub arguments: Vec<Argument>,
    /// The options after them, as SQL spells them without quotes.
    pub options: Vec<&'static str>,
    /// The rows of the result: 1 if every argument is a constant.
    pub rows: usize,
}

/// `quick` seeds, times `RAGGED_TEST_SCALE` if that is set.
pub fn seeds(quick: u64) -> Range<u64> {
    0..quick * std::env::var("RAGGED_TEST_SCALE").map_or(1, |scale| scale.parse().unwrap())
}

/// Checks one random call for each seed. `run` gives the planned type and the result, or an error.
///
/// Returns each function's name with each layout that its first argument had.
pub fn check_scalar_functions(
    seeds: Range<u64>,
    mut run: impl FnMut(&Call) -> Result<(DataType, ArrayRef), String>,
) -> BTreeSet<(&'static str, String)> {
    let mut covered = BTreeSet::new();
    for seed in seeds {
        let rng = &mut Rng::with_seed(seed);
        let (call, expected) = Case::any(rng).realize(rng);
        covered.insert((
            call.function,
            layout_of(call.arguments[0].array.data_type()),
        ));
        match (run(&call), expected) {
            (Ok((planned, result)), Some(expected)) => {
                assert_eq!(result.data_type(), &planned, "seed {seed}: {call:?}");
                result
                    .to_data()
                    .validate_full()
                    .unwrap_or_else(|e| panic!("seed {seed}: {e}: {call:?}"));
                assert_eq!(decode(&result), expected, "seed {seed}: {call:?}");
            }
            (Err(error), None) => assert!(error.contains(call.function), "seed {seed}: {error}"),
            (result, expected) => {
                panic!("seed {seed}: got {result:?}, not {expected:?}, from {call:?}")
            }
        }
    }
    covered
}

/// Two columns of up to so many `rows`, in any layouts of two types that compare, with their values.
pub fn comparable_columns(rng: &mut Rng, rows: usize) -> [(ArrayRef, Vec<Value>); 2] {
    let ((x, y), spread) = (Kind::comparable_pair(rng, 2), Spread::any(rng));
    [x, y].map(|kind| {
        let values = Vec::from_iter((0..rng.usize(..rows)).map(|_| spread.value(rng, &kind)));
        (encode(rng, &kind, &values), values)
    })
}

type Oracle = Box<dyn Fn(&[Value]) -> Answer>;
type Generator = Box<dyn Fn(&mut Rng) -> Value>;

struct Case {
    function: &'static str,
    arguments: Vec<(Kind, Generator)>,
    options: Vec<&'static str>,
    oracle: Oracle,
}

impl Case {
    fn any(rng: &mut Rng) -> Self {
        let mut case = Self {
            function: "",
            arguments: Vec::new(),
            options: Vec::new(),
            oracle: Box::new(|_| None),
        };
        (case.function, case.oracle) = match rng.usize(..15) {
            0..5 | 12.. => case.diff(rng),
            5 => case.gather(rng),
            6 => case.cut(rng),
            7 => case.matches(rng),
            8 | 9 => case.join(rng),
            10 => {
                case.argument(Kind::any_string(rng).list(), Spread::any(rng));
                (
                    "str_pack",
                    Box::new(|row: &[Value]| oracle::pack(row[0].list())) as Oracle,
                )
            }
            _ => case.unpack(rng),
        };
        case
    }

    fn argument(&mut self, kind: Kind, spread: Spread) {
        self.arguments
            .push((kind.clone(), Box::new(move |rng| spread.value(rng, &kind))));
    }

    fn diff(&mut self, rng: &mut Rng) -> (&'static str, Oracle) {
        let ((x, y), spread) = (Kind::comparable_pair(rng, 2), Spread::any(rng));
        self.argument(x.list(), spread);
        self.argument(
            y.list(),
            Spread {
                distinct: spread.distinct,
                ..Spread::any(rng)
            },
        );
        if rng.usize(..4) == 0 {
            let missing = |rng: &mut Rng| Value::Integer(rng.i128(0..100));
            self.arguments
                .push((Kind::any_integer(rng), Box::new(missing)));
            return (
                "list_lookup",
                Box::new(|row| Some(oracle::lookup(&row[0], &row[1], &row[2]))),
            );
        }
        let (keep, positions) = (rng.usize(..3) == 0, rng.bool());
        self.options
            .extend(positions.then(|| pick(rng, &["int32", "int64"])));
        let count = rng.bool();
        self.options.push(if count { "count" } else { "ignore" });
        let part = move |row: &[Value]| {
            let item = |i: usize| match positions {
                true => Value::Integer(i as i128),
                false => row[0].list()[i].clone(),
            };
            Some(Value::List(
                oracle::part(&row[0], &row[1], keep, count)
                    .into_iter()
                    .map(item)
                    .collect(),
            ))
        };
        let names = [
            ["list_diff", "list_diff_idx"],
            ["list_keep", "list_keep_idx"],
        ];
        (
            names[usize::from(keep)][usize::from(positions)],
            Box::new(part),
        )
    }

    fn gather(&mut self, rng: &mut Rng) -> (&'static str, Oracle) {
        self.argument(Kind::comparable_pair(rng, 2).0.list(), Spread::any(rng));
        self.argument(Kind::any_integer(rng).list(), Spread::any(rng));
        let gather = |row: &[Value]| {
            row[1]
                .list()
                .iter()
                .map(|idx| oracle::element(row[0].list(), idx))
                .collect()
        };
        (
            "list_gather",
            Box::new(move |row| Some(Value::List(gather(row)))),
        )
    }

    fn cut(&mut self, rng: &mut Rng) -> (&'static str, Oracle) {
        let (kind, front) = (Kind::any_string(rng), rng.bool());
        let text = kind == Kind::Text;
        self.argument(kind, Spread::any(rng));
        if rng.usize(..4) == 0 {
            self.argument(Kind::any_integer(rng), Spread::any(rng));
        } else {
            self.arguments.push((
                Kind::any_integer(rng),
                Box::new(|rng| Value::Integer(rng.i128(0..36))),
            ));
        }
        let name = if front { "str_prefix" } else { "str_suffix" };
        (
            name,
            Box::new(move |row| oracle::cut(row[0].bytes(), row[1].integer(), front, text)),
        )
    }

    fn matches(&mut self, rng: &mut Rng) -> (&'static str, Oracle) {
        let (kind, spread, front) = (Kind::any_string(rng), Spread::any(rng), rng.bool());
        self.argument(kind.clone(), spread);
        let pattern_kind = kind.clone();
        let pattern = move |rng: &mut Rng| match spread.value(rng, &kind) {
            Value::String(whole) => {
                oracle::cut(&whole, rng.i128(0..24), front, kind == Kind::Text).unwrap()
            }
            null => null,
        };
        self.arguments
            .push((pick(rng, &[pattern_kind, Kind::Bytes]), Box::new(pattern)));
        let test = if front {
            <[u8]>::starts_with
        } else {
            <[u8]>::ends_with
        };
        let name = if front {
            "str_starts_with"
        } else {
            "str_ends_with"
        };
        (
            name,
            Box::new(move |row| Some(Value::Integer(test(row[0].bytes(), row[1].bytes()).into()))),
        )
    }

    fn join(&mut self, rng: &mut Rng) -> (&'static str, Oracle) {
        let element = if rng.bool() {
            Kind::any_string(rng)
        } else {
            Kind::any_integer(rng)
        };
        let depth = pick(rng, &[0, 1, 1, 2, 2]);
        let (caffe2, by_column) = (depth == 0 || rng.bool(), depth == 2 && rng.bool());
        let spread = Spread {
            even: by_column && rng.usize(..4) > 0,
            ..Spread::any(rng)
        };
        self.argument((0..depth).fold(element, |kind, _| kind.list()), spread);
        self.argument(Kind::any_string(rng), Spread::any(rng));
        self.options = vec![
            if caffe2 { "caffe2" } else { "plain" },
            if by_column { "1" } else { "0" },
        ];
        let join = move |row: &[Value]| match depth {
            0 => Some(oracle::join(&row[..1], row[1].bytes(), caffe2)),
            1 => Some(oracle::join(row[0].list(), row[1].bytes(), caffe2)),
            _ => oracle::join_matrix(row[0].list(), row[1].bytes(), caffe2, by_column),
        };
        ("str_join", Box::new(join))
    }

    fn unpack(&mut self, rng: &mut Rng) -> (&'static str, Oracle) {
        let (strings, spread, text) = (Kind::any_string(rng).list(), Spread::any(rng), rng.bool());
        let buffer = move |rng: &mut Rng| match rng.f64() < spread.nulls {
            true => Value::Null,
            false => oracle::pack(
                Spread {
                    nulls: 0.0,
                    ..spread
                }
                .value(rng, &strings)
                .list(),
            )
            .unwrap(),
        };
        self.arguments.push((Kind::Bytes, Box::new(buffer)));
        let strings = |row: &[Value]| oracle::unpack(row[0].bytes());
        match rng.usize(..5) {
            0 => (
                "packed_count",
                Box::new(move |row| Some(Value::Integer(strings(row).len() as i128))),
            ),
            1 | 2 => {
                let name = if text {
                    "str_unpack"
                } else {
                    "str_unpack_bytes"
                };
                (
                    name,
                    Box::new(move |row| oracle::as_text_if(text, Value::List(strings(row)))),
                )
            }
            _ => {
                self.argument(Kind::any_integer(rng), Spread::any(rng));
                let name = if text {
                    "packed_get"
                } else {
                    "packed_get_bytes"
                };
                (
                    name,
                    Box::new(move |row| {
                        oracle::as_text_if(text, oracle::element(&strings(row), &row[1]))
                    }),
                )
            }
        }
    }

    /// Draws the arguments. The expected values are `None` if any row must fail.
    fn realize(self, rng: &mut Rng) -> (Call, Option<Vec<Value>>) {
        let rows = pick(rng, &[0, 1, 2, 5, 5, 17, 70]);
        let (mut arguments, mut columns) = (Vec::new(), Vec::new());
        for (kind, generate) in &self.arguments {
            let (values, constant) = match rng.usize(..8) {
                0 | 1 => (vec![generate(rng)], true),
                2 => (vec![generate(rng); rows], false),
                _ => ((0..rows).map(|_| generate(rng)).collect(), false),
            };
            arguments.push(Argument {
                array: encode(rng, kind, &values),
                constant,
            });
            columns.push(values);
        }
        let rows = if arguments.iter().all(|argument| argument.constant) {
            1
        } else {
            rows
        };
        let answer = |row: usize| {
            let row: Vec<Value> = columns
                .iter()
                .map(|column| column[row % column.len()].clone())
                .collect();
            if row.iter().any(Value::is_null) {
                Some(Value::Null)
            } else {
                (self.oracle)(&row)
            }
        };
        let expected = (0..rows).map(answer).collect();
        let call = Call {
            function: self.function,
            arguments,
            options: self.options,
            rows,
        };
        (call, expected)
    }
}
