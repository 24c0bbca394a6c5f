// The Python that records which lines a project's tests ran.
import { writer } from './python-programs.js';

export const COVERAGE_FILE = 'lines.jsonl';

/**
 * A `sitecustomize` that notes each line of these files the first time that it runs. Python imports it at the start,
 * so it also reaches the workers and other Python programs that the tests start.
 */
export const measurer = (files: string[]): string => String.raw`# coding: utf-8${writer(COVERAGE_FILE)}
def _measure(files):
    import threading
    write, realpath, known, seen = _writer(), os.path.realpath, {}, set()

    def measured(code):
        name = code.co_filename
        if name not in known:
            real = name if name in files else realpath(name)
            known[name] = real if real in files else None
        return known[name]

    def note(code, line):
        if (code.co_filename, line) not in seen:
            write(path=measured(code), ran=line)
            seen.add((code.co_filename, line))

    def guarded(callback, fallback):
        def call(*arguments):
            try:
                return callback(*arguments)
            except Exception:
                return fallback
        return call

    monitoring = getattr(sys, "monitoring", None)
    if monitoring:
        tool, events = 4, monitoring.events
        def on_start(code, offset):
            if measured(code):
                monitoring.set_local_events(tool, code, events.LINE)
            return monitoring.DISABLE
        def on_line(code, line):
            note(code, line)
            return monitoring.DISABLE
        monitoring.use_tool_id(tool, "farhand")
        monitoring.register_callback(tool, events.PY_START, guarded(on_start, None))
        monitoring.register_callback(tool, events.LINE, guarded(on_line, None))
        monitoring.set_events(tool, events.PY_START)
        is_intact = lambda: monitoring.get_events(tool) == events.PY_START
    else:
        note_line = guarded(note, None)
        def in_frame(frame, event, argument):
            if event == "line":
                note_line(frame.f_code, frame.f_lineno)
            return in_frame
        def on_call(frame, event, argument):
            try:
                return in_frame if measured(frame.f_code) else None
            except Exception:
                return None
        threading.settrace(on_call)
        sys.settrace(on_call)
        # There is one trace function, and pytest-cov or a debugger takes its place.
        is_intact = lambda: sys.gettrace() is on_call

    def statements(path):
        import ast, dis
        with open(path, "rb") as file:
            source = file.read()
        codes, with_code = [compile(source, path, "exec", dont_inherit=True)], set()
        for code in codes:
            with_code.update(line for _, line in dis.findlinestarts(code))
            codes.extend(value for value in code.co_consts if hasattr(value, "co_code"))
        owners = {}
        # The walk goes from the outside in, so each line ends with its innermost statement.
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, (ast.stmt, ast.ExceptHandler)):
                is_prose = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
                for line in range(node.lineno, node.end_lineno + 1):
                    owners[line] = None if is_prose else node.lineno
        groups = {}
        for line, owner in owners.items():
            if owner and line in with_code:
                groups.setdefault(owner, []).append(line)
        return list(groups.values())

    def describe():
        if not is_intact():
            return write(lost=True)
        for path in files:
            try:
                write(path=path, statements=statements(path))
            except Exception:
                pass
    return describe

def _load_the_hidden_one():
    import importlib.machinery, importlib.util
    here = os.path.dirname(os.path.abspath(__file__))
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", [path for path in sys.path if path != here])
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))

if sys.version_info >= (3, 8):
    try:
        farhand_describe = _measure(set(${JSON.stringify(files)}))
    except Exception:
        pass
if sys.version_info >= (3, 5):
    _load_the_hidden_one()
`;
