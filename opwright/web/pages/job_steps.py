"""Adding, changing, moving and removing a job's steps. Each edit is saved in the job's file."""

from opwright.pipelines.adding import position_after
from opwright.pipelines.editing import with_step_at, with_step_moved, without_step
from opwright.target import bounded_target, require_target
from opwright.web.forms import Form
from opwright.web.jobs.options import with_options_in
from opwright.web.pages.job import address_of, library_step, on_show
from opwright.web.workshop import Workshop


async def write(workshop: Workshop, form: Form) -> str:
    desk = on_show(workshop, form)
    require_target(bounded_target(form["target"]))
    position_after(desk.saved, form["after"])
    await desk.write_step(form["target"], form["after"])
    return address_of(desk)


async def add(workshop: Workshop, form: Form) -> str:
    desk = on_show(workshop, form)
    step = with_options_in(form, library_step(desk, form["use"]))
    await desk.edit(with_step_at(desk.saved, position_after(desk.saved, form["after"]), step))
    return address_of(desk, step=step.name)


async def set_options(workshop: Workshop, form: Form) -> str:
    desk = on_show(workshop, form)
    step = with_options_in(form, desk.saved.step(form["step"]))
    await desk.edit(desk.saved.with_step(step))
    return address_of(desk, step=step.name)


async def move(workshop: Workshop, form: Form) -> str:
    desk = on_show(workshop, form)
    await desk.edit(with_step_moved(desk.saved, form["step"], up=form["to"] == "up"))
    return address_of(desk, step=form["step"])


async def remove(workshop: Workshop, form: Form) -> str:
    """Its operator's file stays, since another job may use it."""
    desk = on_show(workshop, form)
    await desk.edit(without_step(desk.saved, form["step"]))
    return address_of(desk)


async def undo(workshop: Workshop, form: Form) -> None:
    await on_show(workshop, form).undo()
