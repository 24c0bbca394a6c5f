import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { basename, delimiter, join, relative } from 'node:path';
import type { TestRecord } from '../details.js';
import type { StepFindings } from '../findings.js';
import { ask } from './ask.js';
import { wholeCause } from './cause.js';
import {
  type Format,
  type Settled,
  type StepContext,
  firstLine,
  optionalNumber,
  readReport,
  unreported,
} from './format.js';
import { removeBytecode } from './python-bytecode.js';
import { prepareCoverage, readCoverage } from './python-coverage.js';
import { pythonEnvironment } from './python-environment.js';
import { checkOrigins, sourceFolders } from './python-imports.js';
import { EVENTS_FILE, PYTEST_PLUGIN, UNITTEST_RUNNER } from './python-programs.js';

const CONTEXT_LINES = 7;
const CHAINED = /^(?:During handling of the above exception|The above exception was the direct cause).*:$/m;

/** What the pytest plugin and the unittest runner write. */
interface Event {
  kind:
    | 'configured'
    | 'loading'
    | 'unloadable'
    | 'planned'
    | 'started'
    | 'result'
    | 'considered'
    | 'modules'
    | 'stopped'
    | 'ended';
  path?: string;
  name?: string;
  outcome?: TestRecord['outcome'];
  /** The result is that of a class's or module's set-up. */
  outside?: boolean;
  line?: number;
  message?: string | null;
  text?: string;
  count?: number;
  modules?: Record<string, string>;
}

export const pytest: Format = {
  missing: /: No module named pytest$/,
  noTestsExit: 5,
  async settle(context) {
    // The package's folder comes first on Python's path, so a known name could be taken over there.
    const plugin = `farhand_${randomBytes(4).toString('hex')}`;
    await writeFile(join(context.reports, `${plugin}.py`), PYTEST_PLUGIN);
    return settle(context, [...context.step.argv, '-p', plugin]);
  },
  read: (context) => ({ finish: (exitCode) => readEvents('pytest', exitCode, context) }),
};

/** The step's arguments are the program, the filter, and then any test files. */
export const unittest: Format = {
  async settle(context) {
    const runner = join(context.reports, 'farhand_unittest.py');
    await writeFile(runner, UNITTEST_RUNNER);
    return settle(context, context.step.argv.toSpliced(1, 0, runner));
  },
  read: (context) => ({ finish: (exitCode) => readEvents('unittest', exitCode, context) }),
};

async function settle(context: StepContext, argv: string[]): Promise<Settled | string> {
  const { step, reports, found } = context;
  const environment = await pythonEnvironment(context);
  if (typeof environment === 'string') return environment;
  await removeBytecode(found.root);
  await prepareCoverage(context);
  const path = [reports, ...(await sourceFolders(context, environment)), process.env.PYTHONPATH];
  return { ...environment, argv, env: { ...step.env, PYTHONPATH: path.filter(Boolean).join(delimiter) } };
}

async function readEvents(tool: string, exitCode: number, context: StepContext): Promise<void> {
  const { reports, found } = context;
  const file = join(reports, EVENTS_FILE);
  if (!existsSync(file)) {
    unreported(tool, exitCode, found);
    return;
  }
  const events = (await readReport(file))
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line) as Event);
  const all = (kind: Event['kind']): Event[] => events.filter((event) => event.kind === kind);
  found.count();
  for (const event of all('unloadable')) loadingError(event, found);
  const results = recordResults([...all('result'), ...all('considered')], found);

  const answered = [...results.values()].filter(([first]) => first?.name).length;
  const isComplete =
    all('ended').length > 0 && all('stopped').length === 0 && answered >= (all('planned')[0]?.count ?? 0);
  if (!isComplete) {
    found.details.partial = true;
    const last = all('started').findLast((event) => !results.has(keyOf(event))) ?? all('started').at(-1);
    const { path, name } = last ?? all('loading').at(-1) ?? {};
    const where = path ? `, at ${[basename(path), name].filter(Boolean).join('::')}` : '';
    const message = `${tool} ended before it had run every test${where}. A test may have exited the process.`;
    // Otherwise the tool's own last words say more, as they do of a wrong option.
    if (exitCode === 0 || last) found.diagnostic({ severity: 'error', path, message });
  }
  await checkSettings(all('configured')[0]?.path, found);
  const modules = all('modules').flatMap((event) => Object.entries(event.modules ?? {}));
  const elsewhere = checkOrigins(modules, context);
  if (isComplete && !found.details.doubt && found.errors === 0) await readCoverage(context, elsewhere);
}

