//! The answers that the original frameworks gave.

use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, RecordBatch};
use datafusion::arrow::datatypes::DataType;
use datafusion::prelude::SessionContext;
use fastrand::Rng;
use ragged_layouts::{Kind, Value, decode, encode};
use ragged_sql_tests::{batches, context, error, repository, rows};
use serde_json::{Value as Json, json};

fn cases(file: &str, count: usize) -> Vec<Json> {
    let text = std::fs::read_to_string(repository(&format!("sql_tests/conformance/{file}.jsonl")))
        .unwrap();
    let cases: Vec<Json> = text
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert_eq!(cases.len(), count);
    cases
}

fn kind(name: &Json) -> Kind {
    match name.as_str().unwrap() {
        "string" => Kind::Text,
        "bool" => Kind::Plain(DataType::Boolean),
        number => Kind::Plain(
            number
                .replace("uint", "UInt")
                .replace("int", "Int")
                .replace("float", "Float")
                .parse()
                .unwrap(),
        ),
    }
}

const INT64: Kind = Kind::Plain(DataType::Int64);

fn list(element: &Kind) -> Kind {
    Kind::List(Box::new(element.clone()))
}

/// `json` as values of `leaf`, in lists as deep as its arrays. Bytes are in hex.
fn value(json: &Json, leaf: &Kind) -> Value {
    match (json, leaf) {
        (Json::Array(items), _) => {
            Value::List(items.iter().map(|item| value(item, leaf)).collect())
        }
        (Json::Bool(flag), _) => Value::Integer((*flag).into()),
        (Json::String(text), Kind::Text) => Value::String(text.clone().into_bytes()),
        (Json::String(text), Kind::Bytes) => Value::String(hex::decode(text).unwrap()),
        (Json::String(special), _) => Value::Float(special.parse().unwrap()),
        (_, Kind::Plain(float)) if float.is_floating() => Value::Float(json.as_f64().unwrap()),
        _ => Value::Integer(json.to_string().parse().unwrap()),
    }
}

fn items(list: Value) -> Vec<Value> {
    match list {
        Value::List(items) => items,
        other => panic!("{other:?} is not a list"),
    }
}

/// Registers a table whose columns are `a`, `b` and so on.
fn register(ctx: &SessionContext, name: &str, columns: &[(Kind, Vec<Value>)]) {
    let rng = &mut Rng::with_seed(columns[0].1.len() as u64);
    let arrays = columns
        .iter()
        .map(|(kind, values)| encode(rng, kind, values));
    ctx.deregister_table(name).unwrap();
    ctx.register_batch(
        name,
        RecordBatch::try_from_iter(["a", "b", "c"].into_iter().zip(arrays)).unwrap(),
    )
    .unwrap();
}

/// The first column of the result, as one list.
async fn column(ctx: &SessionContext, sql: &str) -> Value {
    let batches = batches(ctx, sql)
        .await
        .unwrap_or_else(|error| panic!("{sql}: {error}"));
    let arrays: Vec<ArrayRef> = batches
        .iter()
        .map(|batch| Arc::clone(batch.column(0)))
        .collect();
    Value::List(
        arrays
            .iter()
            .flat_map(|array| decode(array as &dyn Array))
            .collect(),
    )
}

#[tokio::test]
async fn tensorflow_list_diff() {
    let ctx = context(2, 8192);
    for case in cases("list_diff", 113) {
        let (name, kind) = (case["name"].as_str().unwrap(), kind(&case["type"]));
        let [x, y, mut out] = ["x", "y", "out"].map(|field| value(&case[field], &kind));
        let mut idx = value(&case["idx"], &INT64);
        if name.ends_with("_quirk") {
            // We follow IEEE: float16's zeros are equal, and no subnormal is zero.
            let ours = match name {
                "float16_zeros_minus_positive_zero_hash_quirk" => vec![2],
                "float16_zeros_minus_negative_zero_hash_quirk" => vec![1],
                _ => vec![0, 1, 2, 3],
            };
            assert_ne!(json!(ours), case["idx"]);
            out = Value::List(ours.iter().map(|i| value(&case["x"][*i], &kind)).collect());
            idx = value(&json!(ours), &INT64);
        }
        register(
            &ctx,
            "t",
            &[
                (list(&kind), vec![x.clone()]),
                (list(&kind), vec![y.clone()]),
            ],
        );
        register(&ctx, "x", &[(kind.clone(), items(x))]);
        register(&ctx, "y", &[(kind, items(y))]);
        for (sql, expected) in [
            (
                "SELECT list_diff(a, b) FROM t",
                Value::List(vec![out.clone()]),
            ),
            (
                "SELECT list_diff_idx(a, b) FROM t",
                Value::List(vec![idx.clone()]),
            ),
            (
                "SELECT list_diff_idx(a, b, 'int32') FROM t",
                Value::List(vec![idx.clone()]),
            ),
            ("SELECT value FROM list_diff(x, y) ORDER BY idx", out),
            ("SELECT idx FROM list_diff(x, y) ORDER BY idx", idx),
        ] {
            assert_eq!(column(&ctx, sql).await, expected, "{name}: {sql}");
        }
    }
}

#[tokio::test]
async fn caffe2_strings() {
    let ctx = context(1, 8192);
    for case in cases("strings", 102) {
        register(
            &ctx,
            "t",
            &[(Kind::Bytes, items(value(&case["input_hex"], &Kind::Bytes)))],
        );
        let second = match (case["pattern_hex"].as_str(), case["length"].as_i64()) {
            (Some(pattern), _) => format!(", X'{pattern}'"),
            (_, length) => length
                .map(|length| format!(", {length}"))
                .unwrap_or_default(),
        };
        let sql = format!(
            "SELECT str_{}(a{second}) FROM t",
            case["op"].as_str().unwrap()
        );
        let expected = value(
            case.get("output").unwrap_or(&case["output_hex"]),
            &Kind::Bytes,
        );
        assert_eq!(column(&ctx, &sql).await, expected, "{}", case["name"]);
    }
}

