"""From a model's reply to a draft in the state. The writer and the rewriter share this."""

from dataclasses import dataclass

from opwright.code import fields, syntax
from opwright.code.calls import CallError
from opwright.code.copying import with_members_of
from opwright.code.injection import inject_serving
from opwright.code.replies import parse_reply
from opwright.code.slips import without_slips
from opwright.code.wrapping import complete
from opwright.models.activity import Message
from opwright.stages.context import Context
from opwright.state import UNTESTED, Loop, State, Update
from opwright.store.reuse import Wanted, reused
from opwright.text import cut, digest

_MAX_DRAFT_CHARACTERS = 30_000


@dataclass(frozen=True)
class Attempt:
    code: str
    prose: str
    # why the reply holds no whole operator
    fault: str

    @property
    def hash(self) -> str:
        # a repair is shown the injected code, so that is what it may repeat
        return digest(syntax.fingerprint(inject_serving(self.code)), self.fault)


async def attempt(
    state: State, context: Context, messages: list[Message], variety: float, earlier: str = ""
) -> Attempt:
    reply = await context.memo(
        digest(messages, state.debug_rounds),
        lambda: context.chat.complete(messages, variety, until_code_ends=True),
    )
    parsed = parse_reply(reply.text, reply.hit_token_limit, earlier)
    wanted = Wanted(
        state.target, state.language, state.matched_operators, context.options, context.files
    )
    try:
        if not parsed.cut_off and (copy := reused(reply.text, parsed, wanted)):
            return Attempt(complete(copy.code, state.target, {}), copy.prose, "")
    except CallError as error:
        return Attempt("", "", str(error))
    if parsed.cut_off:
        fault = "The reply was cut off before the code ended; the token limit may be too low."
    elif not parsed.code:
        said = f" It said: {cut(parsed.prose, 200)}" if parsed.prose else ""
        fault = f"The reply held no operator code.{said}"
    elif len(parsed.code) > _MAX_DRAFT_CHARACTERS:
        fault = (
            f"The code is over {_MAX_DRAFT_CHARACTERS:,} characters. Write a short, general rule."
        )
    else:
        arguments = context.options | {name: path.name for name, path in context.files.items()}
        code = with_members_of(earlier, without_slips(parsed.code), list(arguments))
        whole = complete(code, state.target, arguments, earlier, parsed.support)
        return Attempt(whole, parsed.prose, "")
    return Attempt(cut(parsed.code, 4000), parsed.prose, fault)


def untested(state: State, context: Context, code: str, loop: Loop) -> Update:
    """New code voids all that was known of the old, so a job stopped here tells no lie."""
    return Update(
        operator_code=code,
        input_key=fields.input_key(code, context.options, state.available_keys),
        write_state=loop.model_copy(update={"checked": ""}),
        success=False,
        verdict="untested",
        proof=UNTESTED,
        error=None,
        stdout="",
        stderr="",
        warnings=[],
        preview=[],
    )
