import json
import os


def with_stand_ins(recipe):
    """Point every version and resource of a recipe at the stand-in of the same name."""
    with open(os.path.join(os.path.dirname(__file__), "sources.json")) as stream:
        sources = json.load(stream)

    def swapped(directive):
        if directive.kind not in ("version", "resource"):
            return directive
        name = directive.arguments.get("name", recipe.name)
        kept = {k: v for k, v in directive.arguments["source"].items() if k == "deprecated"}
        arguments = {**directive.arguments, "source": {**kept, **sources[name]}}
        return directive._replace(arguments=arguments)

    recipe._directives = [swapped(directive) for directive in recipe._directives]
    return recipe
