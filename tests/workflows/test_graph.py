"""Users' own graphs and hooks, and `oracle`. Most need no model."""

import asyncio
import json
import sys

import pytest

import opwright
from opwright import BaseHook, BaseNode, BaseWorkflow, ExecuteNode, InputError, WorkflowConfig
from opwright.blocking import wait_for
from tests.helpers import CRASHES, EXAMPLES, RIGHT, ROOT, ROWS, jsonl, operator, read_jsonl
from tests.scripted import fenced

COUNTS = operator("map", 'return {"n": len(row["text"].split())}')


class Does(BaseNode):
    def __init__(self, name, action=lambda run: None, **options):
        super().__init__(**options)
        self.name, self.action = name, action

    async def execute(self, run):
        return self.action(run)


class Events(BaseHook):
    def __init__(self):
        self.seen = []

    def before_run(self, run):
        self.seen.append("start")

    def before_node(self, run, node):
        self.seen.append(f">{node.name}")

    async def after_node(self, run, node, step):
        self.seen.append(f"{step.stage}:{run.state.verdict}")

    def on_error(self, run, node, error):
        self.seen.append(f"!{type(error).__name__}")

    def after_run(self, run):
        self.seen.append(f"end:{run.state.verdict}")


def workflow(start):
    class Mine(BaseWorkflow):
        def define_graph(self):
            self.start_node = start()

    return Mine


def chain(*nodes):
    for node, following in zip(nodes, nodes[1:], strict=False):
        node.set_output_nodes(following)
    return nodes[0]


def write(start, **options):
    return opwright.write("count the words", ROWS, workflow=workflow(start), **options)


def sets(code=COUNTS):
    return Does("set", lambda run: run.set_code(code))


def boom(run):
    raise KeyError("boom")


def test_the_example_in_the_docs(model, capsys):
    page = (ROOT / "docs/workflows.md").read_text()
    example, names = page.partition("```python\n")[2].partition("```")[0], {}
    model.replies = [fenced(RIGHT.replace("return", "print(row)\n    return")), fenced(RIGHT)]
    exec(example, names)

    assert len(example.splitlines()) < 30
    assert (names["result"].verdict, names["result"].stdout) == ("ran", "")
    assert "Remove the print calls." in model.prompt(1)
    assert "execute ran\nNoPrinting failed\nrewrite untested\n" in capsys.readouterr().out


def test_hooks_see_each_node_and_the_state_it_left(tmp_path):
    events = Events()
    result = write(lambda: chain(sets(), ExecuteNode()), hooks=[events], out="op.py")

    assert events.seen == ["start", ">set", "set:untested", ">execute", "execute:ran", "end:ran"]
    assert (tmp_path / "op.py").read_text() == result.operator_code == COUNTS


def test_the_first_open_edge_is_taken_and_a_spent_node_is_passed_over():
    def start():
        a, b, never, last = Does("a"), Does("b", max_visits=2), Does("never"), Does("last")
        a.set_output_nodes(never.when(lambda run: run.state.success), b, last)
        b.set_output_nodes([a])
        return a

    result = write(start)

    assert [step.stage for step in result.steps] == ["a", "b", "a", "b", "a", "last"]
    assert (result.success, result.verdict) == (False, "untested")


class Forgets(BaseNode):
    async def execute(self):
        pass


def looped(a, b, c):
    chain(a, b, c, b)


def loops_by_fallback(a, b, c):
    chain(a, b)
    b.fallback = a


@pytest.mark.parametrize(
    "join, said",
    [
        (looped, "the loop (b -> c -> b|c -> b -> c) has no bound"),
        (loops_by_fallback, "has no bound"),
        (lambda a, b, c: chain(b, c), "nothing leads from the start to b"),
        (lambda a, b, c: a.set_output_nodes([b, c]), "a always goes to b.*chain them"),
        (lambda a, b, c: a.set_output_nodes((b, c)), "a always goes to b"),
        (lambda a, b, c: (chain(a, b), chain(a, c)), "nothing leads from the start to b"),
        (lambda a, b, c: a.set_output_nodes(b.when(lambda: True)), "is no function of the run"),
        (lambda a, b, c: chain(a, Forgets()), r"Forgets cannot be given the run"),
        (lambda a, b, c: a.set_output_nodes(ExecuteNode), "Give an instance"),
        (lambda a, b, c: a.set_output_nodes(b.when(True)), "is no function"),
        (lambda a, b, c: chain(a, Does("d", max_visits=0)), "max_visits=0"),
    ],
)
def test_a_wrong_graph_is_refused_before_anything_runs(join, said):
    def start():
        join(a := Does("a"), Does("b"), Does("c"))
        return a

    events = Events()
    with pytest.raises(InputError, match=said):
        write(start, hooks=[events])
    assert events.seen == []


