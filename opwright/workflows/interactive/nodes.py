"""The steps of an interactive run. Each says in `session.next` where it leads, if not the gate."""

from abc import abstractmethod
from dataclasses import replace

from opwright.code.injection import inject_serving
from opwright.errors import InputError
from opwright.stages.execute import execute
from opwright.stages.rewrite import rewrite
from opwright.stages.write import write
from opwright.state import Loop
from opwright.text import cut, show
from opwright.workflows.graph import BaseNode
from opwright.workflows.interactive import ending, gate
from opwright.workflows.interactive.controller import Command, Turn, interpret
from opwright.workflows.interactive.corrections import settle_difference, with_example
from opwright.workflows.interactive.session import Session, amend
from opwright.workflows.nodes import MatchNode
from opwright.workflows.run import Run, work_of
from opwright.workflows.steps import summary

MAX_TURNS, MAX_QUESTIONS = 500, 2
_REVISE = '{% include "revise.j2" %}'


class Match(MatchNode):
    def __init__(self, session: Session) -> None:
        self.session = session

    async def execute(self, run: Run) -> str:
        # the person decides on each repair, so no stage is to make one or count on one
        amend(run, need_debug=False)
        self.session.goal = run.state.target
        self.session.ask_for_drafts()
        return await super().execute(run)


class _Step(BaseNode):
    max_visits = MAX_TURNS

    def __init__(self, session: Session) -> None:
        self.session = session

    async def execute(self, run: Run) -> str:
        self.session.next = "gate"
        self.session.checkpoint.keep(work_of(run))
        try:
            return await self.step(self.session, run)
        except EOFError:
            self.session.next = "leave"
            return "quit"

    @abstractmethod
    async def step(self, session: Session, run: Run) -> str: ...


class Gate(_Step):
    name = "person"

    async def step(self, session: Session, run: Run) -> str:
        session.show_news(run)
        if run.error:
            session.screen.say(str(run.error), "That did not work. ", "bold red")
        return await gate.ask(session, run)


class Write(_Step):
    """It works on a copy of the state, so a reply with no operator costs the person no draft."""

    name = "write"

    async def step(self, session: Session, run: Run) -> str:
        work = work_of(run)
        session.unwritten -= 1
        context = replace(work.context, candidate=work.fresh_drafts)
        state = work.state.updated(work.matched)
        update = await write(state.model_copy(update={"write_state": _fresh_loop(run)}), context)
        work.fresh_drafts += 1
        if not update.write_state.reply_fault:
            batch = session.batch
            session.take(run, inject_serving(update.operator_code))
            session.batch = list(dict.fromkeys([*batch, run.state.operator_code]))
        if session.unwritten:
            session.next = "write"
        return summary("write", update)


class Rewrite(_Step):
    """One round: the change in `session.words`, or else a repair of the fault."""

    name = "rewrite"

    async def step(self, session: Session, run: Run) -> str:
        state, context = run.state, work_of(run).context
        due = {"need_debug": True, "max_debug_rounds": state.debug_rounds + 1}
        asked = state.model_copy(update=due | {"write_state": _fresh_loop(run)})
        if session.words:
            fault = f"\n{state.error}" * (state.verdict == "failed")
            wish = f"This change is still to be made: {session.words}{fault}"
            asked = asked.model_copy(update={"verdict": "failed", "error": wish})
            context = replace(context, user_prompt=_REVISE)
        update = await rewrite(asked, context)
        amend(run, debug_rounds=update.debug_rounds, debug_reason=update.debug_reason)
        if update.write_state.reply_fault:
            return f"{update.write_state.reply_fault} The draft is as it was."
        if asked.updated(update).operator_code == state.operator_code:
            return "The same code came back. Say more with f, or start afresh with n."
        session.take(run, update.operator_code, state.operator_code)
        return update.debug_reason


