import type { CheckOutcome, StepResult } from '@farhand/protocol';
import { existsSync } from 'node:fs';
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import type { StepDetails } from './details.js';
import { execute } from './execute.js';
import { FallbackExcerpt } from './fallback-excerpt.js';
import { type Findings, StepFindings } from './findings.js';
import { type StepContext, readLine } from './formats/format.js';
import { FORMATS } from './formats/index.js';
import { checkSyntax } from './parse-check.js';
import { type Build, type Step, manifestText } from './plan.js';

const SHORT_LINE = 400;

type Ending = Omit<StepResult, 'check' | 'selection'> & { exitCode: number; details?: StepDetails };

/** Runs one step, echoing its output to the job's log and reading it as it comes. */
export async function runStep(step: Step, reports: string, all: Findings, stop: AbortSignal): Promise<Ending> {
  const { check, cwd, command, otherwise, measure, parse } = step;
  if (await isOutdated(step)) {
    const problem = `${step.declaredIn?.path ?? ''} changed before it started.`;
    return { command, outcome: 'interrupted', exitCode: 1, problem };
  }
  const ending = { command, ...(await attempt(step, reports, all, stop)) };
  if (ending.outcome !== 'unavailable' || !otherwise) return ending;
  const second = await runStep({ ...otherwise, check, cwd, measure, parse }, `${reports}-otherwise`, all, stop);
  return second.outcome === 'unavailable' ? ending : second;
}

async function attempt(
  step: Step,
  reports: string,
  all: Findings,
  stop: AbortSignal,
): Promise<Omit<Ending, 'command'>> {
  const format = FORMATS[step.format];
  const found = new StepFindings(all, step.base ?? step.cwd);
  const context: StepContext = { step, reports, found, startedAt: Date.now(), log: console.log };
  await mkdir(reports, { recursive: true });
  for (const path of step.clear ?? []) await rm(path, { recursive: true, force: true });
  for (const [at, build] of (step.builds ?? []).entries())
    await runBuild(build, join(`${reports}-builds`, `${at}`), context);
  const reading = format.read(context);
  const excerpt = new FallbackExcerpt();
  let missing: string | undefined;
  // Cargo names what it lacks first, and says only later that being offline is why.
  let firstError: string | undefined;
  const tidyUp = tidier(step);
  const settled = await format.settle?.(context);
  if (typeof settled === 'string') {
    await tidyUp();
    return { outcome: 'unavailable', exitCode: 127, problem: settled };
  }

  const ended = await execute({ ...step, ...settled }, reports, (await format.prepare?.(context)) ?? {}, (raw) => {
    const shown = readLine(reading, plain(raw));
    const short = shown?.slice(0, SHORT_LINE);
    if (short?.trim()) excerpt.add(short);
    if (short && format.missing?.test(short))
      missing ??= ((step.argv[0] === 'cargo' ? firstError : undefined) ?? short).trim();
    if (short?.startsWith('error: ')) firstError ??= short;
    return shown;
  });
  await tidyUp();
  if (typeof ended === 'string') return { outcome: 'unavailable', exitCode: 127, problem: ended };

  const exitCode = ended === format.noTestsExit ? 0 : ended;
  let problem: string | undefined;
  try {
    await reading.finish?.(exitCode);
  } catch (error) {
    problem = `Its report could not be read: ${(error as Error).message.slice(0, SHORT_LINE)}`;
  }
  const { tests, details } = found;
  const testsRun = tests && tests.passed + tests.failed;
  if (exitCode !== 0 && missing && !testsRun) return { outcome: 'unavailable', exitCode, problem: missing };
  // An exit code that no failed test or error explains may stand for any number of them.
  const isUnexplained = exitCode !== 0 && found.errors === 0 && !tests?.failed;
  const isAllNamed = !tests || details.tests.length === tests.passed + tests.failed + tests.skipped;
  if (problem !== undefined || isUnexplained || !isAllNamed) details.partial = true;
  if (isUnexplained || stop.aborted) all.offerExcerpt(excerpt.text);
  if (!stop.aborted) await checkSyntax(context);

  // A script can swallow its tool's exit code, but not the report. A report that cannot be read may hide anything.
  const failed = exitCode !== 0 || found.errors > 0 || Boolean(tests?.failed) || problem !== undefined;
  if (failed && found.errors === 0) all.offerExcerpt(excerpt.text);
  const outcome: CheckOutcome = stop.aborted
    ? 'interrupted'
    : failed
      ? 'failed'
      : testsRun === 0
        ? 'zero_tests'
        : 'passed';
  const counted = problem === undefined || tests?.failed ? tests : undefined;
  return { outcome, exitCode, tests: counted, errors: found.errors, problem: problem ?? details.doubt, details };
}

/** It is prepared as its tool's checks are, so that no cache answers for it either. */
async function runBuild(build: Build, reports: string, context: StepContext): Promise<void> {
  const { step, found } = context;
  await mkdir(reports, { recursive: true });
  const asStep = {
    ...build,
    check: { action: 'check', dir: build.dir },
    command: build.argv.join(' '),
    format: step.format,
  };
  const prepared = await FORMATS[step.format].prepare?.({ ...context, step: asStep, reports });
  const excerpt = new FallbackExcerpt();
  const ended = await execute(build, reports, prepared ?? {}, (raw) => {
    if (raw.trim()) excerpt.add(plain(raw).slice(0, SHORT_LINE));
    return raw;
  });
  if (ended === 0) return;
  const message = `${asStep.command} failed in ${build.dir}`;
  found.diagnostic({ severity: 'error', code: 'build', message }, excerpt.text);
}

function plain(line: string): string {
  return stripVTControlCharacters(line).replace(/\r$/, '');
}

/** A check is bound to the source at its start, which after a wait in the queue may declare another command. */
async function isOutdated({ declaredIn }: Step): Promise<boolean> {
  if (!declaredIn) return false;
  return manifestText(await readFile(declaredIn.path).catch(() => new Uint8Array())) !== declaredIn.text;
}

function tidier(step: Step): () => Promise<void> {
  const absent = (paths: string | string[] = []): string[] => [paths].flat().filter((path) => !existsSync(path));
  const [discarded, caches] = [absent(step.discard), absent(step.cache)];
  return async () => {
    for (const path of discarded) await rm(path, { recursive: true, force: true });
    for (const cache of caches) if (existsSync(cache)) await writeFile(join(cache, '.gitignore'), '*\n');
  };
}
