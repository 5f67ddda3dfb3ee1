"""The graph of an interactive run: every way leads back to the person."""

import sys

from opwright.errors import InputError, OpwrightError
from opwright.workflows.graph import BaseNode, BaseWorkflow, Edge
from opwright.workflows.interactive import nodes
from opwright.workflows.interactive.session import Next, Session
from opwright.workflows.run import Run


class InteractiveWorkflow(BaseWorkflow):
    """A person sees each draft before it runs and its rows after, and says what comes next."""

    def define_graph(self) -> None:
        if not all(stream and stream.isatty() for stream in (sys.stdin, sys.stderr)):
            raise InputError(
                "The interactive workflow needs a terminal on stdin and stderr. "
                "Run it at one, or use --workflow auto."
            )
        session = Session(self.config.candidates)

        def if_next(name: Next, node: BaseNode) -> Edge:
            return node.when(lambda run: session.next == name)

        def can_go_on(run: Run) -> bool:
            # a model that cannot be reached at all is for the command line to mend
            begun = session.drafts or any(step.stage == gate.name for step in run.steps)
            return isinstance(run.error, OpwrightError) and bool(begun)

        match, gate, leave = nodes.Match(session), nodes.Gate(session), nodes.Leave()
        write, rewrite = nodes.Write(session), nodes.Rewrite(session)
        execute, compare = nodes.Execute(session), nodes.Compare(session)
        controller, finish = nodes.Controller(session), nodes.Finish(session)

        to_write, to_execute = if_next("write", write), if_next("execute", execute)
        chosen = (to_write, to_execute, if_next("rewrite", rewrite), if_next("finish", finish))
        # also where the turns are spent, so that nothing but `finish` ends in a success
        back = (if_next("gate", gate), leave)

        match.set_output_nodes(write)
        write.set_output_nodes(to_write, *back)
        rewrite.set_output_nodes(*back)
        execute.set_output_nodes(to_execute, if_next("compare", compare), *back)
        compare.set_output_nodes(to_execute, *back)
        gate.set_output_nodes(*chosen, if_next("controller", controller), *back)
        controller.set_output_nodes(*chosen, *back)
        finish.set_output_nodes(if_next("leave", leave))
        for node in (write, rewrite, execute, compare, controller, finish):
            node.fallback = gate.when(can_go_on)
        self.start_node = match
