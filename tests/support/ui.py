"""The real `schematize ui`, driven through its GraphQL API or a browser."""

import contextlib
import json
import os
import re
import shutil
import subprocess
import urllib.request
import uuid

import psutil
import pytest

from tests.support.studies import start_schematize
from tests.support.waiting import PATIENCE_S, eventually

REPOSITORY = {"repositoryLocationName": "schematize", "repositoryName": "__repository__"}
MARK = "SCHEMATIZE_TEST_UI"
_NO_PROXY = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Ui:
    def __init__(self, study):
        self.study = study
        self._mark = uuid.uuid4().hex
        environment = os.environ | {MARK: self._mark}
        self.process = start_schematize(
            "ui", "--port", 0, study=study, stdout=subprocess.PIPE, text=True, env=environment
        )
        self.url = re.search(r"http://[\d.:]+", self.process.stdout.readline()).group()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.process.kill()
        self.process.communicate()

    def processes(self):
        """All that it has started, orphans too: they inherit a mark in their environment."""
        found = []
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                if process.environ().get(MARK) == self._mark:
                    found.append(process)
        return found

    def query(self, text, headers=None, **variables):
        body = json.dumps({"query": text, "variables": variables}).encode()
        headers = {"Content-Type": "application/json"} | (headers or {})
        with _NO_PROXY.open(urllib.request.Request(f"{self.url}/graphql", body, headers)) as reply:
            (result,) = json.load(reply)["data"].values()
        return result

    def launch(self, job, partition=None, config=None):
        tags = [{"key": "dagster/partition", "value": partition}] if partition else []
        run = {
            "selector": REPOSITORY | {"jobName": job},
            "runConfigData": config or {},
            "executionMetadata": {"tags": tags},
        }
        text = """mutation($run: ExecutionParams!) {
            launchRun(executionParams: $run) { __typename ... on LaunchRunSuccess { run { id } } }
        }"""
        return self.query(text, run=run)["run"]["id"]

    def runs(self, job=None):
        """Oldest first, each with its tags as a dict."""
        text = (
            "{ runsOrError { ... on Runs { results { id jobName status tags { key value } } } } }"
        )
        return [
            run | {"tags": {tag["key"]: tag["value"] for tag in run["tags"]}}
            for run in reversed(self.query(text)["results"])
            if job in (None, run["jobName"])
        ]

    def ending(self, run_id):
        def status():
            (found,) = (run["status"] for run in self.runs() if run["id"] == run_id)
            return found in ("SUCCESS", "FAILURE", "CANCELED") and found

        return eventually(status)


@contextlib.contextmanager
def browser_page(**options):
    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    if not chromium:
        pytest.skip("needs Chromium on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(**{"viewport": {"width": 1280, "height": 800}} | options)
        page.set_default_timeout(PATIENCE_S * 1000)
        yield page
        browser.close()


def edit_launchpad(page, old, new):
    """Selects `old` in the Launchpad's editor, and types over it."""
    page.wait_for_function(
        """old => {
            const editor = document.querySelector('.CodeMirror')?.CodeMirror;
            const start = editor ? editor.getValue().indexOf(old) : -1;
            if (start < 0) return false;
            editor.focus();
            const [from, to] = [start, start + old.length].map(at => editor.posFromIndex(at));
            editor.setSelection(from, to);
            return true;
        }""",
        arg=old,
    )
    page.keyboard.insert_text(new)


def choose_partition(page, name):
    page.get_by_placeholder("Partition").focus()
    page.get_by_placeholder("Partition").fill(name)
    page.get_by_role("menuitem", name=name).click()
