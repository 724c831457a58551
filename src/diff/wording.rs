//! What can be told from prose, and how much of it a message shows.

use std::collections::BTreeSet;

use crate::contract::Zone;

const LONGEST_SHOWN: usize = 60;

/// The words around an edit that are shown with it.
const CONTEXT_WORDS: usize = 2;

/// Words that say what a value means wherever they stand, in the singular. The words of one group mean the same.
const TELLING_WORDS: &str = "\
    $/usd/dollar €/eur/euro £/gbp/sterling ¥/jpy/yen cny/yuan/rmb inr/rupee chf/franc cad aud nzd sek nok dkk \
    pln czk huf brl mxn zar krw sgd hkd btc krone/kroner krona/kronor peso cent penny/pence \
    %/percent/percentage/pct bp/bps ns/nanosecond µs/microsecond/micros ms/millisecond/millis \
    mg/milligram gram kg/kilogram/kilo tonne/ton lb oz/ounce mm/millimetre/millimeter cm/centimetre/centimeter \
    metre km/kilometre/kilometer inch/inches mile mph kph ml/millilitre/milliliter litre/liter gallon \
    byte kb/kilobyte mb/megabyte gb/gigabyte tb/terabyte kib mib gib celsius fahrenheit kelvin radian watt kw wh kwh \
    mwh joule volt utc/gmt/zulu cet cest eet est edt cst cdt mst mdt pst pdt bst ist jst aest \
    gross net including/incl/inclusive excluding/excl/exclusive";

/// Everyday words, which tell only as a unit (`in days`, `(seconds)`) or where one stands for another.
/// Each starts with its group's first word among the [`TELLING_WORDS`], if it has one there.
const EVERYDAY_WORDS: &str = "\
    sec/second min/minute hr/hour day week month year thousand million billion fraction/ratio £/pound gram/g \
    metre/meter/m ft/foot/feet yard knot bit degree local pacific eastern before after with without \
    including/include excluding/exclude";

/// Words that tell only before one of the words beside them, as in `minor units` and `basis points`.
const PHRASES: [(&str, &[&str]); 3] =
    [("minor", &["unit", "currency"]), ("major", &["unit", "currency"]), ("basis", &["point"])];

/// The start of `text`, on one line.
pub fn brief(text: &str) -> String {
    let line = text.trim_end().replace('\n', " ");
    match line.char_indices().nth(LONGEST_SHOWN) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None if line.is_empty() => format!("{text:?}"),
        None => line,
    }
}

/// The same, set off from the sentence around it if it is code or is itself a sentence.
pub fn quoted(text: &str) -> String {
    let shown = brief(text);
    let is_words = shown.contains(' ') && shown.starts_with(char::is_alphabetic) && !shown.starts_with("at ");
    match shown.contains(['^', '$', '[', '*', '|', '\\', '<', '>', '=', '@']) {
        true if !shown.contains('`') => format!("`{shown}`"),
        _ if is_words => format!("\"{shown}\""),
        _ => shown,
    }
}

/// Says what changed between two texts, if they are too long for their starts to show it.
pub fn edit_of_long_text(old: &str, new: &str) -> Option<String> {
    let is_long = |text: &str| text.trim_end().chars().count() > LONGEST_SHOWN;
    let (before, after): (Vec<&str>, Vec<&str>) = (old.split_whitespace().collect(), new.split_whitespace().collect());
    if !is_long(old) && !is_long(new) || before == after {
        return None;
    }
    let head = before.iter().zip(&after).take_while(|(old, new)| old == new).count();
    let tail = before[head..].iter().rev().zip(after[head..].iter().rev()).take_while(|(old, new)| old == new).count();
    let excerpt = |words: &[&str]| {
        let (start, end) = (head.saturating_sub(CONTEXT_WORDS), words.len() - tail.saturating_sub(CONTEXT_WORDS));
        let dots = |is_cut: bool| if is_cut { "…" } else { "" };
        format!("{}{}{}", dots(start > 0), words[start..end].join(" "), dots(end < words.len()))
    };
    let (from, to) = (excerpt(&before), excerpt(&after));
    let only_in = |verb: &str, these: &[&str], those: &[&str]| {
        let those: BTreeSet<&&str> = those.iter().collect();
        let own: Vec<&str> = these.iter().filter(|word| !those.contains(word)).copied().collect();
        (!own.is_empty()).then(|| format!("{verb} {}", in_quotes(&own.join(" "))))
    };
    let scattered: Vec<String> =
        only_in("loses", &before, &after).into_iter().chain(only_in("gains", &after, &before)).collect();
    if (is_long(&from) || is_long(&to)) && !scattered.is_empty() && before.len().min(after.len()) > 1 {
        return Some(scattered.join(" and "));
    }
    (head + tail > 0).then(|| format!("changed from {} to {}", in_quotes(&from), in_quotes(&to)))
}

