//! Where a report goes, and in which format.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use clap::{ArgMatches, ColorChoice, Command, FromArgMatches, ValueEnum};

use crate::data::write::atomic::{AtomicFile, refuse_overwrite};
use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::text::printable;
use crate::report::style::{BAD, FAINT, STRONG, paint};
use crate::report::{Report, diagnostic, github, junit, markdown, sarif};

static QUIET: AtomicBool = AtomicBool::new(false);

/// Flags that every command takes.
#[derive(Debug, clap::Args)]
pub struct GlobalArgs {
    /// Print nothing for a pass, and only the verdict for a failure
    #[arg(short, long, global = true, display_order = 900)]
    quiet: bool,
    /// When to use colour; `auto` honours NO_COLOR
    #[arg(long, global = true, value_enum, default_value = "auto", value_name = "WHEN", display_order = 901)]
    color: ColorChoice,
}

impl GlobalArgs {
    /// Takes effect for the rest of the run.
    pub fn apply(&self) {
        QUIET.store(self.quiet, Ordering::Relaxed);
        match self.color {
            ColorChoice::Auto => anstream::ColorChoice::Auto,
            ColorChoice::Always => anstream::ColorChoice::Always,
            ColorChoice::Never => anstream::ColorChoice::Never,
        }
        .write_global();
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
    Junit,
    Github,
    Sarif,
    Markdown,
    Html,
}

impl Format {
    fn of_file(path: &Path) -> Option<Format> {
        let name = path.file_name()?.to_str()?.to_ascii_lowercase();
        let endings = [
            (".sarif.json", Format::Sarif),
            (".sarif", Format::Sarif),
            (".json", Format::Json),
            (".xml", Format::Junit),
            (".md", Format::Markdown),
            (".html", Format::Html),
            (".htm", Format::Html),
        ];
        endings.into_iter().find(|(ending, _)| name.ends_with(ending)).map(|(_, format)| format)
    }
}

#[derive(clap::Args)]
struct OutputFlags {
    /// The report's format; html is for `validate` and `run` [default: text, or what --output's name ends in]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// Write the report to this file, and keep the summary on the terminal
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Also print GitHub annotations and add to the job summary, as --format github does
    #[arg(long)]
    annotate: bool,
}

/// [`OutputFlags`], with the format settled.
#[derive(Debug)]
pub struct OutputArgs {
    pub format: Format,
    /// `None` is standard output.
    pub file: Option<PathBuf>,
    annotate: bool,
}

impl FromArgMatches for OutputArgs {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let OutputFlags { format, output, annotate } = OutputFlags::from_arg_matches(matches)?;
        let file = output.filter(|file| !["-", "/dev/stdout"].map(Path::new).contains(&file.as_path()));
        let format = format.or_else(|| Format::of_file(file.as_deref()?)).unwrap_or(Format::Text);
        Ok(Self { format, file, annotate })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|updated| *self = updated)
    }
}

impl clap::Args for OutputArgs {
    fn augment_args(command: Command) -> Command {
        OutputFlags::augment_args(command)
    }

    fn augment_args_for_update(command: Command) -> Command {
        OutputFlags::augment_args_for_update(command)
    }
}

impl OutputArgs {
    /// Writes the report, and says whether the exit code is 0.
    pub fn emit(&self, report: &dyn Report) -> Result<bool> {
        match &self.file {
            Some(file) => {
                AtomicFile::write_whole(file, self.render(report)?.as_bytes())?;
                let written = paint(FAINT, format!("The report is in {}", printable(&file.display().to_string())));
                show(report, || format!("{}\n{written}\n", report.brief()))?;
            }
            None if self.format == Format::Text => show(report, || report.text())?,
            None => print(&self.render(report)?)?,
        }
        let has_annotated = self.format == Format::Github && self.file.is_none();
        if self.annotate && !has_annotated {
            print(&github::render(report))?;
        }
        if self.annotate || self.format == Format::Github {
            add_to_job_summary(report)?;
        }
        Ok(report.holds())
    }

