"""Files for the browser to save. None is ever shown as a page."""

import tempfile
from pathlib import Path
from urllib.parse import quote

from starlette.responses import FileResponse, Response

from opwright.blocking import in_daemon_thread
from opwright.errors import InputError
from opwright.export.rendering import TARGETS, export
from opwright.storage import is_file
from opwright.web import folder
from opwright.web.forms import Form
from opwright.web.workshop import Workshop

_BYTES = "application/octet-stream"


async def download(workshop: Workshop, query: Form) -> Response:
    """A data file, or an operator that is open."""
    path = folder.inside(query["file"])
    if not (path in workshop.desks and is_file(path)):
        path = folder.data_file(path)
    return FileResponse(path, media_type=_BYTES, filename=path.name)


async def download_export(workshop: Workshop, query: Form) -> Response:
    path, target = workshop.desk(query["file"]).files.path, query["to"]
    if target not in TARGETS:
        raise InputError(f"An export is for one of {', '.join(TARGETS)}.")
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, f"{path.stem}_{target}.py")
        await in_daemon_thread(export, path, target, out, {}, {})
        headers = {"Content-Disposition": f"attachment; filename*=utf-8''{quote(out.name)}"}
        return Response(out.read_bytes(), headers=headers, media_type=_BYTES)
