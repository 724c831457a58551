"""Each Parquet file that cvc reads passes the contract inferred from it."""

import pytest
from support import CVC, SHARED, needs_shared, report, run

FILES = sorted((SHARED / "parquet").glob("*.parquet"))


@needs_shared
@pytest.mark.parametrize("file", FILES, ids=lambda path: path.name)
def test_data_passes_its_inferred_contract(file, tmp_path):
    (tmp_path / "c.yaml").write_text(run(CVC, "infer", file).stdout)
    run(CVC, "lint", tmp_path / "c.yaml", "--fail-on", "warning")
    assert report("validate", tmp_path / "c.yaml", file, exits=(0,))["status"] == "passed"