fn in_quotes(text: &str) -> String {
    let shown = quoted(text);
    if shown.starts_with(['`', '"']) { shown } else { format!("\"{shown}\"") }
}

/// Whether two sentences differ only in letter case, spacing and a closing full stop.
pub fn same_words(a: &str, b: &str) -> bool {
    let words = |text: &str| text.trim_end_matches('.').split_whitespace().map(str::to_lowercase).collect::<Vec<_>>();
    words(a) == words(b)
}

/// `usd` is `USD`, but `mWh` is not `MWh`.
pub fn same_unit(a: &str, b: &str) -> bool {
    let is_one_case = |unit: &str| unit == unit.to_lowercase() || unit == unit.to_uppercase();
    a == b || (a.eq_ignore_ascii_case(b) && (a.len() > 4 || a.len() > 2 && is_one_case(a) && is_one_case(b)))
}

/// Says how the words for a unit, a currency, a timezone or what a value includes differ, if they do.
pub fn shift_of_meaning(old: &str, new: &str) -> Option<String> {
    let (old, new) = (telling_words(old), telling_words(new));
    let only_in = |these: &BTreeSet<TellingWord>, those: &BTreeSet<TellingWord>| -> Vec<TellingWord> {
        these.iter().filter(|word| those.iter().all(|other| other.sense != word.sense)).cloned().collect()
    };
    let (gone, come) = (only_in(&old, &new), only_in(&new, &old));
    let listed = |words: &[TellingWord], all: bool| {
        let shown = words.iter().filter(|word| all || word.is_sure).map(|word| format!("`{}`", word.written));
        Some(Vec::from_iter(shown.collect::<BTreeSet<_>>()).join(", ")).filter(|list| !list.is_empty())
    };
    let is_a_swap = !gone.is_empty() && !come.is_empty();
    let shift = match (listed(&gone, is_a_swap), listed(&come, is_a_swap)) {
        (Some(gone), Some(come)) => format!("it says {come} where it said {gone}"),
        (Some(gone), None) => format!("it no longer says {gone}"),
        (None, Some(come)) => format!("it now says {come}"),
        (None, None) => return None,
    };
    Some(format!("{shift}, so the values may now mean something else"))
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct TellingWord {
    /// The same for words that mean the same.
    sense: String,
    written: String,
    /// It tells by coming or going, and not only by taking another's place.
    is_sure: bool,
}

fn telling_words(text: &str) -> BTreeSet<TellingWord> {
    let spaced =
        ['$', '€', '£', '¥', '%'].iter().fold(text.to_owned(), |text, sign| text.replace(*sign, &format!(" {sign} ")));
    let chunks: Vec<&str> = spaced.split_whitespace().collect();
    let bare = |chunk: &'_ str| chunk.trim_matches(|c: char| ".,;:()[]\"'`".contains(c)).to_owned();
    let neighbour = |position: Option<usize>| {
        position.and_then(|position| chunks.get(position)).map(|chunk| bare(chunk).to_lowercase()).unwrap_or_default()
    };
    let mut found = BTreeSet::new();
    for (position, written) in chunks.iter().enumerate() {
        let chunk = bare(written);
        if chunk.contains(['/', '+', '-']) && chunk.starts_with(char::is_alphabetic) && Zone::parse(&chunk).is_some() {
            found.insert(TellingWord { sense: chunk.to_lowercase(), written: chunk, is_sure: true });
            continue;
        }
        let (previous, next) = (neighbour(position.checked_sub(1)), neighbour(Some(position + 1)));
        let is_bracketed = written.starts_with(['(', '[']) && written.contains([')', ']']);
        let is_a_unit = previous == "in" || is_bracketed || next == "since";
        for word in chunk.split(|c: char| c.is_ascii_digit() || "/-_".contains(c)) {
            let lower = word.to_lowercase();
            let is_phrase = |(first, seconds): &(&str, &[&str])| {
                *first == lower && seconds.contains(&next.strip_suffix('s').unwrap_or(&next))
            };
            let sure = sense_in(TELLING_WORDS, &lower).or(PHRASES.into_iter().find(is_phrase).map(|phrase| phrase.0));
            if let Some(sense) = sure.or_else(|| sense_in(EVERYDAY_WORDS, &lower)) {
                found.insert(TellingWord {
                    sense: sense.into(),
                    written: word.into(),
                    is_sure: sure.is_some() || is_a_unit,
                });
            }
        }
    }
    found
}

/// The first word of the group that has `word`, or its singular.
fn sense_in(groups: &'static str, word: &str) -> Option<&'static str> {
    let group_of = |word: &str| groups.split(' ').find(|group| group.split('/').any(|known| known == word));
    group_of(word).or_else(|| group_of(word.strip_suffix('s')?))?.split('/').next()
}
