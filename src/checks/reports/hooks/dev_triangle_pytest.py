"""Records each test's outcome in the events folder, as recorder.ts does for the other runners."""

import json
import os
import time

HERE = os.path.dirname(os.path.abspath(__file__))
SCRATCH = os.path.dirname(HERE)
MESSAGE_CHARS = 16000
INTERRUPTED, INTERNAL_ERROR = 2, 3


def pytest_load_initial_conftests(args):
    # The report is only for a run that does not find this plugin, and would displace the project's own.
    fallback = "--junitxml=" + os.path.join(SCRATCH, "pytest.xml")
    args[:] = [arg for arg in args if arg != fallback]


def pytest_configure(config):
    # Only the outermost run records: not one that a test starts, nor a worker of xdist, whose results come here.
    if os.environ.get("DEV_TRIANGLE_IN_PYTEST") or getattr(config.option, "collectonly", False):
        return
    os.environ["DEV_TRIANGLE_IN_PYTEST"] = "1"
    try:
        leave_children_alone()
        config.pluginmanager.register(Recorder(config))
    except OSError:
        pass


def leave_children_alone():
    with open(os.path.join(HERE, "additions.json"), encoding="utf-8") as file:
        additions = json.load(file)
    for name, ours in additions.items():
        value = os.environ.pop(name, "")
        if name.endswith("PATH"):
            rest = os.pathsep.join(entry for entry in value.split(os.pathsep) if entry != ours)
        else:
            rest = value.replace(ours, "").strip()
        if rest:
            os.environ[name] = rest


class Recorder:
    def __init__(self, config):
        self.root = str(getattr(config, "rootpath", None) or config.rootdir)
        path = os.path.join(SCRATCH, "events", "%d-%d.jsonl" % (time.time() * 1000, os.getpid()))
        self.output = open(path, "ab", buffering=0)
        self.cwd = os.getcwd()
        self.running = {}
        self.ended = 0

    def write(self, event, **fields):
        try:
            self.output.write((json.dumps(dict(fields, event=event)) + "\n").encode())
        except (OSError, ValueError):
            pass

    def place(self, nodeid):
        name, bracket, parameters = nodeid.partition("::")[2].partition("[")
        path = name.split("::")
        path[-1] += bracket + parameters
        return {"file": os.path.join(self.root, nodeid.partition("::")[0]), "path": path}

    def pytest_sessionstart(self):
        self.write("start", runner="pytest", cwd=self.cwd)

    def pytest_collectreport(self, report):
        if report.failed:
            self.write("gap", kind="load_failed", file=self.place(report.nodeid)["file"], message=message(report))

    def pytest_runtest_logreport(self, report):
        """Setup, call and teardown report apart, and so does each subtest. Any of them can fail the test."""
        test = self.running.setdefault(report.nodeid, dict(self.place(report.nodeid), outcome="skipped"))
        if isinstance(report.location[1], int):
            test["line"] = report.location[1] + 1
        if report.outcome == "rerun":
            test["is_retried"] = True
        elif report.when == "setup":
            test.pop("is_retried", None)
        if test["outcome"] != "failed":
            if report.failed:
                test.update(outcome="failed", message=message(report))
            elif report.when == "call":
                test["outcome"] = "passed" if report.passed and not hasattr(report, "wasxfail") else "skipped"

    def pytest_runtest_logfinish(self, nodeid):
        # A plugin that runs a failed test again finishes it each time.
        test = self.running.pop(nodeid, None)
        if test and not test.pop("is_retried", False):
            self.ended += 1
            self.write("test", **test)

    def pytest_sessionfinish(self, session, exitstatus):
        for nodeid in list(self.running):
            self.pytest_runtest_logfinish(nodeid)
        if self.ended < session.testscollected or exitstatus in (INTERRUPTED, INTERNAL_ERROR):
            self.write("gap", kind="ended_early", message="pytest stopped before its tests had ended.")
        self.write("end")


def message(report):
    """pytest prints the source first and the reason last, and the reason must survive a cut."""
    text = report.longreprtext
    reasons = [line[1:].strip() for line in text.splitlines() if line.startswith("E ")]
    return "\n".join(reasons + text.splitlines()[-1:] if reasons else [text])[:MESSAGE_CHARS]
