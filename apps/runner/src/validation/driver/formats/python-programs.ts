// The Python that runs inside a project's tests. Each program appends JSON lines to a file in its own folder.

export const EVENTS_FILE = 'events.jsonl';

/** Tests may replace `open`, `os` and `json`, so the real functions are taken first and kept where no patch finds them. */
export const writer = (file: string): string => String.raw`
import os, sys
def _writer():
    from json.encoder import JSONEncoder
    path = os.path.join(os.path.dirname(os.path.abspath(__file__)), "${file}")
    encode, start, put, close = JSONEncoder().encode, os.open, os.write, os.close
    flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT
    def write(**event):
        descriptor = start(path, flags, 0o600)
        try:
            put(descriptor, (encode(event) + "\n").encode())
        finally:
            close(descriptor)
    return write
`;

const REPORTING = String.raw`${writer(EVENTS_FILE)}
write = _writer()
KEPT = 8000

def write_ending():
    standard = os.path.dirname(os.path.realpath(os.__file__)) + os.sep
    modules = {}
    for module in list(sys.modules.values()):
        try:
            # Asking a lazy module for an attribute would load it.
            held = object.__getattribute__(module, "__dict__")
            path = os.path.realpath(held["__file__"])
            if "-packages" in path or not path.startswith(standard):
                modules[held["__spec__"].name] = path
        except Exception:
            pass
    write(kind="modules", modules=modules)
    measurer = getattr(sys.modules.get("sitecustomize"), "farhand_describe", None)
    if measurer:
        measurer()
`;

export const PYTEST_PLUGIN = String.raw`${REPORTING}
import pytest

class Reporter:
    def __init__(self, config):
        self.root = str(config.rootdir)

    def place(self, nodeid):
        path, _, name = nodeid.partition("::")
        return {"path": os.path.normpath(os.path.join(self.root, path)), "name": name}

    def pytest_collectstart(self, collector):
        if isinstance(collector, pytest.File):
            write(kind="loading", **self.place(collector.nodeid))

    def pytest_collectreport(self, report):
        if report.failed:
            write(kind="unloadable", text=str(report.longrepr)[-KEPT:], **self.place(report.nodeid))
        elif report.skipped:
            write(kind="result", outcome="skipped", **self.place(report.nodeid))

    def pytest_collection_finish(self, session):
        write(kind="planned", count=len(set(item.nodeid for item in session.items)))

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids):
        write(kind="planned", count=len(set(ids)))

    def pytest_runtest_logstart(self, nodeid):
        write(kind="started", **self.place(nodeid))

    def pytest_runtest_logreport(self, report):
        place = self.place(report.nodeid)
        if report.failed:
            crash = getattr(report.longrepr, "reprcrash", None)
            text = str(report.longrepr)
            file, line = report.location[:2]
            is_there = line is not None and self.place(file)["path"] == place["path"]
            message = getattr(crash, "message", None)
            write(kind="result", outcome="failed", line=line + 1 if is_there else None,
                  message=message and message[:KEPT], text=text[-8 * KEPT:], **place)
        elif hasattr(report, "context"):
            return  # A subtest that did not fail says nothing about its test.
        elif report.skipped or hasattr(report, "wasxfail"):
            write(kind="result", outcome="skipped", **place)
        elif report.passed and report.when == "call":
            write(kind="result", outcome="passed", **place)

    def pytest_keyboard_interrupt(self):
        write(kind="stopped")

    def pytest_sessionfinish(self):
        write(kind="ended")

@pytest.hookimpl(tryfirst=True)
def pytest_configure(config):
    if hasattr(config, "workerinput"):
        return
    option = config.option
    option.stepwise = option.stepwise_skip = option.stepwise_reset = False
    if getattr(option, "xmlpath", None):
        option.xmlpath = os.path.join(os.path.dirname(__file__), "junit.xml")
    settings = config.inipath if hasattr(config, "inipath") else config.inifile
    write(kind="configured", path=settings and str(settings))
    config.pluginmanager.register(Reporter(config))

@pytest.hookimpl(tryfirst=True)
def pytest_sessionfinish():
    write_ending()
`;

