"""How the examples of the whole job that `fix` is given join those in the job's file."""

from dataclasses import dataclass, replace

from opwright.authoring.answers import Contradiction, agree, mark_of
from opwright.data.examples import Example, read_answers, read_answers_by_step
from opwright.operators.contract import Row
from opwright.pipelines.job import SavedJob
from opwright.pipelines.job_file import job_in_file
from opwright.pipelines.saving import save_job


@dataclass(frozen=True)
class WholeExamples:
    job: SavedJob
    # what the file's `examples` is to hold
    entries: list[Row]
    # a saved example may hold a slip, so it gives way to a new one
    disputed: list[Contradiction]
    # otherwise only a repair that passes shows that the examples are true of the saved job
    outlast_a_failure: bool

    @property
    def are_new(self) -> bool:
        return self.entries != self.job.examples

    def undisputed(self, examples: list[Example]) -> list[Example]:
        withdrawn = [found.old for found in self.disputed]
        return [example for example in examples if example not in withdrawn]

    def save(self, has_passed: bool) -> list[str]:
        """What a person is to be told of it."""
        save_job(replace(job_in_file(self.job), examples=self.entries))
        told = [f"{found} The earlier one is withdrawn." for found in self.disputed]
        if not has_passed:
            told.append(
                f"The new examples of the whole job are saved in {self.job.path}. Every later "
                "`check` and `fix` holds it to them."
            )
        return told


def joining(job: SavedJob, given: list[Example]) -> WholeExamples:
    entries, disputed, known = list[Row](), list[Contradiction](), []
    by_input = {mark_of(example): example for example in given}
    for entry in job.examples:
        own = [old for step, old in read_answers_by_step([entry]) if step is None]
        rivals = ((old, by_input.get(mark_of(old))) for old in own if old not in given)
        if found := [Contradiction(old, new) for old, new in rivals if new and not agree(old, new)]:
            disputed += found
        else:
            entries.append(entry)
            known += own
    entries += [example.model_dump() for example in given if example not in known]
    # a file with too many could not be read again
    read_answers(entries)
    has_own_arguments = _arguments(job) == _arguments(job_in_file(job))
    return WholeExamples(job, entries, disputed, has_own_arguments and not job.outputs)


def _arguments(job: SavedJob) -> list[object]:
    return [
        (step.options, {name: path.resolve() for name, path in step.files.items()}, step.tables)
        for step in job.steps
    ]
