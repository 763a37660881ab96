"""The workbench's real pages and jobs, without Dagster's webserver and daemon, which start slowly.

`python -m tests.support.workbench STUDY [PORT]` serves a study in this way.
"""

import re
import socket
import sys
import threading
import uuid
from urllib.parse import quote

import httpx
import lxml.html
import uvicorn
from starlette.applications import Starlette

from schematize_dagster.definitions import build_definitions
from schematize_dagster.resources.partitions import partition_key, register_partitions
from schematize_dagster.runtime.instance import open_instance
from schematize_dagster.runtime.launching import quiet_config, run_tags
from schematize_dagster.runtime.server.guard import guarded
from schematize_dagster.runtime.server.own_routes import own_routes
from schematize_dagster.runtime.server.runs import QueuedRuns, place_tags
from schematize_dagster.study.folder import Study
from schematize_dagster.workbench.actions import Actions
from schematize_dagster.workbench.app import prepare_process
from tests.support.waiting import PATIENCE_S

DRUGS = "/study/questions/drugs/default"
ENGINEERS_WORDS = re.compile(r"\b(backbones?|cells?|materiali[sz]\w+|schemas?)\b(?!\.\w)", re.I)


class RunsInThisProcess(QueuedRuns):
    """A run has ended by the time that it has an id, so it can't be stopped."""

    def __init__(self, root):
        super().__init__(open_instance(Study(root)), "")
        self.root, self.launched = root, []

    def submit(self, job, owner, config, places):
        study, run_id = Study(self.root), str(uuid.uuid4())
        definition = build_definitions(study).resolve_job_def(job)
        register_partitions(self._instance, filter(None, [owner]))
        self.launched.append(job)
        definition.execute_in_process(
            quiet_config(definition, config),
            instance=self._instance,
            partition_key=partition_key(owner) if owner else None,
            raise_on_error=False,
            tags=run_tags(study, definition, owner) | place_tags(places),
            run_id=run_id,
        )
        return run_id


class Shown:
    """A page as it came."""

    def __init__(self, reply):
        self.reply, self.status, self.html = reply, reply.status_code, reply.text
        self.tree = lxml.html.fromstring(reply.text or "<p></p>")
        self.text = " ".join(self.tree.text_content().split())

    def form(self, do, **within):
        """The first with that button, and with these values in its inputs."""
        for form in self.tree.xpath("//form[.//button[@name='do'][@value=$do]]", do=do):
            if all((name, value) in inputs_of(form) for name, value in within.items()):
                return form
        raise AssertionError(f"no form with the button {do} and {within}: {self.text}")

    def inputs(self, do, **within):
        return dict(inputs_of(self.form(do, **within)))


def inputs_of(form):
    # A browser drops a text area's first line break, and lxml does not.
    areas = {area.name for area in form.iter("textarea")}
    return [(n, v.removeprefix("\n") if n in areas else v) for n, v in form.form_values()]


class Workbench:
    def __init__(self, root, port=0):
        root = Study(root).root
        (root / "results").mkdir(exist_ok=True)
        self.runs = RunsInThisProcess(root)
        self.actions = Actions(root, self.runs)
        app = guarded(Starlette(routes=own_routes(root, self.actions)))
        listener = socket.create_server(("127.0.0.1", port))
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        self.client = httpx.Client(
            base_url=self.url, trust_env=False, follow_redirects=True, timeout=PATIENCE_S
        )
        config = uvicorn.Config(app, log_config=None, ws="none", timeout_graceful_shutdown=1)
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._server.run, args=([listener],), daemon=True)
        self._thread.start()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.settle()
        self.client.close()
        self._server.should_exit = True
        self._thread.join()

    def get(self, path, **query):
        return Shown(self.client.get(path, params=query or None))

    def press(self, page, do, within=None, files=None, **typed):
        """Posts a form of a page or a path, and gives the next page once the work has ended.

        A list gives several values, and None clears a box.
        """
        page = self.get(page) if isinstance(page, str) else page
        form, data = page.form(do, **(within or {})), {}
        for name, value in inputs_of(form):
            data.setdefault(name, []).append(value)
        for name, value in typed.items():
            assert form.xpath(".//*[@name=$name]", name=name), f"the form has no {name}"
            data[name] = [] if value is None else value if isinstance(value, list) else [value]
        data = {n: [str(v).replace("\n", "\r\n") for v in given] for n, given in data.items()}
        target = quote(form.get("action"), safe="/?&=%+#")
        reply = self.client.post(
            target, data=data | {"do": do}, files=files, follow_redirects=False
        )
        if not reply.is_redirect:
            return Shown(reply)
        self.settle()
        return self.get(reply.headers["location"])

    def settle(self):
        for action in self.actions.all():
            assert action.ended.wait(PATIENCE_S)


def assert_presentable(page):
    """For a browser's page: no serious fault by axe-core, no sideways scroll, and no jargon."""
    from axe_playwright_python.sync_playwright import Axe

    violations = Axe().run(page).response["violations"]
    assert [
        (fault["id"], [node["target"] for node in fault["nodes"]][:5])
        for fault in violations
        if fault["impact"] in ("serious", "critical")
    ] == []
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert ENGINEERS_WORDS.findall(page.inner_text("body")) == []


if __name__ == "__main__":
    prepare_process()
    served = Workbench(sys.argv[1], *map(int, sys.argv[2:]))
    print(f"{served.url}/study", flush=True)
    threading.Event().wait()