/** Finds and imports test files as pytest would, since unittest's own search enters only packages. */
export const UNITTEST_RUNNER = String.raw`${REPORTING}
import importlib, re, traceback, unittest

TEST_FILE = re.compile(r"(test_.*|.*_test|tests?)\.py$")
NOT_ENTERED = re.compile(r"(\..*|.*\.egg|build|dist|node_modules|venv|site-packages|__pycache__)$")
places = {}

def test_files():
    for folder, folders, names in os.walk(os.getcwd()):
        folders[:] = sorted(name for name in folders if not NOT_ENTERED.match(name)
                            and not os.path.exists(os.path.join(folder, name, "pyvenv.cfg")))
        for name in sorted(filter(TEST_FILE.match, names)):
            yield os.path.join(folder, name)

def load(path):
    folder, name = os.path.split(path[:-len(".py")])
    while os.path.exists(os.path.join(folder, "__init__.py")):
        folder, package = os.path.split(folder)
        name = package + "." + name
    if folder not in sys.path:
        sys.path.insert(0, folder)
    module = importlib.import_module(name)
    if os.path.realpath(module.__file__) != os.path.realpath(path):
        raise ImportError("another file is already imported as " + name)
    return module

def each(suite):
    for test in suite:
        if isinstance(test, unittest.TestSuite):
            yield from each(test)
        else:
            yield test

def name_of(test):
    owner = type(test)
    name, prefix = test.id(), owner.__module__ + "." + owner.__qualname__ + "."
    return owner.__qualname__ + "::" + name[len(prefix):] if name.startswith(prefix) else name

class Result(unittest.TextTestResult):
    def place(self, test):
        test = getattr(test, "test_case", test)
        return places.get(id(test)) or {"name": str(test), "outside": True}

    def note(self, test, outcome, error=None, detail=""):
        place, failure = self.place(test), {}
        if error:
            lines = [line for frame, line in traceback.walk_tb(error[2]) if frame.f_code.co_filename == place.get("path")]
            message = "".join(traceback.format_exception_only(*error[:2])) + detail
            text = self._exc_info_to_string(error, test)
            failure = {"line": lines[0] if lines else None, "message": message[:KEPT], "text": text[-8 * KEPT:]}
        write(kind="result", outcome=outcome, **place, **failure)

    def startTest(self, test):
        write(kind="started", **self.place(test))
        super().startTest(test)

    def addSuccess(self, test):
        self.note(test, "passed")
        super().addSuccess(test)

    def addFailure(self, test, error):
        self.note(test, "failed", error)
        super().addFailure(test, error)

    def addError(self, test, error):
        self.note(test, "failed", error)
        super().addError(test, error)

    def addSubTest(self, test, subtest, error):
        if error:
            self.note(test, "failed", error, subtest.id()[len(test.id()):])
        super().addSubTest(test, subtest, error)

    def addSkip(self, test, reason):
        self.note(test, "skipped")
        super().addSkip(test, reason)

    def addExpectedFailure(self, test, error):
        self.note(test, "skipped")
        super().addExpectedFailure(test, error)

    def addUnexpectedSuccess(self, test):
        write(kind="result", outcome="failed", message="Unexpected success", **self.place(test))
        super().addUnexpectedSuccess(test)

    def stop(self):
        write(kind="stopped")
        super().stop()

def main():
    wanted, files = sys.argv[1], [os.path.abspath(path) for path in sys.argv[2:]]
    del sys.argv[1:]
    sys.path[0] = os.getcwd()
    write(kind="configured")
    tests, is_loaded = [], True
    for path in files or list(test_files()):
        write(kind="loading", path=path)
        try:
            for test in each(unittest.defaultTestLoader.loadTestsFromModule(load(path))):
                if wanted in name_of(test):
                    places[id(test)] = {"path": path, "name": name_of(test)}
                    tests.append(test)
        except unittest.SkipTest:
            write(kind="result", outcome="skipped", path=path, name="")
        except Exception:
            is_loaded = False
            traceback.print_exc()
            write(kind="unloadable", path=path, text=traceback.format_exc()[-KEPT:])
    result = unittest.TextTestRunner(resultclass=Result).run(unittest.TestSuite(tests))
    # A class or module whose set-up failed or was skipped runs none of its tests.
    for test in tests:
        write(kind="considered", **places[id(test)])
    write_ending()
    write(kind="ended")
    sys.exit(0 if is_loaded and result.wasSuccessful() else 1)

if __name__ == "__main__":
    main()
`;
