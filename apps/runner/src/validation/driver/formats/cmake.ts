import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { C_FILE } from '../../../files/file-kinds.js';
import type { StepFindings } from '../findings.js';
import { compilerLine } from './c-compiler.js';
import { wholeCause } from './cause.js';
import { type Format, type StepContext, lastLines, optionalNumber } from './format.js';
import { type TestCase, problemOf, readTestCases } from './junit.js';
import { removeAtExit } from './remove-at-exit.js';
import { noteUnbuilt } from './unbuilt.js';

const TESTING = '-- Running the tests';
/** The cache has such an entry for each dependency that FetchContent was asked for and given no folder. */
const UNFETCHED =
  's/^FETCHCONTENT_SOURCE_DIR_\\(.*\\):PATH=$/error: \\1 was not downloaded. Run `cmake -B build` once as a command/p';
const CAUSE_LENGTH = 6000;
const ASSERTION = /([^\s:]{1,1000}\.(?:c|cc|cpp|cxx|h|hpp)):(\d+):.{0,500}?(?:Assertion|Failure|FAIL|ERROR)/;
const PROGRESS = /^(\[ *(RUN|OK|PASSED|=+|-+) *\]|ok\b|.*:PASS$|Randomness seeded)/;

/** The step's arguments are options for `cmake`. Each run builds in a new folder, where no old file can answer. */
export const cmake: Format = {
  missing:
    /^\S*sh: .*\b(cmake|ctest): (command )?not found$|^error: (Could NOT find|Could not find a package|No CMAKE_\w+_COMPILER could|CMake [\d.]+ or higher is required|By not providing "Find|CMake was unable to find a build program|.* was not downloaded)/,

  async settle(context) {
    const { step, reports } = context;
    const build = join(reports, 'build');
    removeAtExit(build);
    const filter = step.selection?.filter?.replace(/[\\^$.*+?()[\]|]/g, '\\$&') ?? '.';
    const script = [
      'exec 2>&1; build=$1 report=$2 filter=$3; shift 3',
      `"$@" -B "$build" || { sed -n '${UNFETCHED}' "$build/CMakeCache.txt" 2>/dev/null; exit 1; }`,
      `cmake --build "$build" --parallel ${availableParallelism()} || exit`,
      ...(step.check.action === 'test'
        ? [`echo '${TESTING}'; cd "$build" && exec ctest --output-on-failure --output-junit "$report" -R "($filter)"`]
        : []),
    ].join('\n');
    const configure = [...step.argv, ...(await downloadedSources(step.cwd))];
    return { argv: ['sh', '-c', script, 'sh', build, join(reports, 'junit.xml'), filter, ...configure] };
  },

  read(context) {
    const { step, found } = context;
    let isTesting = false;
    let failing: { path?: string; line?: number } | undefined;
    return {
      line(text) {
        isTesting ||= text === TESTING;
        if (isTesting) return text;
        compilerLine(text, [step.cwd], found);
        const [heading, path, line, rest] =
          /^CMake Error(?: (?:at|in) (.+?)(?::(\d+))?(?: \(\w+\))?)?:(?: (.*))?$/.exec(text) ?? [];
        if (heading) failing = { path, line: optionalNumber(line) };
        const message = (heading ? rest : text)?.trim();
        if (!failing || !message) return text;
        found.diagnostic({ severity: 'error', ...failing, message });
        failing = undefined;
        // A warning may have the same words as an error, so the mark is what tells a missing dependency.
        return `error: ${message}`;
      },
      async finish() {
        if (isTesting) {
          await readResults(context);
          await noteUnbuilt(context, C_FILE, await depFilesIn(join(context.reports, 'build')));
        } else if (found.errors > 0) {
          // A build stops at its first failure, which may hide others.
          found.details.partial = true;
        }
      },
    };
  },
};

async function depFilesIn(build: string): Promise<string[]> {
  const names = await readdir(build, { recursive: true }).catch(() => []);
  return names.filter((name) => name.endsWith('.o.d')).map((name) => join(build, name));
}

async function readResults({ reports, found }: StepContext): Promise<void> {
  const report = join(reports, 'junit.xml');
  if (!existsSync(report)) throw new Error('CTest wrote none, which takes version 3.21 or later');
  const cases = await readTestCases(report);
  if (!cases) throw new Error('it is no JUnit XML');
  found.count();
  for (const test of cases) recordTest(test, reports, found);
}

function recordTest(test: TestCase, reports: string, found: StepFindings): void {
  const identity = { name: test.name ?? '', path: '.' };
  const reason = (problemOf(test) ?? test.skipped?.[0])?.message ?? '';
  // The report calls a test skipped when its program is missing or its fixture failed.
  const isSkipped = test.status === 'disabled' || (test.status === 'notrun' && reason.startsWith('SKIP_'));
  if (isSkipped || (!problemOf(test) && !test.skipped)) {
    found.test(isSkipped ? 'skipped' : 'passed', identity);
    return;
  }
  const output = `${reason}\n${test['system-out']?.[0]?.text ?? ''}`.replaceAll(`${reports}/`, '');
  const said = output.split('\n').filter((line) => !PROGRESS.test(line));
  const [, path, line] = ASSERTION.exec(said.join('\n').slice(0, CAUSE_LENGTH)) ?? [];
  const cause = wholeCause(said.join('\n')).slice(-CAUSE_LENGTH);
  const place = { path, line: optionalNumber(line) };
  found.failedTest(
    { name: identity.name, kind: path ? 'assertion' : 'unknown', ...place, identity, cause },
    lastLines(said.join('\n')),
  );
}

/** Nothing is downloaded, so what FetchContent needs is taken from a build folder of the project's. */
async function downloadedSources(project: string): Promise<string[]> {
  const within = async (folder: string, named: RegExp): Promise<string[]> =>
    (await readdir(folder).catch(() => [])).filter((name) => named.test(name)).map((name) => join(folder, name));
  const builds = await within(project, /build|^out$/i);
  const presets = await Promise.all([...builds, join(project, 'out/build')].map((folder) => within(folder, /^[^.]+$/)));
  const sources = await Promise.all(
    [...presets.flat(), ...builds].map((folder) => within(join(folder, '_deps'), /-src$/)),
  );
  return sources
    .flat()
    .map((path) => `-DFETCHCONTENT_SOURCE_DIR_${(/([^/]+)-src$/.exec(path)?.[1] ?? '').toUpperCase()}=${path}`);
}
