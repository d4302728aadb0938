"""schemathesis makes requests from the OpenAPI schema. SCHEMATHESIS_EXAMPLES lengthens the run."""

import os
import subprocess
import sys

import pytest

from tests.fakes.surveyor import install_surveyor

EXAMPLES = int(os.environ.get("SCHEMATHESIS_EXAMPLES", 0))
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
# Most requests name a run that exists. A waiting run's stream would never end, and a deleted run is no use.
CONFIG = """
[dictionaries.runs]
values = ["done", "waiting"]

[parameters]
"path.id" = { dictionary = "runs", probability = 0.7 }
"query.timeout" = 0

[[operations]]
include-operation-id = "stream_run"
parameters = { "path.id" = "done" }

[[operations]]
include-operation-id = ["delete_run", "cancel_run"]
parameters = { "path.id" = "spare" }
"""


@pytest.mark.timeout(120 + 10 * EXAMPLES)
def test_no_generated_request_gets_a_server_error_or_an_undocumented_reply(api, model, tmp_path):
    install_surveyor(model, picks=2)
    for name, body in (("done", {"depth": 0}), ("spare", {"depth": 0}), ("waiting", {"kind": "survey"})):
        api.start(id=name, **body)
    (tmp_path / "schemathesis.toml").write_text(CONFIG)
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{api.url}/openapi.json", "--checks", CHECKS]
    phases = "examples,coverage,fuzzing" if EXAMPLES else "examples,fuzzing"
    command += ["--phases", phases, "--max-examples", str(EXAMPLES or 8), "--seed", "1", "--no-color"]
    result = subprocess.run(command, capture_output=True, text=True)
    print(result.stdout)
    assert result.returncode == 0, result.stderr
    assert f"Tested: {sum(map(len, api.get('/openapi.json').json()['paths'].values()))}" in result.stdout
