//! The difference where each row has a `y` of its own.

use std::borrow::Cow;
use std::ops::Range;

use super::counted_rows::cancel;
use super::fingerprints::{SAMPLE, absent_strings, suits};
use super::mask::Mask;
use super::repeats::Repeats;
use super::scan::{beats_building, scan};
use crate::equality::{Elements, KeyType, with_key_type};
use crate::error::Result;
use crate::hash::{Keys, Shard, probe};
use crate::layout::{Lists, Strings, is_string};
use crate::simd::{Isa, Key, with_isa};

/// Which elements of `x`, which is dense, are not in the same row of `y`.
pub(super) fn absent_by_row(x: &Lists, y: &Lists, repeats: Repeats) -> Result<Mask> {
    let mut absent = match by_fingerprint(x, y, repeats)? {
        Some(absent) => absent,
        None => with_key_type!(x.elements.data_type(), K => absent_by_key::<K>(x, y, repeats))?,
    };
    let nulls = |lists: &Lists| {
        lists
            .elements
            .logical_nulls()
            .filter(|nulls| nulls.null_count() > 0)
    };
    if let Some(x_nulls) = nulls(x) {
        let y_nulls = nulls(y).map(|nulls| spans_among(&Mask::of(&!nulls.inner()), &y.spans));
        let mut spared = Mask::empty(x.elements.len());
        for (row, span) in x.spans.iter().enumerate() {
            match (
                y_nulls.as_ref().map_or(0, |nulls| nulls[row].len()),
                repeats,
            ) {
                (0, _) => spared.set_all(span.clone()),
                (_, Repeats::Ignore) => {}
                (count, Repeats::Count) => {
                    let nulls = span.clone().filter(|at| x_nulls.is_null(*at));
                    nulls.skip(count).for_each(|at| spared.insert(at));
                }
            }
        }
        absent.decide_nulls(&x_nulls, &spared);
    }
    Ok(absent)
}

fn by_fingerprint(x: &Lists, y: &Lists, repeats: Repeats) -> Result<Option<Mask>> {
    if ![x, y]
        .iter()
        .all(|lists| is_string(lists.elements.data_type()))
    {
        return Ok(None);
    }
    // Only a sample, since `absent_by_key` would resolve a whole dictionary again.
    let sample = x.elements.slice(0, x.elements.len().min(SAMPLE));
    if !suits(&Strings::new(&sample, sample.len())?.0, &y.spans) {
        return Ok(None);
    }
    let strings = |lists: &Lists| Strings::new(&lists.elements, lists.elements.len());
    let ((xs, x_nulls), (ys, y_nulls)) = (strings(x)?, strings(y)?);
    let x = (&xs, x_nulls.as_ref(), &x.spans[..]);
    let y = (&ys, y_nulls.as_ref(), &y.spans[..]);
    Ok(Some(absent_strings(x, y, repeats)))
}

/// The bits of NULL elements are left undecided.
fn absent_by_key<K: KeyType>(x: &Lists, y: &Lists, repeats: Repeats) -> Result<Mask> {
    let target = x.elements.data_type();
    let xs = Elements::<Keys<K>>::keys(&x.elements, target)?;
    let ys = Elements::<Keys<K>>::keys(&y.elements, target)?;
    let (y_keys, y_spans) = match ys.usable().as_ref().map(Mask::of) {
        Some(usable) => (
            usable.filter_keys(&ys.values)?,
            spans_among(&usable, &y.spans).into(),
        ),
        None => (ys.values, Cow::from(&y.spans)),
    };
    let mut absent = Mask::empty(x.elements.len());
    let (x, y) = ((&xs.values, &x.spans[..]), (&y_keys, &y_spans[..]));
    match repeats {
        Repeats::Ignore => with_isa!(isa => subtract(isa, x, y, &mut absent))?,
        Repeats::Count => {
            let valid = xs.nulls.as_ref().map(|nulls| Mask::of(nulls.inner()));
            with_isa!(isa => cancel(isa, x, y, valid.as_ref(), &mut absent))?;
        }
    }
    Ok(absent)
}

/// Where `spans` lie once only the elements in `mask` remain.
fn spans_among(mask: &Mask, spans: &[Range<usize>]) -> Vec<Range<usize>> {
    let starts = mask.ranks(spans.iter().map(|span| span.start));
    let ends = mask.ranks(spans.iter().map(|span| span.end));
    starts
        .into_iter()
        .zip(ends)
        .map(|(start, end)| start..end)
        .collect()
}

#[inline(always)]
fn subtract<K: Key>(
    isa: impl Isa,
    (x, x_spans): (&Keys<K>, &[Range<usize>]),
    (y, y_spans): (&Keys<K>, &[Range<usize>]),
    kept: &mut Mask,
) -> Result<()> {
    let mut set = Shard::unshared(false);
    let mut hashed = 0..0;
    for (x_span, y_span) in x_spans.iter().cloned().zip(y_spans.iter().cloned()) {
        if beats_building::<K, _>(isa, x_span.len(), y_span.len()) {
            scan(isa, (x, x_span), (y, y_span), kept);
            continue;
        }
        if y_span != hashed {
            set.reset(y_span.len());
            set.insert(isa, y, y_span.clone(), |_, _| ())?;
            hashed = y_span;
        }
        probe(
            isa,
            &[&set],
            x,
            x_span,
            #[inline(always)]
            |block| kept.set(block.start, block.absent()),
        );
    }
    Ok(())
}