/// Where we depart from Caffe2, what we give: bytes as digits, and a delimiter whole.
fn departure(case: &Json, delimiter: &str) -> Option<Json> {
    let by_row = case["axis"] == 0;
    let prints_bytes = matches!(case["type"].as_str(), Some("int8" | "uint8"));
    let cuts_delimiter = by_row && delimiter.contains('\0');
    if !prints_bytes && !cuts_delimiter {
        return None;
    }
    let cell = |cell: &Json| cell.as_str().map_or(cell.to_string(), str::to_owned) + delimiter;
    let cells = |row: &Json| {
        row.as_array()
            .map_or(vec![cell(row)], |row| row.iter().map(cell).collect())
    };
    let rows: Vec<Vec<String>> = case["input"]
        .as_array()
        .unwrap()
        .iter()
        .map(cells)
        .collect();
    let lines: Vec<String> = match by_row {
        true => rows.iter().map(|row| row.concat()).collect(),
        false => (0..rows[0].len())
            .map(|i| rows.iter().map(|row| row[i].as_str()).collect())
            .collect(),
    };
    assert_ne!(json!(lines), case["output"]);
    Some(json!(lines))
}

#[tokio::test]
async fn caffe2_join() {
    let ctx = context(1, 8192);
    for case in cases("join", 79) {
        let (kind, delimiter) = (
            kind(&case["type"]),
            case["delimiter"].as_str().unwrap_or(","),
        );
        let input = value(&case["input"], &kind);
        let expected = value(
            &departure(&case, delimiter).unwrap_or(case["output"].clone()),
            &Kind::Text,
        );
        let ((kind, values), expected) = match case["input"][0].is_array() {
            true => (
                (list(&list(&kind)), vec![input]),
                Value::List(vec![expected]),
            ),
            false => ((kind, items(input)), expected),
        };
        let delimiters = vec![Value::String(delimiter.into()); values.len()];
        register(&ctx, "t", &[(kind, values), (Kind::Text, delimiters)]);
        let sql = format!("SELECT str_join(a, b, 'caffe2', {}) FROM t", case["axis"]);
        assert_eq!(column(&ctx, &sql).await, expected, "{}", case["name"]);
    }
}

#[tokio::test]
async fn tensorflow_lite_packing() {
    let (ctx, folder) = (context(1, 8192), tempfile::tempdir().unwrap());
    let file = folder.path().join("tensor");
    for case in cases("packed", 20) {
        let [strings, packed] =
            ["strings_hex", "packed_hex"].map(|field| value(&case[field], &Kind::Bytes));
        register(
            &ctx,
            "t",
            &[
                (list(&Kind::Bytes), vec![strings.clone()]),
                (Kind::Bytes, vec![packed.clone()]),
            ],
        );
        assert_eq!(
            items(column(&ctx, "SELECT str_pack(a) FROM t").await)[0],
            packed
        );
        assert_eq!(
            items(column(&ctx, "SELECT str_unpack_bytes(b) FROM t").await)[0],
            strings
        );

        register(&ctx, "strings", &[(Kind::Bytes, items(strings.clone()))]);
        rows(
            &ctx,
            &format!("COPY strings TO '{}' STORED AS PACKED", file.display()),
        )
        .await;
        assert_eq!(Value::String(std::fs::read(&file).unwrap()), packed);
        let read = format!(
            "SELECT value FROM read_packed_bytes('{}') ORDER BY idx",
            file.display()
        );
        assert_eq!(column(&ctx, &read).await, strings);
    }
}

#[tokio::test]
async fn paddle_graph_traits() {
    let (ctx, mut repeats) = (context(2, 8192), 0);
    for case in cases("graph", 102) {
        let edges = case["edges"].as_array().unwrap();
        let end = |i: usize| {
            (
                INT64,
                edges.iter().map(|edge| value(&edge[i], &INT64)).collect(),
            )
        };
        let reversed = (0..edges.len())
            .map(|ordinal| Value::Integer(-(ordinal as i128)))
            .collect();
        register(&ctx, "edges", &[end(0), end(1), (INT64, reversed)]);
        let mut sources = case["sources"].as_array().unwrap().clone();
        sources.reverse();
        let sql = match case["op"] == "dfs" {
            true => format!(
                "SELECT node FROM graph_dfs(edges, {}, order_by => 'c') ORDER BY idx",
                json!(sources)
            ),
            false => format!(
                "SELECT node FROM graph_toposort(edges, {}, style => 'paddle') ORDER BY idx",
                json!(sources)
            ),
        };
        let Some(output) = case["output"].as_array() else {
            assert!(
                error(&ctx, &sql).await.contains("with `style` 'paddle'"),
                "{}",
                case["name"]
            );
            continue;
        };
        // Paddle's walk can repeat a node; ours gives only its first visit.
        let once: Vec<_> = output
            .iter()
            .enumerate()
            .filter(|(i, node)| !output[..*i].contains(node))
            .map(|(_, node)| node)
            .collect();
        repeats += usize::from(once.len() < output.len());
        assert_eq!(
            column(&ctx, &sql).await,
            value(&json!(once), &INT64),
            "{}",
            case["name"]
        );
    }
    assert!(repeats > 0);
}
