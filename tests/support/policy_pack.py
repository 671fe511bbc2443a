"""A policy pack that refuses one word, which its configuration names."""

POLICY_PACK = {
    "policy/PulumiPolicy.yaml": "runtime: python\n",
    "policy/__main__.py": """
from pulumi_policy import *

def refuse_word(args, report):
    text = args.props["data"]["text"] if "data" in args.props else args.props.get("content", "")
    if args.get_config()["word"] in text:
        report("it has a forbidden word")

def advise(args, report):
    if args.name == "first":
        report("it could have a better name")

schema = PolicyConfigSchema(properties={"word": {"type": "string"}})
PolicyPack("house-rules", enforcement_level=EnforcementLevel.MANDATORY, policies=[
    ResourceValidationPolicy("no-word", "Refuses a word.", refuse_word, config_schema=schema),
    ResourceValidationPolicy("names", "Advises.", advise, EnforcementLevel.ADVISORY),
])
""",
}
