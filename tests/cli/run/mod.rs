//! `cvc run`.

mod config;
mod links;
mod publication;
mod reports;

use crate::support::{Run, Sandbox, contract};

const ID: &str = "name: id, type: int64, nullable: false";
const USER: &str = "name: user, type: int64, references: users.id";

const ORDERS: &str = "[[datasets]]\ncontract = 'orders.yaml'\ndata = 'orders.csv'\n\
    valid_out = 'out/orders.csv'\nquarantine_out = 'out/orders-bad.csv'\n";
const USERS: &str = "[[datasets]]\ncontract = 'users.yaml'\ndata = ['users.csv']\nvalid_out = 'out/users.csv'\n";

fn named(name: &str, top: &str, columns: &[&str]) -> String {
    contract("1.0.0", top, columns).replace("dataset: t", &format!("dataset: {name}"))
}

/// Two datasets that pass. `orders` refers to `users`, and quarantines its failing rows.
fn shop() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("cvc.toml", [ORDERS, USERS].concat()).write("out/.keep", "");
    sandbox.write("orders.yaml", named("orders", "on_violation: quarantine", &[ID, USER]));
    sandbox.write("users.yaml", named("users", "", &[ID]));
    sandbox.write("orders.csv", "id,user\n1,7\n2,8\n").write("users.csv", "id\n7\n8\n");
    sandbox
}

impl Sandbox {
    fn run(&self, flags: &str) -> Run {
        self.cvc(&["run"].into_iter().chain(flags.split_whitespace()).collect::<Vec<_>>())
    }

    /// The files in `out/`, temporary ones included.
    fn published(&self) -> Vec<String> {
        let files = std::fs::read_dir(self.path("out")).unwrap();
        let mut names: Vec<String> = files.map(|file| file.unwrap().file_name().into_string().unwrap()).collect();
        names.retain(|name| name != ".keep");
        names.sort();
        names
    }
}

impl Run {
    /// Each dataset's name and status in a JSON report.
    #[track_caller]
    fn has_verdicts(self, expected: &[&str]) -> Self {
        let report = self.json();
        let datasets = report["datasets"].as_array().unwrap().iter();
        let verdicts =
            datasets.map(|it| format!("{} {}", it["name"].as_str().unwrap(), it["status"].as_str().unwrap()));
        assert_eq!(verdicts.collect::<Vec<_>>(), expected, "{}", self.stdout);
        self
    }
}
