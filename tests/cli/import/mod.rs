//! `cvc import`.

mod pandera;
mod dcs;
mod avro;
mod command;
mod dbt;
mod ddl;
mod json_schema;
mod protobuf;
mod round_trip;
mod support;
