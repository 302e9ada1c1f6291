//! A site's own templates.

use super::{configure, tree};
use crate::harness::TestContext;
use crate::stock::{acting_as, builds_with, links, spec};

/// The Lua module of `app`, given the site's templates and the rule for `app`.
fn rendered(templates: &[(&str, &str)], rule: &str) -> String {
    let context = TestContext::new();
    let compiler = acting_as("c", builds_with(&spec("gcc@12.2", [])));
    let app = spec(
        "app@1.2.3 +gui api=v2",
        [compiler, links(&spec("zlib@1.3", []))],
    );
    context
        .recipe("app", "homepage = 'https://app.example'")
        .recipe("zlib", "pass");
    context
        .stock(&app)
        .configure("config", "config: {template_dirs: ['[ROOT]/templates']}");
    for (name, text) in templates {
        context.write(format!("templates/{name}"), text);
    }
    let settings =
        format!("core_compilers: [gcc], hash_length: 0, exclude: [gcc], app: {{{rule}}}");
    configure(&context, "lmod", &settings);
    context.ok("module lmod refresh -y");
    tree(&context).remove("Core/app/1.2.3.lua").unwrap()
}

#[test]
fn templates_extend_each_other_however_they_were_saved() {
    let site = "\u{feff}{% extends \"modules/modulefile.lua\" %}\r\n\
                {% block footer %}\r\n-- site\r\n{% endblock %}\r\n";
    let own =
        "{% extends 'site.lua' %}{% block footer %}{{ super() }}-- {{ spec.name }}\n{% endblock %}";
    let text = rendered(&[("site.lua", site), ("own.lua", own)], "template: own.lua");
    assert!(text.starts_with("-- -*- lua -*-\n"), "{text}");
    assert!(
        text.contains("depends_on(\"zlib/1.3\")") && text.contains("\n-- site\n-- app\n"),
        "{text}"
    );
}

#[test]
fn a_replacement_sees_the_variables_that_spack_documents() {
    let cases = [
        (
            "{{ spec.name|upper() }} {{ spec.version.up_to(2) }} {{ spec.version[0] + 1 }}",
            "APP 1.2 2",
        ),
        (
            "{{ spec.compiler.name }}@{{ spec.compiler.version }} {{ spec.target }}",
            "gcc@12.2 x86_64",
        ),
        (
            "{{ spec.variants['api'].value }} {{ spec['zlib'].version }}",
            "v2 1.3",
        ),
        (
            "{% if '+gui' in spec and not spec.satisfies('@2') and '+x' not in spec %}yes{% endif %}.",
            "yes.",
        ),
        (
            "{{ spec.package.homepage }} {{ short_description }}",
            "https://app.example A test package.",
        ),
        (
            "{% for m in autoload %}{{ m|replace('zlib/', '') }} {{ m.split('/')[0] }}{% endfor %}.",
            "1.3 zlib.",
        ),
        (
            "{{ long_description|textwrap(6)|quote()|prepend_to_line('> ')|join() }}",
            "> \"A test\"\n> \"package.\"",
        ),
        (
            "{% for name, cmd in environment_modifications %}{{ name }}:{{ cmd.name }} {% endfor %}.",
            "PrependPath:PATH PrependPath:CMAKE_PREFIX_PATH .",
        ),
    ];
    let (template, expected): (Vec<_>, Vec<_>) = cases.into_iter().unzip();
    let template = format!(
        "{{% if spec.name == 'app' %}}{}{{% endif %}}",
        template.join("\n")
    );
    let text = rendered(&[("modules/modulefile.lua", &template)], "");
    assert_eq!(text.split("\n\n").next().unwrap(), expected.join("\n"));
}
