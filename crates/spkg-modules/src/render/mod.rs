//! The text of a module file, from a Jinja template.

mod attributes;
mod context;
mod spec;
pub(crate) mod syntax;

use std::path::PathBuf;

use minijinja::syntax::SyntaxConfig;
use minijinja::{AutoEscape, Environment, ErrorKind, Value};

use attributes::Attributes;
pub(crate) use context::Contents;

use crate::{Error, Kind, Module, Modules, Result, quoting};

const LUA: &str = "modules/modulefile.lua";
const TCL: &str = "modules/modulefile.tcl";

/// Jinja as the templates of Spack's users expect it: blocks leave no blank lines, and nothing is escaped.
pub fn plain_jinja() -> Environment<'static> {
    let mut jinja = Environment::new();
    if let Ok(syntax) = SyntaxConfig::builder()
        .trim_blocks(true)
        .lstrip_blocks(true)
        .build()
    {
        jinja.set_syntax(syntax);
    }
    jinja.set_auto_escape_callback(|_| AutoEscape::None);
    jinja
}

/// The built-in templates, behind those of the site.
pub(crate) struct Templates(Environment<'static>);

impl Templates {
    pub(crate) fn new(folders: Vec<PathBuf>) -> Self {
        let mut jinja = plain_jinja();
        jinja.set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
        jinja.set_loader(move |name| load(&folders, name));
        add_filters(&mut jinja);
        Self(jinja)
    }

    /// Uses the template of the module's rule, or else that of its recipe, or else the built-in one.
    pub(crate) fn render(
        &self,
        modules: &Modules,
        module: &Module,
        contents: &Contents,
    ) -> Result<String> {
        let kind = modules.set.kind;
        let of_recipe = contents
            .extras(kind)
            .and_then(|extras| extras.template.as_deref());
        let built_in = if kind == Kind::Lmod { LUA } else { TCL };
        let name = module
            .rule
            .template
            .as_deref()
            .or(of_recipe)
            .unwrap_or(built_in);
        let attributes = Attributes::default();
        let context = context::of(modules, module, contents, &attributes)?;
        let render = || self.0.get_template(name)?.render(&context);
        let mut rendered = render();
        while attributes.complete(modules.site.recipes) {
            rendered = render();
        }
        rendered.map_err(|error| {
            let (spec, reason) = (module.spec.label(), explain(&error));
            match error.kind() {
                ErrorKind::TemplateNotFound => Error::NoTemplate { spec, reason },
                _ => Error::Template { spec, reason },
            }
        })
    }
}

fn explain(error: &minijinja::Error) -> String {
    let causes = std::iter::successors(Some(error as &dyn std::error::Error), |error| {
        error.source()
    });
    let texts: Vec<_> = causes.map(ToString::to_string).collect();
    texts.join(": ")
}

fn load(folders: &[PathBuf], name: &str) -> Result<Option<String>, minijinja::Error> {
    if let Some(path) = folders
        .iter()
        .map(|folder| folder.join(name))
        .find(|path| path.is_file())
    {
        let text = fs_err::read_to_string(path).map_err(|error| {
            minijinja::Error::new(ErrorKind::InvalidOperation, error.to_string())
        })?;
        // Either mark of a Windows editor would make a Tcl file unloadable.
        return Ok(Some(
            text.trim_start_matches('\u{feff}').replace("\r\n", "\n"),
        ));
    }
    Ok(match name {
        LUA => Some(include_str!("../../templates/modules/modulefile.lua").to_owned()),
        TCL => Some(include_str!("../../templates/modules/modulefile.tcl").to_owned()),
        _ => None,
    })
}

fn add_filters(jinja: &mut Environment<'static>) {
    let each = |lines: Vec<String>, before: &str, after: &str| -> Vec<String> {
        lines
            .iter()
            .map(|line| format!("{before}{line}{after}"))
            .collect()
    };
    // Spack's own five. Its `join` puts each item on a line of its own.
    jinja.add_filter("textwrap", |text: String, width: Option<usize>| {
        wrap(&text, width.unwrap_or(70))
    });
    jinja.add_filter("prepend_to_line", move |lines, token: String| {
        each(lines, &token, "")
    });
    jinja.add_filter("quote", move |lines| each(lines, "\"", "\""));
    jinja.add_filter("curly_quote", move |lines| each(lines, "{", "}"));
    jinja.add_filter("join", |items: Value, separator: Option<String>| {
        let items: Vec<String> = items.try_iter()?.map(|item| item.to_string()).collect();
        Ok::<_, minijinja::Error>(items.join(separator.as_deref().unwrap_or("\n")))
    });
    // Jinja has this one, and copies of Spack's Tcl template use it.
    jinja.add_filter(
        "wordwrap",
        |text: String,
         width: Option<usize>,
         _: Option<Value>,
         between: Option<String>,
         _: Option<Value>| {
            wrap(&text, width.unwrap_or(79)).join(between.as_deref().unwrap_or("\n"))
        },
    );
    jinja.add_filter("lua_string", |text: String| quoting::lua_string(&text));
    jinja.add_filter("tcl_string", |text: String| quoting::tcl_string(&text));
    jinja.add_filter("tcl_word", |text: String| quoting::tcl_word(&text));
    jinja.add_filter("one_line", |text: String| syntax::one_line(&text));
}

/// Breaks text into lines of at most `width` characters. A longer word stays whole.
fn wrap(text: &str, width: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match lines
            .last_mut()
            .filter(|line| line.chars().count() + word.chars().count() < width)
        {
            Some(line) => line.extend([" ", word]),
            None => lines.push(word.to_owned()),
        }
    }
    lines
}
