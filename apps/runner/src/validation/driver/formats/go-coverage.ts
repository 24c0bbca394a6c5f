import { readFile } from 'node:fs/promises';
import { basename, dirname, join, posix } from 'node:path';
import { goFlags } from '../go-flags.js';
import { ask } from './ask.js';
import { type StepContext, readReport } from './format.js';

const PROFILE = 'coverage.out';
const LISTING =
  '{{.Dir}}\t{{.ImportPath}}\t{{join .TestGoFiles "/"}}/{{join .XTestGoFiles "/"}}\t{{.TestImports}}{{.XTestImports}}';
/** A measured test program prints a warning when it is started again, which such a test may take for output. */
const NOTICES_COVERAGE = /os\.Args\[0\]|os\.Executable\(|testing\.CoverMode\(/;
const BLOCK = /^(.+):(\d+)\.(\d+),(\d+)\.(\d+) (\d+) (\d+)$/;
const NO_CODE = /^[\s{}()]*(\/\/.*)?$/;

interface GoPackage {
  dir: string;
  importPath: string;
  testFiles: string[];
  startsPrograms: boolean;
}

interface Measuring {
  /** Paths from the root, by the names that the profile gives them. */
  files: Map<string, string>;
  startsPrograms: boolean;
}

const measuring = new WeakMap<StepContext, Measuring>();

/** The flags that make `go test` measure the changed packages. None if they could change its outcome. */
export async function coverageFlags(context: StepContext): Promise<string[]> {
  const { step, reports, found } = context;
  const changed = (step.measure ?? []).filter((path) => /(?<!_test)\.go$/.test(path));
  if (changed.length === 0 || /(^| )--?cover/.test(goFlags())) return [];
  const where = { ...step, env: { ...step.env, GOFLAGS: goFlags() } };
  const folders = [...new Set(changed.map((path) => dirname(join(found.root, path))))];
  const own = await listPackages(['./...'], where);
  const others = folders.filter((folder) => !own.some(({ dir }) => dir === folder));
  // Another module's package can be measured only if this module's tests can import it.
  const imported = others.length > 0 ? await listPackages(['-deps', '-test', './...'], where) : [];
  if (await anyNoticesCoverage(own)) return [];

  let wanted = [...own, ...imported].filter(
    ({ dir, importPath }) => folders.includes(dir) && !/ |\.test$/.test(importPath),
  );
  // A package without tests needs covdata, which some distributions of Go lack.
  const isUntested = (one: GoPackage): boolean => own.includes(one) && one.testFiles.length === 0;
  if (wanted.some(isUntested) && (await ask(['go', 'tool', '-n', 'covdata'], where)).ending !== 'succeeded') {
    const untested = wanted.filter(isUntested).map(({ dir }) => dir);
    wanted = wanted.filter(({ dir }) => !untested.includes(dir));
  }
  const files = new Map<string, string>();
  for (const path of changed) {
    const owner = wanted.find(({ dir }) => dir === dirname(join(found.root, path)));
    if (owner) files.set(posix.join(owner.importPath, basename(path)), path);
  }
  if (files.size === 0) return [];
  measuring.set(context, { files, startsPrograms: own.some(({ startsPrograms }) => startsPrograms) });
  const packages = new Set(wanted.map(({ importPath }) => importPath));
  return [`-coverprofile=${join(reports, PROFILE)}`, `-coverpkg=${[...packages].join(',')}`];
}

async function listPackages(args: string[], where: Parameters<typeof ask>[1]): Promise<GoPackage[]> {
  const { stdout } = await ask(['go', 'list', '-e', '-f', LISTING, ...args], where);
  return stdout
    .split('\n')
    .filter(Boolean)
    .map((line) => {
      const [dir = '', importPath = '', tests = '', imports = ''] = line.split('\t');
      const testFiles = tests.split('/').filter(Boolean);
      return { dir, importPath, testFiles, startsPrograms: imports.includes('os/exec') };
    });
}

async function anyNoticesCoverage(packages: GoPackage[]): Promise<boolean> {
  for (const { dir, testFiles } of packages) {
    for (const name of testFiles)
      if (NOTICES_COVERAGE.test(await readFile(join(dir, name), 'utf8').catch(() => ''))) return true;
  }
  return false;
}

/** Notes the lines that no test ran. Call it only if every test program got to its end, where it writes its counts. */
export async function readCoverage(context: StepContext): Promise<void> {
  const { reports, found } = context;
  const { files, startsPrograms } = measuring.get(context) ?? {};
  if (!files) return;
  // Each test program lists every block, and one that any of them ran has been run.
  const blocks = new Map<string, Map<string, boolean>>();
  for (const line of (await readReport(join(reports, PROFILE)).catch(() => '')).split('\n')) {
    const [, file = '', ...numbers] = BLOCK.exec(line) ?? [];
    const path = files.get(file);
    if (!path || numbers[4] === '0') continue;
    const ofFile = blocks.get(path) ?? new Map<string, boolean>();
    const span = numbers.slice(0, 4).join();
    blocks.set(path, ofFile.set(span, ofFile.get(span) === true || numbers[5] !== '0'));
  }
  for (const [path, ofFile] of blocks) {
    // A test may have built and started this code as a program, which is not measured.
    if (startsPrograms && ![...ofFile.values()].includes(true)) continue;
    // Columns count bytes.
    const source = await readFile(join(found.root, path), 'latin1').catch(() => undefined);
    if (source === undefined || /^(\/\/|\/\*)line /m.test(source)) continue;
    const lines = source.split('\n');
    const unrun = [...ofFile].flatMap(([span, ran]) => (ran ? [] : linesWithCode(span, lines)));
    found.unrun(
      path,
      [...new Set(unrun)].sort((a, b) => a - b),
    );
  }
}

function linesWithCode(span: string, lines: string[]): number[] {
  const [first = 1, from = 1, last = 1, to = 1] = span.split(',').map(Number);
  return lines.slice(first - 1, last).flatMap((text, at) => {
    const line = first + at;
    const inside = text.slice(line === first ? from - 1 : 0, line === last ? to - 1 : undefined);
    return NO_CODE.test(inside.trim()) ? [] : [line];
  });
}
