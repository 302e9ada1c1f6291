//! The subcommands that change the `mirrors` section.

use spkg_core::mirror::{self, Connection, Entry, Settings};
use spkg_core::workspace::Direction;
use spkg_core::{Result, Workspace};

/// Add a mirror, to be tried before the others of its scope
#[derive(Debug, clap::Args)]
pub(super) struct Add {
    /// What to call it
    name: String,
    /// Its URL or folder
    url: String,
    /// The scope to change
    #[arg(long)]
    scope: Option<String>,
    /// Read the binaries through the index of this name
    #[arg(short = 'n', long = "name", value_name = "VIEW")]
    view: Option<String>,
    #[command(flatten)]
    options: Options,
}

/// Remove a mirror
#[derive(Debug, clap::Args)]
pub(super) struct Remove {
    /// The mirror's name
    name: String,
    /// The scope to change; by default the highest that has the mirror
    #[arg(long)]
    scope: Option<String>,
    /// Remove it from every scope
    #[arg(long, conflicts_with = "scope")]
    all_scopes: bool,
}

/// Change the settings of a mirror
#[derive(Debug, clap::Args)]
pub(super) struct Set {
    #[command(flatten)]
    target: Target,
    /// Its new URL or folder
    #[arg(long)]
    url: Option<String>,
    #[command(flatten)]
    options: Options,
}

/// Change the URL of a mirror
#[derive(Debug, clap::Args)]
pub(super) struct SetUrl {
    #[command(flatten)]
    target: Target,
    /// Its new URL or folder
    url: String,
    #[command(flatten)]
    connection: ConnectionArgs,
}

#[derive(Debug, Default, clap::Args)]
#[command(next_help_heading = "Buckets and registries")]
struct ConnectionArgs {
    /// The id of the bucket's access key
    #[arg(long, value_name = "ID", group = "id")]
    s3_access_key_id: Option<String>,
    /// The variable that holds that id
    #[arg(long, value_name = "VARIABLE", group = "id")]
    s3_access_key_id_variable: Option<String>,
    /// The variable that holds the key's secret
    #[arg(long, value_name = "VARIABLE", group = "secret")]
    s3_access_key_secret_variable: Option<String>,
    /// The variable that holds the session token of a temporary key
    #[arg(long, value_name = "VARIABLE")]
    s3_access_token_variable: Option<String>,
    /// The profile to use from the AWS files
    #[arg(long, value_name = "NAME")]
    s3_profile: Option<String>,
    /// The server that has the bucket, if that is not Amazon's
    #[arg(long, value_name = "URL")]
    s3_endpoint_url: Option<String>,
    /// The user to log in to the registry as
    #[arg(long, value_name = "USER", group = "id")]
    oci_username: Option<String>,
    /// The variable that holds that user
    #[arg(long, value_name = "VARIABLE", group = "id")]
    oci_username_variable: Option<String>,
    /// The variable that holds the user's password or token
    #[arg(long, value_name = "VARIABLE", group = "secret")]
    oci_password_variable: Option<String>,
}

impl From<ConnectionArgs> for Connection {
    fn from(args: ConnectionArgs) -> Self {
        Self {
            id: args.s3_access_key_id.or(args.oci_username),
            id_variable: args
                .s3_access_key_id_variable
                .or(args.oci_username_variable),
            secret_variable: args
                .s3_access_key_secret_variable
                .or(args.oci_password_variable),
            token_variable: args.s3_access_token_variable,
            profile: args.s3_profile,
            endpoint_url: args.s3_endpoint_url,
        }
    }
}

#[derive(Debug, clap::Args)]
struct Target {
    /// The mirror's name
    name: String,
    /// Change only the URL and login for reading
    #[arg(long, conflicts_with = "push")]
    fetch: bool,
    /// Change only the URL and login for writing
    #[arg(long)]
    push: bool,
    /// The scope to change; by default the highest that has the mirror
    #[arg(long)]
    scope: Option<String>,
}

#[derive(Debug, Default, clap::Args)]
struct Options {
    /// What it holds; both by default
    #[arg(long = "type", value_name = "TYPE", value_parser = ["binary", "source"])]
    types: Vec<String>,
    /// Push each new build to it
    #[arg(long, conflicts_with = "no_autopush")]
    autopush: bool,
    /// Do not push new builds to it (the default)
    #[arg(long)]
    no_autopush: bool,
    /// Sign what is pushed and verify what is installed (the default, except in a registry)
    #[arg(long, conflicts_with = "unsigned")]
    signed: bool,
    /// Neither sign nor verify its binaries
    #[arg(long)]
    unsigned: bool,
    #[command(flatten)]
    connection: ConnectionArgs,
}

impl Add {
    pub(super) fn run(self, workspace: &Workspace) -> Result<()> {
        let (name, scope) = (self.name, self.scope);
        let settings = Settings {
            view: self.view,
            ..self.options.settings()
        };
        mirror::add(workspace, &Entry { name, scope }, &self.url, &settings)
    }
}

impl Remove {
    pub(super) fn run(self, workspace: &Workspace) -> Result<()> {
        let (name, scope) = (self.name, self.scope);
        let entry = Entry { name, scope };
        for scope in mirror::remove(workspace, &entry, self.all_scopes)? {
            status!("Removed mirror {} from {scope} scope", entry.name);
        }
        Ok(())
    }
}

impl Set {
    pub(super) fn run(self, workspace: &Workspace) -> Result<()> {
        self.target
            .change(self.url.as_deref(), &self.options.settings(), workspace)
    }
}

impl SetUrl {
    pub(super) fn run(self, workspace: &Workspace) -> Result<()> {
        let settings = Settings {
            connection: self.connection.into(),
            ..Settings::default()
        };
        self.target.change(Some(&self.url), &settings, workspace)
    }
}

impl Target {
    fn change(self, url: Option<&str>, settings: &Settings, workspace: &Workspace) -> Result<()> {
        let (name, scope) = (self.name, self.scope);
        let fetch = self.fetch.then_some(Direction::Fetch);
        let direction = fetch.or(self.push.then_some(Direction::Push));
        mirror::change(workspace, &Entry { name, scope }, url, direction, settings)
    }
}

impl Options {
    fn settings(self) -> Settings {
        let either = |yes: bool, no: bool| (yes || no).then_some(yes);
        let holds =
            |kind| (!self.types.is_empty()).then(|| self.types.iter().any(|given| given == kind));
        Settings {
            binary: holds("binary"),
            source: holds("source"),
            autopush: either(self.autopush, self.no_autopush),
            signed: either(self.signed, self.unsigned),
            view: None,
            connection: self.connection.into(),
        }
    }
}
