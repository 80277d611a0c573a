"""Runs the named benchmarks, or all, and prints a Markdown table: `python -m benchmarks [NAME...]`."""

import argparse
from tempfile import TemporaryDirectory

from benchmarks import (
    absorption,
    automation,
    clients,
    harvesting,
    library,
    linking,
    mapping,
    matching,
    profiling,
    review,
    semantics,
    tasks,
    vocabularies,
    workflows,
    workspaces,
)
from benchmarks.harness import WORK
from tests.driver import Server

BENCHMARKS = {
    function.__name__: function
    for function in (
        mapping.csv_to_file,
        mapping.csv_to_graph,
        mapping.large_csv_to_file,
        linking.names_within_two_edits,
        matching.public_sets,
        matching.generated_shapes,
        matching.people_without_a_rule,
        matching.ten_times_the_people,
        review.next_question,
        review.golden_records,
        mapping.nested_to_file,
        mapping.sql_to_file,
        mapping.large_nested_to_file,
        mapping.preview,
        automation.run_records,
        workspaces.many_projects,
        workspaces.one_large_project,
        clients.platform_queries,
        clients.platform_lists,
        harvesting.oai_harvest,
        harvesting.large_oai_harvest,
        vocabularies.vocabulary_search,
        workflows.workflow_of_files,
        workflows.workflow_of_graphs,
        workflows.workflow_with_query,
        tasks.table_tasks,
        tasks.parsing_task,
        tasks.sparql_tasks,
        absorption.absorb_batches,
        absorption.absorb_single_records,
        profiling.profiling,
        semantics.reasoning,
        semantics.validation,
        library.library_and_command,
        library.start_up,
        library.idle_server,
    )
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("names", nargs="*", choices=list(BENCHMARKS))
names = parser.parse_args().names or BENCHMARKS
WORK.mkdir(exist_ok=True)
print("| Work | Sericin | Beside | Ratio |\n|---|---|---|---|")
for name in names:
    with TemporaryDirectory(dir=WORK) as data, Server(data) as server:
        BENCHMARKS[name](server.project("benchmark"))