class Execute(_Step):
    """Runs the next draft of the batch. After the last, the best one is the draft."""

    name = "execute"

    async def step(self, session: Session, run: Run) -> str:
        work, ran = work_of(run), session.ran
        run.set_code(session.batch[len(ran.drafts)])
        which = f"draft {session.number(run.state.operator_code)}: " * (len(session.batch) > 1)
        said = await work.stage(execute)
        await ran.add(work.state, work.context)
        if len(ran.drafts) < len(session.batch):
            session.next = "execute"
            return which + said
        work.state, work.candidates, session.batch = ran.best.state, ran, []
        session.has_run = True
        if work.disagreement:
            session.next = "compare"
        return which + said


class Compare(_Step):
    name = "compare"

    async def step(self, session: Session, run: Run) -> str:
        found = work_of(run).disagreement
        assert found
        session.screen.disagreement(found)
        if not (example := await settle_difference(session.terminal, found)):
            return "left open"
        passing = [draft.state.operator_code for draft in session.ran.drafts if draft.state.success]
        session.set_examples(run, with_example(run.state.examples, example))
        session.ask_for_run(run, passing)
        return f"added an example: {show(example.input, 200)} -> {show(example.output, 200)}"


class Controller(_Step):
    name = "controller"

    async def step(self, session: Session, run: Run) -> str:
        message = wish = session.words
        for asked in range(MAX_QUESTIONS + 1):
            chat = work_of(run).context.chat
            with session.screen.waiting("the model is reading your words"):
                command = await interpret(
                    chat, run.state, session.goal, session.feedback, session.turns, message
                )
            if not command or command.command != "ask_user" or asked == MAX_QUESTIONS:
                break
            question = " ".join(cut(command.question or "", 300).split())
            session.turns.append(Turn(message, f"ask_user: {question}"))
            session.screen.say(question, "The model asks: ")
            if not (message := await session.terminal.ask("Your answer: ")):
                return "ask_user: no answer, so nothing was done"
            # an answer like "the second" means nothing without its question
            wish = f"{wish} ({question} {message})"
        done = await self._obey(session, run, command, wish)
        session.turns.append(Turn(message, done))
        return done

    async def _obey(self, session: Session, run: Run, command: Command | None, wish: str) -> str:
        name, state = command.command if command else "", run.state
        if name == "test":
            gate.require_draft(run)
            session.ask_for_run(run)
        elif name == "finish" and not state.success:
            hint = "r runs it" if state.verdict == "untested" else "p repairs it"
            return f"finish refused: this code has not passed. {hint}, and q keeps it as a draft."
        elif name == "finish":
            if not await ending.may_replace(session, run):
                return "finish: not confirmed"
            session.next = "finish"
        elif name == "manual_finish":
            save = state.success and await session.terminal.confirm("It has passed. Save it?")
            session.next = "finish" if save else "leave"
        else:
            # the person's own words, since a model's summary may lose what they meant
            session.ask_for_change(run, wish)
            return name if name == "write_code" else "no clear command, so it is taken as feedback"
        return name


class Finish(_Step):
    name = "finish"

    async def step(self, session: Session, run: Run) -> str:
        if not run.state.success:
            raise InputError("This code has not passed with these examples. r runs it.")
        said = await ending.finish(session, run)
        session.checkpoint.undo()
        session.next = "finish"
        return said


class Leave(BaseNode):
    name = "leave"

    async def execute(self, run: Run) -> str:
        work_of(run).unfinished = True
        amend(run, success=False)
        run.warn("It was left unfinished, so it was not saved as the result.")
        return "unfinished"


def _fresh_loop(run: Run) -> Loop:
    """An example that the person added says which base is wanted."""
    loop, bases = run.state.write_state, [example.base for example in run.state.examples]
    order = ["StreamOperator", "ExpandOperator", *sorted(bases, key=bases.count, reverse=True)]
    return Loop(base=next((b for b in order if b in bases), loop.base), warnings=loop.warnings)
