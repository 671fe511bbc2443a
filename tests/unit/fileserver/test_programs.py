import pytest

from fileserver.programs import Program
from tests.support.serving import KEY


@pytest.mark.parametrize(
    ("body", "name"),
    [({"name": "site"}, "site"), ({"resorces": {}}, "a"), ({"name": 5}, "a"), ("text", "a")],
)
def test_a_program_names_its_project_even_if_it_is_invalid(body, name):
    metadata = {**KEY._asdict(), "uid": "1", "generation": 1, "resourceVersion": "1"}
    assert Program.from_object({"metadata": metadata, "program": body}).project_name == name