function keyOf({ path, name }: Event): string {
  return `${path ?? ''}::${name ?? ''}`;
}

/** A test has a result for each of its phases and subtests, of which the worst counts. */
function recordResults(events: Event[], found: StepFindings): Map<string, Event[]> {
  const results = new Map<string, Event[]>();
  for (const event of events) {
    if (event.outside) {
      const message = `${event.name ?? ''}: ${firstLine(event.message ?? '')}`;
      if (event.outcome === 'failed') found.diagnostic({ severity: 'error', message }, event.text);
    } else if (results.get(keyOf(event))?.push(event) === undefined) results.set(keyOf(event), [event]);
  }
  for (const ofTest of results.values()) {
    const { path, name: given } = ofTest[0] ?? {};
    const name = (given || basename(path ?? '')).replace(/ at 0x[\da-f]+/g, '');
    const failures = ofTest.filter(({ outcome }) => outcome === 'failed');
    const [first] = failures;
    if (first) {
      const kind = /^(assert|AssertionError|Failed:)/.test(first.message ?? '') ? 'assertion' : 'panic';
      const cause = wholeCause(failures.map(causeOf).join('\n'));
      found.failedTest({ name, kind, path, line: first.line, cause }, explanationOf(first));
    } else {
      const isSkipped = ofTest.some(({ outcome }) => outcome === 'skipped') || !ofTest[0]?.outcome;
      found.test(isSkipped ? 'skipped' : 'passed', { name, path });
    }
  }
  return results;
}

/** Of chained exceptions, the last failed the test. */
function tracebackOf({ text, message }: Event): string {
  return (text ?? message ?? '').split(CHAINED).at(-1) ?? '';
}

/** The statement tells apart two checks that fail with the same words. */
function causeOf(failure: Event): string {
  const traceback = tracebackOf(failure);
  const [, marked, quoted] = /^> +(.*)|^ {2}File .*\n {4}(.*)/m.exec(traceback) ?? [];
  const said = failure.message ?? traceback.match(/^E .*/gm)?.join('\n') ?? traceback;
  return `${marked ?? quoted ?? ''}\n${said}`.replace(/\/pytest-\d+\//g, '/');
}

/** A traceback ends with the error, whose first lines say the most. */
function explanationOf(failure: Event): string {
  const traceback = tracebackOf(failure);
  const marked = traceback.search(/^E /m);
  const errorAt = Math.max(0, marked === -1 ? traceback.indexOf(firstLine(failure.message ?? '')) : marked);
  return traceback.slice(0, errorAt).split('\n').slice(-CONTEXT_LINES).join('\n') + traceback.slice(errorAt);
}

/** A file that could not be imported is no failed test. pytest starts the error's own lines with `E`. */
function loadingError({ path: file, text = '' }: Event, found: StepFindings): void {
  const error = text.match(/^E .*/gm)?.map((line) => line.slice(1)) ?? text.trimEnd().split('\n').slice(-CONTEXT_LINES);
  // Only an error of syntax has a place that is in no function.
  const [, path = file, line] = /^ +File "(.+)", line (\d+)$/m.exec(error.join('\n')) ?? [];
  const message = error.at(-1)?.trim() ?? '';
  found.diagnostic({ severity: 'error', path, line: optionalNumber(line), message }, error.join('\n'));
}

/** pytest also looks for settings above the project, where a command can write and no reviewer looks. */
async function checkSettings(path: string | undefined, found: StepFindings): Promise<void> {
  if (!path || path.startsWith(`${found.root}/`)) return;
  const { ending } = await ask(['git', 'ls-files', '--error-unmatch', '--', path], { cwd: found.root });
  if (ending === 'succeeded') return;
  found.doubt(
    `pytest took its settings from ${relative(found.root, path)}, outside the project. Remove that file, or give the project its own.`,
  );
}
