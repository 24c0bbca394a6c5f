import { open, readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import type { StepFindings } from '../../findings.js';
import { optionalNumber, readReport } from '../format.js';
import { cutShort, reportEarlyEnd, reportError, reportFailure } from './failures.js';
import { noteRun } from './results.js';
import type { RunSettings, Tool } from './tool.js';

const FILE_HEADING = /^(?:::group::)?(\S.*\.[cm]?[jt]sx?):$/;
const RESULT = /^(?:\((pass|fail|skip|todo)\)|([✓✗»✎])) (.*?)(?: \[[\d.]+m?s\])?$/;
const QUOTED_SOURCE = /^\s*(\d+ \||\^\s*$)/;
const NO_FILES = /^(No tests found|The following filters did not match|error: 0 test files matching)/;
const HELD_LINES = 400;

interface Suite {
  name?: string;
  testsuite?: Suite[];
  testcase?: {
    name?: string;
    classname?: string;
    file?: string;
    line?: string;
    failure?: { type?: string }[];
    skipped?: unknown[];
  }[];
}

/** What only Bun's console output holds. */
interface Printed {
  /** By file and name. */
  explanations: Map<string, string[]>;
  lastFile?: string;
  /** It got as far as its summary, or found no files. */
  isOver: boolean;
  hasResults: boolean;
}

/** What the `bun` shim runs for `bun test`. It is written out as source, so it must stand alone. */
export function bunTest(require: NodeJS.Require, { reports, pattern, targets, measure }: RunSettings): void {
  const { spawn } = require('node:child_process') as typeof import('node:child_process');
  const { appendFileSync, existsSync, readFileSync, writeFileSync } = require('node:fs') as typeof import('node:fs');
  const [bun = '', ...given] = process.argv.slice(2);
  const report = `${reports}/${Date.now()}-${process.pid}.bun`;
  const switches = /^(--(watch|hot|bail|update-snapshots|only-failures|dots|changed)|-u)$/;
  const valued = /^--(reporter(-outfile)?|coverage-dir)$/;
  const takesValue =
    /^(--(timeout|rerun-each|retry|seed|coverage-reporter|test-name-pattern|max-concurrency|path-ignore-patterns|preload|require|import|config|cwd|env-file|conditions|define|loader|tsconfig-override)|-[trcdl])$/;
  const args = given.filter((arg, at) => {
    const [name, previous] = [arg.split('=')[0] ?? '', given[at - 1] ?? ''];
    const isFile = at > given.indexOf('test') && !arg.startsWith('-') && !takesValue.test(previous);
    const isValue = valued.test(previous) || (previous === '--bail' && /^\d+$/.test(arg));
    return !switches.test(name) && !valued.test(name) && !isValue && !(isFile && targets.length > 0);
  });
  // These settings outweigh the arguments, and a threshold would come into force.
  const settings = existsSync('bunfig.toml') ? readFileSync('bunfig.toml', 'utf8') : '';
  const canMeasure =
    !/coverage(Threshold|Path|Dir|Reporter)/.test(settings) && !args.some((arg) => /^(--config|-c)\b/.test(arg));
  const added = [
    ...['--no-install', '--pass-with-no-tests', '--reporter=junit', `--reporter-outfile=${report}.xml`],
    ...(measure.length > 0 && canMeasure ? ['--coverage', '--coverage-reporter=lcov'] : []),
    ...[`--coverage-dir=${report}.coverage`, ...(pattern === undefined ? [] : [`--test-name-pattern=${pattern}`])],
  ];

  // For what it takes to be an agent, Bun prints less.
  const { FARHAND_PRELOAD, CLAUDECODE, AGENT, REPL_ID, NODE_V8_COVERAGE, ...env } = process.env;
  env.NODE_OPTIONS = env.NODE_OPTIONS?.replace(`--require=${JSON.stringify(`${reports}/preload.cjs`)}`, '');
  writeFileSync(report, `${process.cwd()}\n`);
  const child = spawn(bun, [...args, ...added, ...targets], { env, stdio: ['inherit', 'inherit', 'pipe'] });
  child.stderr.on('data', (chunk: Buffer) => appendFileSync(report, chunk)).pipe(process.stderr);
  child.on('exit', (code) => {
    process.exitCode = code ?? 1;
    // Something that a test left running may hold the pipe open.
    setTimeout(() => child.stderr.destroy(), 500).unref();
  });
}

/** Its report is the folder in which it ran, and then what it printed. Its JUnit file lies beside that. */
export const bun: Tool = {
  programs: [],
  async read(report, { found, coverage }) {
    const file = await open(report);
    const lines = file.readLines()[Symbol.asyncIterator]();
    const cwd = String((await lines.next()).value);
    const printed = await readPrinted(lines, cwd, found);
    const xml = await readReport(`${report}.xml`).catch(() => undefined);
    // Bun writes no report of no tests.
    const hasNoTests = printed.isOver && !printed.hasResults;
    if (xml === undefined && hasNoTests) {
      noteRun(found, false);
      return;
    }
    if (xml === undefined) {
      if (printed.lastFile && !printed.isOver) reportEarlyEnd(printed.lastFile, found);
      throw cutShort('Bun');
    }

    const files = new Set<string>();
    const visit = ({ testsuite = [], testcase = [] }: Suite, titles: string[]): void => {
      for (const test of testcase) {
        // Before suites were nested, the class held their names.
        const name = [...(titles.length > 0 ? titles : [test.classname]), test.name].filter(Boolean).join(' > ');
        const path = resolve(cwd, test.file ?? '');
        files.add(path);
        if (!test.failure) {
          found.test(test.skipped ? 'skipped' : 'passed', { name, path });
          continue;
        }
        const said = printed.explanations.get(`${path}\n${name}`)?.shift();
        // Without its explanation, a failure cannot be told from another.
        if (said === undefined) found.details.partial = true;
        const explanation = test.failure[0]?.type === 'TimeoutError' ? 'The test timed out' : (said ?? '');
        reportFailure({ name, path, line: optionalNumber(test.line), explanation }, found);
      }
      for (const suite of testsuite) visit(suite, [...titles, suite.name ?? '']);
    };
    for (const suite of await suitesOf(xml)) visit(suite, []);
    noteRun(found, false);
    await coverage.addLcov(await readFile(`${report}.coverage/lcov.info`, 'utf8').catch(() => undefined), cwd, [
      ...files,
    ]);
  },
};

async function readPrinted(lines: AsyncIterable<string>, cwd: string, found: StepFindings): Promise<Printed> {
  const printed: Printed = { explanations: new Map(), isOver: false, hasResults: false };
  let held: string[] = [];
  let rules: number | undefined;
  // What a test prints comes before the source that Bun quotes.
  const take = (): string => {
    const lastQuote = held.findLastIndex((line) => QUOTED_SOURCE.test(line));
    const said = held.slice(lastQuote + 1);
    held = [];
    return said.join('\n').trim();
  };

  for await (const raw of lines) {
    const line = stripVTControlCharacters(raw);
    const [, heading] = FILE_HEADING.exec(line) ?? [];
    const [, word, sign, name] = RESULT.exec(line) ?? [];
    if (NO_FILES.test(line) || /^Ran \d+ tests? across/.test(line)) printed.isOver = true;
    if (line === '# Unhandled error between tests') [held, rules] = [[], 0];
    else if (rules !== undefined && /^-{20,}$/.test(line)) {
      if (++rules < 2) continue;
      reportError(printed.lastFile, take(), found);
      rules = undefined;
    } else if (heading && rules === undefined) [printed.lastFile, held] = [resolve(cwd, heading), []];
    else if (name !== undefined) {
      printed.hasResults = true;
      const [key, explanation] = [`${printed.lastFile ?? ''}\n${name}`, take()];
      if (word === 'fail' || sign === '✗')
        printed.explanations.set(key, [...(printed.explanations.get(key) ?? []), explanation]);
    } else if (held.push(line) > HELD_LINES) held.shift();
  }
  return printed;
}

/** One for each file. Unlike other JUnit reports, these tell a test's name only by how they nest. */
async function suitesOf(xml: string): Promise<Suite[]> {
  const { XMLParser } = await import('fast-xml-parser');
  const parser = new XMLParser({
    ignoreAttributes: false,
    attributeNamePrefix: '',
    trimValues: false,
    processEntities: { maxTotalExpansions: Infinity },
    isArray: (_name, _path, _isLeaf, isAttribute) => !isAttribute,
  });
  if (!xml.trimEnd().endsWith('</testsuites>')) throw cutShort('Bun');
  return (parser.parse(xml) as { testsuites: Suite[] }).testsuites[0]?.testsuite ?? [];
}
