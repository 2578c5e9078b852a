"""The docs that come from the code's tables are up to date."""

import json

import jsonschema_rs

from harness import ROOT, program


def test_the_published_schema_is_the_one_in_the_code(run):
    published = (ROOT / "docs/profile.schema.json").read_text()
    printer = program("core/print-schema")
    assert published == run.bare(printer).stdout, f"run {printer} >docs/profile.schema.json"


def test_the_schema_is_sound_and_demands_its_keys():
    schema = json.loads((ROOT / "docs/profile.schema.json").read_text())
    jsonschema_rs.meta.validate(schema)
    assert not jsonschema_rs.is_valid(schema, {"format": "gpuprof-profile"})


def test_the_manual_lists_every_variable(run):
    page = (ROOT / "docs/variables.md").read_text().splitlines()
    rows = run.bare(program("core/print-options")).stdout.splitlines()
    assert [line for line in page if line.startswith("| `GPUPROF_")] == rows
    man_page = (ROOT / "docs/man/gpuprof.1").read_text()
    assert [row for row in rows if row.split("`")[1] not in man_page] == []