    fn render(&self, report: &dyn Report) -> Result<String> {
        Ok(match self.format {
            Format::Text => escape_for_log(&anstream::adapter::strip_str(&report.text()).to_string()),
            Format::Json => {
                let mut json = serde_json::Map::from_iter([("schema_version".into(), 1.into())]);
                if let serde_json::Value::Object(keys) = report.json() {
                    json.extend(keys);
                }
                github::defuse_json(&format!("{:#}\n", serde_json::Value::Object(json)))
            }
            Format::Junit => github::defuse_markup(&junit::render(report)),
            Format::Github => github::render(report),
            Format::Sarif => github::defuse_json(&sarif::render(report)),
            Format::Markdown => github::defuse_markup(&markdown::render(report)),
            Format::Html => github::defuse_markup(&report.html().ok_or_else(no_html)?),
        })
    }

    /// Refuses `--format html` early, for a command that would change files before [`Self::emit`] refuses it.
    pub fn refuse_html(&self) -> Result<()> {
        if self.format == Format::Html { Err(no_html()) } else { Ok(()) }
    }

    /// Refuses, before any work, a report file that would replace one of `files` or cannot be written.
    pub fn protect<'a>(&self, files: impl IntoIterator<Item = &'a Path>) -> Result<()> {
        let Some(file) = &self.file else { return Ok(()) };
        refuse_overwrite(&[file], files)?;
        AtomicFile::create(file).map(drop)
    }
}

/// GitHub shows only a step's first few annotations, so the whole report goes on the job's page too.
fn add_to_job_summary(report: &dyn Report) -> Result<()> {
    let Some(path) = std::env::var_os("GITHUB_STEP_SUMMARY").filter(|path| !path.is_empty()) else { return Ok(()) };
    let file = File::options().append(true).create(true).open(&path);
    file.and_then(|mut file| writeln!(file, "{}", markdown::render(report)))
        .map_err(|cause| Error::cannot_write(path.display(), cause))
}

fn no_html() -> Error {
    Error::usage("only `cvc validate` has an HTML report, as `cvc run` does").help("use `--format markdown`")
}

/// Prints a report for the terminal. Under `--quiet` that is only the verdict of a failure.
fn show(report: &dyn Report, text: impl FnOnce() -> String) -> Result<()> {
    let text = if is_quiet() {
        let unchecked = report.unchecked().into_iter().map(|line| format!("not checked: {line}"));
        let lines = (!report.holds()).then(|| report.summary()).into_iter().chain(unchecked);
        lines.map(|line| format!("{}\n", printable(&line))).collect()
    } else {
        text()
    };
    let mut out = anstream::stdout().lock();
    ignore_closed_pipe(out.write_all(escape_for_log(&text).as_bytes()).and_then(|()| out.flush()))
}

/// Escapes workflow commands under GitHub Actions, where the terminal is a log that obeys them.
fn escape_for_log(text: &str) -> String {
    if std::env::var_os("GITHUB_ACTIONS").is_some() { github::defuse(text) } else { text.into() }
}

/// Writes to standard output, byte for byte.
pub fn print(text: &str) -> Result<()> {
    let mut out = io::stdout().lock();
    ignore_closed_pipe(out.write_all(text.as_bytes()).and_then(|()| out.flush()))
}

fn ignore_closed_pipe(written: io::Result<()>) -> Result<()> {
    match written {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => Err(Error::cannot_write("standard output", cause)),
        _ => Ok(()),
    }
}

/// Writes a line to standard error. `text` may be coloured, and must already be printable.
pub fn tell(text: &str) {
    let _ = writeln!(anstream::stderr(), "{}", escape_for_log(text));
}

/// Whether `--quiet` was given.
pub fn is_quiet() -> bool {
    QUIET.load(Ordering::Relaxed)
}

pub fn print_error(error: &Error) {
    error.findings.iter().for_each(|finding| tell(&diagnostic::render(finding)));
    tell(&format!("{} {}", paint(BAD, "error:"), printable(&error.message)));
    if let Some(help) = &error.help {
        tell(&format!("{} {}", paint(STRONG, " help:"), printable(help)));
    }
}
