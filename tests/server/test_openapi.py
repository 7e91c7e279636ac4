"""Schemathesis, an outside tester, holds the server to its OpenAPI document."""

import subprocess
import sys
from pathlib import Path

# A string of bytes or of letters can fit the document and still be no picture, date or name, which gets 422.
SETTINGS = """
[checks.positive_data_acceptance]
expected-statuses = ["2xx", "404", "409", "422"]
"""


def test_schemathesis_finds_no_fault(family, portrait):
    family.post("enroll", portrait, name="Roy")
    Path("schemathesis.toml").write_text(SETTINGS)
    result = subprocess.run(
        [
            *(sys.executable, "-m", "schemathesis.cli", "run", f"{family.origin}/mien/v1/openapi.json"),
            *(
                "--header",
                f"x-api-key: {family.key}",
                "--checks",
                "all",
                "--seed",
                "1",
                "--max-examples",
                "10",
            ),
            *("--exclude-path", "/events", "--generation-database", "none", "--suppress-health-check", "all"),
            *("--request-timeout", "120"),
        ],
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr
