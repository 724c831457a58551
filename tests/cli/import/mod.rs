//! `cvc import`.

mod avro;
mod command;
mod dbt;
mod dcs;
mod ddl;
mod json_schema;
mod pandera;
mod protobuf;
mod round_trip;
mod support;
