import json

import pytest

from tests.support.needs import public_data


@pytest.mark.parametrize(
    ("name", "components", "percentages"),
    [
        ("air-quality", 3, [71.4170, 85.8391, 93.0434, 95.5752, 97.0972]),
        ("footfall", 4, [69.2019, 75.8691, 79.8526, 83.3379, 85.7898]),
    ],
)
def test_the_profile_gives_table_one_of_the_versioning_paper(command, name, components, percentages):
    structure = json.loads(command("profile", public_data(f"paper/{name}.csv"), "--json").stdout)["structure"]
    assert structure["components"] == components
    assert [round(100 * share, 4) for share in structure["cumulative_variance"][:5]] == percentages
