import type { CheckOutcome, PlannedCheck, StepResult } from '@farhand/protocol';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import { FallbackExcerpt } from './fallback-excerpt.js';
import { type Findings, StepFindings } from './findings.js';
import { cargo } from './formats/cargo.js';
import { declared } from './formats/declared.js';
import { type Format, type StepContext, readLine } from './formats/format.js';
import { go, gofmt } from './formats/go.js';
import { node } from './formats/node.js';
import { mypy, pytest, ruff } from './formats/python.js';
import { lineBatches } from './lines.js';
import { type FormatName, type Step, manifestText } from './plan.js';

const FORMATS: Record<FormatName, Format> = { node, pytest, ruff, mypy, cargo, go, gofmt, declared };
const SHORT_LINE = 400;
/** How long to keep reading after the tool has ended, when something that it started still holds its output open. */
const LINGER_MS = 2000;

type Ending = Omit<StepResult, keyof PlannedCheck> & { exitCode: number };

/** Runs one step, echoing its output to the job's log and reading it as it comes. */
export async function runStep(step: Step, reports: string, all: Findings, stop: AbortSignal): Promise<Ending> {
  if (await isOutdated(step))
    return {
      outcome: 'interrupted',
      exitCode: 1,
      problem: `${step.declaredIn?.path ?? ''} changed before it started.`,
    };
  const format = FORMATS[step.format];
  const found = new StepFindings(all, step.base ?? step.cwd);
  const context: StepContext = { step, reports, found, startedAt: Date.now(), log: console.log };
  await mkdir(reports, { recursive: true });
  const reading = format.read(context);
  const excerpt = new FallbackExcerpt();
  let missing: string | undefined;

  const tidyUp = tidier(step);
  const ended = await execute(step, reports, (await format.prepare?.(context)) ?? {}, (raw) => {
    const text = stripVTControlCharacters(raw).replace(/\r$/, '');
    const shown = readLine(reading, text);
    const short = shown?.slice(0, SHORT_LINE);
    if (short?.trim()) excerpt.add(short);
    if (short && format.missing?.test(short)) missing ??= short.trim();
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
    // What was read so far cannot show a pass, but its failures stand.
    if (!found.tests?.failed) found.tests = undefined;
  }

  const { tests, errors } = found;
  const testsRun = tests && tests.passed + tests.failed;
  if (exitCode !== 0 && missing && !testsRun) return { outcome: 'unavailable', exitCode, problem: missing };
  // A script can swallow its tool's exit code, but not the report.
  const failed = exitCode !== 0 || errors > 0 || Boolean(tests?.failed);
  if (failed && (errors === 0 || stop.aborted)) all.offerExcerpt(excerpt.text);
  const proved: CheckOutcome = testsRun === 0 || (problem && step.junit) ? 'zero_tests' : 'passed';
  return { outcome: stop.aborted ? 'interrupted' : failed ? 'failed' : proved, exitCode, tests, errors, problem };
}

/** A check is bound to the source at its start, which after a wait in the queue may declare another command. */
async function isOutdated({ declaredIn }: Step): Promise<boolean> {
  if (!declaredIn) return false;
  return manifestText(await readFile(declaredIn.path).catch(() => new Uint8Array())) !== declaredIn.text;
}

/** Resolves with the exit code, or with the reason why the program could not start. */
async function execute(
  { argv, cwd, env = {}, bins = [] }: Step,
  reports: string,
  prepared: Record<string, string>,
  read: (line: string) => string | undefined,
): Promise<number | string> {
  const fill = (text: string): string => text.replace(/(?<=^|=)\{reports\}/, () => reports);
  const [program = '', ...args] = argv.map(fill);
  const own = Object.fromEntries(Object.entries(env).map(([name, value]) => [name, fill(value)]));
  const PATH = [...bins, process.env.PATH].join(delimiter);
  const child = spawn(program, args, {
    cwd,
    env: { ...process.env, ...own, ...prepared, PATH },
    stdio: ['ignore', 'pipe', 'pipe'],
  });

  const echo = async (from: Readable, to: NodeJS.WriteStream): Promise<void> => {
    for await (const lines of lineBatches(from)) {
      const shown = lines.map(read).filter((line) => line !== undefined);
      if (shown.length > 0 && !to.write(`${shown.join('\n')}\n`)) await once(to, 'drain');
    }
  };
  const echoed = Promise.all([echo(child.stdout, process.stdout), echo(child.stderr, process.stderr)]);
  try {
    const [code] = (await once(child, 'exit')) as [number | null];
    await Promise.race([echoed, sleep(LINGER_MS)]);
    return code ?? 1;
  } catch (error) {
    if (child.pid !== undefined) throw error;
    const { code = '' } = error as NodeJS.ErrnoException;
    return code === 'ENOENT' ? `${program} is not on the runner's PATH` : `${program} cannot be run (${code})`;
  }
}

function tidier(step: Step): () => Promise<void> {
  const [discard, cache] = [step.discard, step.cache].map((path) => (path && !existsSync(path) ? path : undefined));
  return async () => {
    if (discard) await rm(discard, { force: true });
    if (cache && existsSync(cache)) await writeFile(join(cache, '.gitignore'), '*\n');
  };
}