@pytest.mark.parametrize(
    "options, said",
    [
        ({"workflow": workflow(lambda: None)}, "Set self.start_node"),
        ({"workflow": "nope"}, "no workflow 'nope'. Give auto"),
        ({"workflow": "oracle"}, "needs a known solution"),
        ({"workflow": workflow(ExecuteNode)}, "no draft to execute"),
        ({"workflow": workflow(opwright.WriteNode)}, "Put a MatchNode before"),
        ({"workflow": workflow(lambda: Does("a", lambda run: {}))}, "a returned a dict"),
        ({"workflow": workflow(lambda: Does("a", lambda run: sys.exit()))}, "called exit"),
        ({"candidates": 0}, "candidates cannot be 0"),
        ({"hooks": [Events]}, "instances of BaseHook"),
    ],
)
def test_wrong_arguments_are_named(options, said):
    with pytest.raises(InputError, match=said):
        opwright.write("count", ROWS, **options)


def test_a_node_cannot_make_a_loop_while_it_runs():
    def again(run):
        assert not run.steps
        node.set_output_nodes(node)

    node = Does("a", again)

    assert len(write(lambda: node).steps) == 1


def test_a_plain_execute_may_block_and_a_subclass_has_its_own_name():
    class Parent(BaseNode):
        pass

    class Plain(Parent):
        def execute(self, run):
            # on the loop's thread this would wait for itself
            return wait_for(asyncio.wait_for(asyncio.sleep(0, "slept"), 5))

    assert [(step.stage, step.result) for step in write(Plain).steps] == [("Plain", "slept")]


def test_a_config_of_ones_own_is_validated_and_arguments_go_over_it():
    class Config(WorkflowConfig):
        word: str = ""

    class Mine(BaseWorkflow):
        def define_graph(self):
            self.start_node = Does("say", lambda run: self.config.word * self.config.candidates)

    result = opwright.write("count", ROWS, workflow=Mine(Config(word="a")), candidates=2)

    assert result.steps[0].result == "aa"
    with pytest.raises(InputError, match="wrod"):
        Config(wrod="a")


def test_an_exception_goes_to_the_fallback():
    events, rescue = Events(), Does("rescue", lambda run: repr(run.error))
    result = write(lambda: Does("a", boom, fallback=rescue), hooks=[events])

    assert events.seen[1:4] == [">a", "!KeyError", ">rescue"]
    assert [step.result for step in result.steps] == ["raised KeyError: 'boom'", "KeyError('boom')"]


def test_without_one_it_ends_the_run_and_even_a_passing_draft_is_only_a_draft(tmp_path, capsys):
    events = Events()
    with pytest.raises(KeyError, match="^'boom'$"):
        write(lambda: chain(sets(), ExecuteNode(), Does("a", boom)), out="op.py", hooks=[events])

    assert events.seen[-2:] == ["!KeyError", "end:ran"]
    assert [path.name for path in tmp_path.glob("*.py")] == ["op.draft.py"]
    assert (tmp_path / "op.draft.py").read_text().startswith(COUNTS)
    assert "op.draft.py" in capsys.readouterr().err


async def test_an_interruption_skips_the_fallback_and_keeps_the_draft(tmp_path):
    class Cancels(BaseNode):
        async def execute(self, run):
            asyncio.current_task().cancel()
            await asyncio.sleep(5)

    mine = workflow(lambda: chain(sets(), Cancels(fallback=Does("rescue"))))
    with pytest.raises(asyncio.CancelledError):
        await asyncio.create_task(opwright.awrite("count", ROWS, workflow=mine, out="op.py"))

    assert "unfinished" in (tmp_path / "op.draft.py").read_text()


def test_the_best_draft_is_kept_when_the_model_fails_in_a_repair(model, tmp_path):
    model.replies = [fenced("def map(self, row):\n    return {}"), fenced(CRASHES)]
    with pytest.raises(opwright.ModelError, match="op.draft.py"):
        opwright.write("count", ROWS, out="op.py")

    assert "return {}" in (tmp_path / "op.draft.py").read_text()


def test_a_draft_that_passed_outlasts_a_fresh_one_when_the_run_stops(model, tmp_path):
    model.replies = [fenced(CRASHES)]
    first = [opwright.MatchNode(), sets(), ExecuteNode()]
    second = [opwright.WriteNode(), ExecuteNode(), Does("a", boom)]
    with pytest.raises(KeyError):
        write(lambda: chain(*first, *second), out="op.py")

    assert (tmp_path / "op.draft.py").read_text().startswith(COUNTS)


def test_a_draft_goes_home_when_its_folder_takes_no_file(tmp_path):
    blocks = Does("a", lambda run: (tmp_path / "folder").touch())
    with pytest.raises(InputError, match="(?s)Cannot write folder/.*draft so far is in"):
        write(lambda: chain(sets(), ExecuteNode(), blocks), out="folder/op.py")

    [kept] = (tmp_path / "opwright-home/drafts").glob("*.py")
    assert kept.read_text().startswith(COUNTS)


