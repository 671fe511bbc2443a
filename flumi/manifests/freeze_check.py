"""Finds what the API server would refuse in a Freeze, or the manager could not read."""

from controllers.api.periods import InvalidPeriod, Period
from controllers.api.windows import FreezeSchema, FreezeSpec
from fileserver.checks import KeyReport
from fileserver.errors import Diagnostic
from flumi.manifests.schema_check import SchemaCheck
from kube.objects import Json, ObjectKey


def check_freeze(_: ObjectKey, obj: Json) -> KeyReport:
    schema = SchemaCheck(obj, FreezeSchema)
    report = KeyReport([*schema.unknown_keys(), *schema.problems], schema.warnings)
    if not schema.problems:
        try:
            Period.parse(FreezeSpec.model_validate(schema.body["spec"]))
        except InvalidPeriod as error:
            report.problems.append(Diagnostic.about(("spec", error.field), error.problem))
    return report
