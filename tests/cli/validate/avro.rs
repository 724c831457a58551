//! Avro files that Arrow's writer makes. `.ci/sources` reads those of fastavro, with every type and codec.

use arrow_array::Int64Array;
use arrow_avro::writer::AvroWriter;

use super::{array, batch, with_contract};

const N: &str = "name: n, type: int64, minimum: 0";

/// A file with one block for each slice.
fn avro(blocks: &[&[i64]]) -> Vec<u8> {
    let of = |values: &[i64]| batch(vec![("n", array(Int64Array::from(values.to_vec())))]);
    let mut writer = AvroWriter::new(Vec::new(), (*of(&[]).schema()).clone()).unwrap();
    blocks.iter().for_each(|values| writer.write(&of(values)).unwrap());
    writer.finish().unwrap();
    writer.into_inner()
}

#[test]
fn avro_is_known_by_its_content_and_read_to_its_last_block() {
    let run = with_contract("", &[N]).judge("export", avro(&[&[1, 2], &[3, -4]])).exits(1);
    assert_eq!(run.reads(4).finds(&["n greater_than_or_equal_to(0) 3 -4"]).json()["files"][0]["format"], "avro");
}

#[test]
fn a_block_that_is_cut_short_or_miscounted_is_refused() {
    let (sandbox, whole) = (with_contract("", &[N]), avro(&[&[1, 2, -3]]));
    let count = avro(&[]).len();
    for length in [count + 1, count + 4, whole.len() - 1] {
        sandbox.judge("d.avro", &whole[..length]).exits(2).says("d.avro: not a readable Avro file");
    }
    for rows in [0, 2, 4] {
        let mut miscounted = whole.clone();
        miscounted[count] = 2 * rows;
        sandbox.judge("d.avro", miscounted).exits(2).says("d.avro: not a readable Avro file");
    }
}