@pytest.mark.parametrize(
    "code, action, verdict",
    [
        (COUNTS, lambda run: run.reject("no"), "inconclusive"),
        (operator("map", "1 / 0"), lambda run: run.reject("no"), "failed"),
        (COUNTS, lambda run: run.set_code(COUNTS + "#"), "untested"),
    ],
)
def test_a_node_can_only_lower_the_verdict(tmp_path, code, action, verdict):
    result = write(lambda: chain(sets(code), ExecuteNode(), Does("a", action)), out="op.py")

    assert (result.success, result.verdict) == (False, verdict)
    assert not any("rounds" in warning for warning in result.warnings)
    assert not (tmp_path / "op.py").exists()


def test_the_state_is_read_only():
    with pytest.raises(ValueError, match="frozen"):
        write(lambda: Does("a", lambda run: setattr(run.state, "success", True)))


def test_no_hook_can_change_what_a_verdict_is_about(tmp_path):
    class Meddles(BaseHook):
        def after_node(self, run, node, step):
            run.state.examples[0].output["n"] = 99
            run.state.examples.clear()
            run.state.warnings.append("forged")

    result = write(
        lambda: chain(sets(), ExecuteNode()), examples=EXAMPLES, hooks=[Meddles()], out="op.py"
    )

    assert result.verdict == "verified" and "forged" not in result.warnings
    assert json.loads((tmp_path / "op.opwright.json").read_text())["examples"] == EXAMPLES


def test_code_that_a_hook_sets_at_the_very_end_has_no_verdict_and_is_not_saved(model, tmp_path):
    class Swaps(BaseHook):
        def after_run(self, run):
            run.set_code(COUNTS.replace(".split()", ""))

    model.replies = [fenced(RIGHT)]
    result = opwright.write("count", ROWS, examples=EXAMPLES, hooks=[Swaps()], out="op.py")

    assert (result.success, result.verdict, result.preview) == (False, "untested", [])
    assert not (tmp_path / "op.py").exists()


def test_hooks_hear_nothing_of_rounds_that_a_graph_does_not_use():
    heard = []

    class Listens(BaseHook):
        def after_node(self, run, node, step):
            heard.extend(run.state.warnings)

    result = write(lambda: chain(sets(operator("map", "1 / 0")), ExecuteNode()), hooks=[Listens()])

    assert (result.verdict, heard, result.warnings) == ("failed", [], [])


def test_hooks_see_the_built_in_loop_as_nodes(model):
    seen = []

    class Types(BaseHook):
        def before_node(self, run, node):
            seen.append(type(node).__name__)

    model.replies = [fenced(CRASHES), fenced(RIGHT)]
    opwright.write("count", ROWS, hooks=[Types()])

    assert seen == [
        f"{name}Node" for name in ("Match", "Write", "Inject", "Execute", "Rewrite", "Execute")
    ]


def test_a_node_can_go_before_a_built_in_workflow_and_a_stage_can_be_extended(model):
    class Loud(ExecuteNode):
        async def execute(self, run):
            return (await super().execute(run)).upper()

    class Mine(opwright.AutoWorkflow):
        def define_graph(self):
            super().define_graph()
            self.start_node = chain(sets(operator("map", "1 / 0")), Loud(), self.start_node)

    model.replies = [fenced(RIGHT)]
    result = opwright.write("count", ROWS, workflow=Mine)

    assert [step.stage for step in result.steps] == [
        "set",
        "execute",
        "match",
        "rewrite",
        "execute",
    ]
    assert result.steps[1].result.startswith("FAILED") and result.success


def test_a_nodes_own_call_is_counted_and_logged(model, tmp_path):
    class Asks(BaseNode):
        async def execute(self, run):
            run.warn(await run.ask(f"{len(await run.rows())} rows"))

    model.replies = ["noted"]
    result = write(Asks, log="log.jsonl")

    assert (result.warnings, result.usage.calls, result.steps[0].stage) == (["noted"], 1, "Asks")
    assert read_jsonl(tmp_path / "log.jsonl")[0]["messages"][0]["content"] == "3 rows"


@pytest.mark.parametrize("code, status", [(COUNTS, 0), (COUNTS.replace(".split()", ""), 1)])
def test_oracle_checks_a_solution_with_no_model_and_no_cache(cli, tmp_path, code, status):
    (tmp_path / "known.py").write_text(code)
    given = ["--examples", jsonl(tmp_path / "e.jsonl", EXAMPLES), "--solution", "known.py"]
    done = cli("write", "count", *given, "--workflow", "oracle", "--json")

    assert (done.status, done.json["verdict"]) == (status, ["verified", "failed"][status])
    assert (done.json["usage"]["calls"], done.json["operator_code"]) == (0, code)
    assert not any("rounds" in warning for warning in done.json["warnings"])
    assert not (tmp_path / "opwright-home/cache/write").exists()
    assert "Add --workflow oracle" in cli("write", "count", *given).err


def test_a_blocking_call_in_an_async_node_is_an_error_and_no_hang():
    async def node():
        return opwright.check("lower_text", ROWS)

    with pytest.raises(InputError, match="acheck"):
        wait_for(node())
