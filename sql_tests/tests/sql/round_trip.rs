//! A table that is saved as CSV reads back with the same rows and names, or is refused. Never other rows.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, RecordBatch, StringArray};
use datafusion::prelude::SessionContext;
use fastrand::Rng;
use ragged_layouts::seeds;
use ragged_sql_tests::{cells, shell_context};

const NAMES: [&str; 5] = ["src", "dst", "part name", "größe", "n"];
/// Names that only `COPY` can save so that they read back.
const ODD_NAMES: [&str; 9] = [
    "2023", "1.5", "#id", "% done", "a;b", "a|b", " x", "sep=;", "ann",
];
const WORDS: [&str; 6] = ["ann", "bo", "cy di", "é", "x7", "Ng"];
const ODD_WORDS: [&str; 11] = [
    "a;b", "c|d", "e\tf", "g, h", "i\nj", "\"k\"", "#l", "% m", "  ", " n", "1 2",
];

struct Table {
    names: Vec<String>,
    /// NULL is empty.
    rows: Vec<Vec<String>>,
}

impl Table {
    /// Each value is written as the shell prints it once it is read back.
    fn draw(rng: &mut Rng, is_odd: bool) -> Self {
        let mut names = [&NAMES[..], if is_odd { &ODD_NAMES } else { &[] }].concat();
        rng.shuffle(&mut names);
        names.truncate(rng.usize(1..=4));
        let kinds = Vec::from_iter(names.iter().map(|_| rng.u8(..8)));
        let odd_word = *rng.choice(&ODD_WORDS).unwrap();
        let value = |rng: &mut Rng, kind| match kind {
            _ if names.len() > 1 && rng.u8(..9) == 0 => String::new(),
            0 | 1 => rng.i64(-5..3000).to_string(),
            2 => format!("{}.5", rng.u8(..)),
            3 => format!("1234567890123456{}.89", rng.u8(..10)),
            4 => format!("2024-02-{}", rng.u8(10..30)),
            5 if is_odd => odd_word.to_owned(),
            6 if is_odd || rng.bool() => (*rng.choice(&ODD_WORDS[..6]).unwrap()).to_owned(),
            _ => (*rng.choice(&WORDS).unwrap()).to_owned(),
        };
        let rows =
            (0..rng.usize(2..7)).map(|_| kinds.iter().map(|kind| value(rng, *kind)).collect());
        Self {
            rows: rows.collect(),
            names: names.iter().map(|name| (*name).to_owned()).collect(),
        }
    }

    /// As programs and people save it.
    fn saved(&self, rng: &mut Rng) -> Vec<u8> {
        let delimiter = *rng.choice(&[",", ",", ";", "\t", "|", ", "]).unwrap();
        let quotes_all = rng.u8(..5) == 0;
        let line = |fields: &Vec<String>| {
            let field = |text: &String| match quotes_all
                || text.contains([',', ';', '\t', '|', '\n', '"'])
            {
                true => format!("\"{}\"", text.replace('"', "\"\"")),
                false => text.clone(),
            };
            Vec::from_iter(fields.iter().map(field)).join(delimiter)
        };
        let padding = delimiter.repeat(self.names.len() - 1);
        let mut lines = match rng.u8(..8) {
            // Over one column of text, nothing tells a title from a header.
            0 if self.names.len() > 1 => vec!["Monthly report".to_owned(), String::new()],
            1 if self.names.len() > 1 => vec![format!("Report{padding}"), padding],
            2 => vec!["# exported".to_owned(), "# by hand".to_owned()],
            3 => vec![format!("sep={}", &delimiter[..1])],
            _ => Vec::new(),
        };
        lines.extend([&self.names].into_iter().chain(&self.rows).map(line));
        let ending = *rng.choice(&["\n", "\r\n", "\r"]).unwrap();
        let text = lines.join(ending) + &ending.repeat(rng.usize(..3));
        match rng.u8(..6) {
            0 => format!("\u{feff}{text}").into(),
            1 => format!("\u{feff}{text}")
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect(),
            _ => text.into(),
        }
    }

    async fn check(&self, ctx: &SessionContext, path: &str, seed: u64) -> Result<(), String> {
        let read = async {
            let frame = ragged_engine::sql(ctx, &format!("FROM '{path}'")).await?;
            let names = Vec::from_iter(
                frame
                    .schema()
                    .fields()
                    .iter()
                    .map(|field| field.name().clone()),
            );
            frame
                .collect()
                .await
                .map(|batches| (names, cells(&batches)))
        };
        let (names, mut rows) = read.await.map_err(|error| error.to_string())?;
        rows.iter_mut()
            .flatten()
            .filter(|cell| *cell == "NULL")
            .for_each(String::clear);
        let saved = std::fs::read(path).unwrap();
        assert_eq!(
            (&names, &rows),
            (&self.names, &self.rows),
            "seed {seed}: {}",
            saved.escape_ascii()
        );
        Ok(())
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn what_copy_writes_reads_back() {
    let (ctx, folder) = (shell_context(), tempfile::tempdir().unwrap());
    let (mut read, mut refused) = (0, 0);
    for seed in seeds(200) {
        let mut rng = Rng::with_seed(seed);
        let table = Table::draw(&mut rng, true);
        let columns = table.names.iter().enumerate().map(|(i, name)| {
            let values = table
                .rows
                .iter()
                .map(|row| Some(&row[i]).filter(|value| !value.is_empty()));
            (name, Arc::new(StringArray::from_iter(values)) as ArrayRef)
        });
        ctx.deregister_table("t").unwrap();
        ctx.register_batch("t", RecordBatch::try_from_iter(columns).unwrap())
            .unwrap();
        let path = folder
            .path()
            .join(rng.choice(["t.csv", "t.tsv", "t.csv.gz"]).unwrap());
        let path = path.to_str().unwrap();
        let copy = ragged_engine::sql(&ctx, &format!("COPY t TO '{path}'")).await;
        copy.unwrap().collect().await.unwrap();
        match table.check(&ctx, path, seed).await {
            Ok(()) => read += 1,
            Err(message) if message.contains("read_csv(path, ") => refused += 1,
            Err(message) => panic!("seed {seed}: {message}"),
        }
    }
    // Odd names over odd values can leave two readings, even with the header in quotes.
    assert!(
        read > 100 * refused,
        "{read} were read, and {refused} refused"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn what_people_save_reads_back_or_names_an_option() {
    let (ctx, folder) = (shell_context(), tempfile::tempdir().unwrap());
    let (path, mut read, mut refused) = (folder.path().join("t.csv"), 0, 0);
    for seed in seeds(400) {
        let mut rng = Rng::with_seed(seed);
        let table = Table::draw(&mut rng, false);
        std::fs::write(&path, table.saved(&mut rng)).unwrap();
        match table.check(&ctx, path.to_str().unwrap(), seed).await {
            Ok(()) => read += 1,
            Err(message) if message.contains("read_csv(path, ") => refused += 1,
            Err(message) => panic!("seed {seed}: {message}"),
        }
    }
    assert!(
        read > 10 * refused,
        "{read} were read, and {refused} refused"
    );
}
