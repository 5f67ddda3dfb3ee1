"""One model call turns the request, the rows and the references into a draft."""

from typing import NamedTuple

from opwright.authoring.autofix.syntax_errors import with_syntax_fixed
from opwright.authoring.context import Context
from opwright.authoring.draft import Draft
from opwright.authoring.history import Matches
from opwright.authoring.request import Request
from opwright.authoring.steps.prompting import write_messages
from opwright.authoring.steps.reuse import reused
from opwright.authoring.steps.side_tables import wants_query
from opwright.authoring.steps.worked_answers import choose
from opwright.code.assumptions import assumptions_in, with_assumptions
from opwright.code.calls import CallError
from opwright.code.copying import with_members_of
from opwright.code.options import with_options
from opwright.code.replies import ParsedReply, parse_reply, without_reasoning
from opwright.code.wrapping import complete
from opwright.models.chat import Reply
from opwright.sandbox.preflight import require_sandbox
from opwright.text import cut, digest

# the embedded model's temperatures
GREEDY, CAREFUL, VARIED = 0.0, 0.3, 0.8
_MAX_DRAFT_CHARACTERS = 30_000


class Answer(NamedTuple):
    draft: Draft
    # what the reply says beside its code
    prose: str


async def write(request: Request, context: Context, matches: Matches, candidate: int) -> Draft:
    as_sql = wants_query(request, matches, await context.sample(request))
    shown = choose(request, matches, second_try=candidate > 1, as_sql=as_sql)
    messages = await write_messages(request, context, matches, shown)
    await require_sandbox()
    # a candidate is left to chance only when there is no other prompt left to try
    prompt_is_new = candidate == 1 or (candidate == 2 and shown.reasons)
    variety = GREEDY if prompt_is_new else VARIED
    reply = await context.memo(
        digest(messages, candidate),
        lambda: context.chat.complete(messages, variety, until_code_ends=True),
    )
    return read_answer(reply, request, matches).draft


def read_answer(reply: Reply, request: Request, matches: Matches, earlier: str = "") -> Answer:
    """`earlier` is the code under repair, which the reply may lean on."""
    parsed = parse_reply(reply.text, reply.hit_token_limit, earlier)
    try:
        copy = None if parsed.cut_off else reused(reply.text, parsed, request, matches.names)
    except CallError as error:
        return Answer(Draft(code="", origin="model", incomplete=str(error)), "")
    if copy:
        code = complete(copy.code, request.target, {})
        stated = assumptions_in(without_reasoning(reply.text) or "")
        code = with_assumptions(code, [*stated, *assumptions_in(code)])
        return Answer(Draft(code=code, origin="library"), copy.prose)
    if lack := _what_it_lacks(parsed):
        draft = Draft(code=cut(parsed.code, 4000), origin="model", incomplete=lack)
        return Answer(draft, parsed.prose)
    arguments = request.options | {name: path.name for name, path in request.files.items()}
    code = with_members_of(earlier, with_syntax_fixed(parsed.code), list(arguments))
    code = complete(code, request.target, arguments, earlier, parsed.support)
    code = with_options(code, request.target, list(arguments), earlier)
    # a repair may have overruled any of the earlier ones, so only those that it states hold
    code = with_assumptions(code, assumptions_in(parsed.code))
    return Answer(Draft(code=code, origin="model"), parsed.prose)


def _what_it_lacks(parsed: ParsedReply) -> str:
    if parsed.cut_off:
        return "The reply was cut off before the code ended; the token limit may be too low."
    if not parsed.code:
        said = f" It said: {cut(parsed.prose, 200)}" if parsed.prose else ""
        return f"The reply held no operator code.{said}"
    if len(parsed.code) > _MAX_DRAFT_CHARACTERS:
        return (
            f"The code is over {_MAX_DRAFT_CHARACTERS:,} characters. Write a short, general rule."
        )
    return ""
