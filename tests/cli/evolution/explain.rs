//! `cvc explain`.

use crate::support::Sandbox;

#[test]
fn a_rule_has_its_meaning_its_reason_and_a_way_to_ship() {
    let run = Sandbox::new().cvc(&["explain", "column-removed"]).exits(0);
    run.says("A column went").says("Why it is MAJOR").says("Mark it `deprecated`");
}

#[test]
fn the_index_covers_lint_and_check_too() {
    Sandbox::new().cvc(&["explain"]).exits(0).says("minimum-raised").says("unknown-key").says("misnamed-file");
    Sandbox::new().cvc(&["explain", "unknown-key"]).exits(0).says("Why it matters");
}

#[test]
fn a_check_of_validation_is_explained_as_a_report_prints_it() {
    Sandbox::new().cvc(&["explain", "field_uniqueness"]).exits(0).says("Rows share a value").says("What to do");
    Sandbox::new().cvc(&["explain", "greater_than(0)"]).exits(0).says("`exclusive_minimum`");
}

#[test]
fn an_unknown_rule_gets_the_nearest() {
    Sandbox::new().cvc(&["explain", "colum-removed"]).exits(2).says("did you mean `column-removed`?");
}
