import { readFile } from 'node:fs/promises';
import { extname, join, relative, resolve } from 'node:path';
import type { StepFindings } from '../../findings.js';
import { SCRIPT_FILE } from '../../../../syntax/script-tokens.js';
import { codeLines } from './code-lines.js';

const BUILT = /^(.*\/)?(dist|build|out|lib|cjs|esm?)\//;
const STARTS_PROGRAMS = /\b(spawn|exec|fork|execa|Worker)(File|Sync)*\(|\$`/;

export type IstanbulMap = Record<
  string,
  { statementMap: Record<string, Record<'start' | 'end', { line: number }>>; s: Record<string, number> }
>;

interface Measured {
  text: string;
  code: Map<number, number[]>;
  ran: Set<number>;
  idle: Set<number>;
  /** `never` is a tool's word that it was not loaded, and `unknown` means that it ran in a form that cannot be traced. */
  loading?: 'loaded' | 'never' | 'unknown';
}

/** Joins what each tool and process of a step knows about which lines ran. */
export class Coverage {
  /** The project's files that ran as they are or through a source map, where every such file would have been seen. */
  private readonly seen = new Set<string>();
  /** Folders of built code that ran with no map to its source. */
  private readonly builds = new Set<string>();
  private isPartial = false;
  private isUseless = false;

  private constructor(
    private readonly found: StepFindings,
    /** By absolute path. */
    readonly files: Map<string, Measured>,
  ) {}

  static async of(measure: string[], found: StepFindings): Promise<Coverage> {
    const files = new Map<string, Measured>();
    for (const path of measure.filter((name) => SCRIPT_FILE.test(name)).map((name) => join(found.root, name))) {
      const text = await readFile(path, 'utf8').catch(() => undefined);
      const code = text === undefined ? undefined : codeLines(text, path);
      if (text !== undefined && code) files.set(path, { text, code, ran: new Set(), idle: new Set() });
    }
    return new Coverage(found, files);
  }

  /** Some process ran the project's code unobserved, so a file that was not seen may yet have been loaded. */
  missProcess(): void {
    this.isPartial = true;
  }

  /** Tests ran unobserved, so nothing can be said. */
  giveUp(): void {
    this.isUseless = true;
  }

  see(path: string, { isMapped }: { isMapped: boolean }): void {
    this.found.loaded(path);
    const inside = relative(this.found.root, path);
    if (inside.startsWith('../') || inside.includes('node_modules/')) return;
    this.seen.add(path);
    const [folder] = isMapped ? [] : (BUILT.exec(inside) ?? []);
    if (folder) this.builds.add(join(this.found.root, folder));
  }

  line(path: string, line: number, hasRun: boolean): void {
    const file = this.files.get(path);
    if (!file) return;
    if (file.loading !== 'unknown') file.loading = 'loaded';
    (hasRun ? file.ran : file.idle).add(line);
  }

  loseTrace(path: string): void {
    const file = this.files.get(path);
    if (file) file.loading = 'unknown';
  }

  addIstanbul(map: IstanbulMap | undefined): void {
    if (!map) {
      this.giveUp();
      return;
    }
    for (const [path, { statementMap, s: counts }] of Object.entries(map)) {
      const file = this.files.get(path);
      const isLoaded = Object.values(counts).some(Boolean);
      if (isLoaded) this.found.loaded(path);
      if (!file) continue;
      // A file of functions has no statement that runs as it loads, so one without statements shows nothing.
      if (!isLoaded && Object.keys(counts).length > 0) file.loading ??= 'never';
      if (!isLoaded) continue;
      const statements = Object.entries(statementMap).map(([id, { start, end }]) => ({
        ...{ from: start.line, to: end.line, hasRun: Boolean(counts[id]) },
      }));
      const lines = new Map<number, boolean>();
      // The innermost statement decides.
      for (const { from, to, hasRun } of statements.sort((a, b) => b.to - b.from - (a.to - a.from)))
        for (let line = from; line <= to; line++) lines.set(line, hasRun);
      for (const { from, hasRun } of statements) if (hasRun) lines.set(from, true);
      for (const [line, hasRun] of lines) this.line(path, line, hasRun);
    }
  }

  async addLcov(lcov: string | undefined, cwd: string, testFiles: string[]): Promise<void> {
    if (this.files.size === 0 || lcov === undefined) {
      this.giveUp();
      return;
    }
    let path = '';
    for (const [, file, line, count] of lcov.matchAll(/^(?:SF:(.*)|DA:(\d+),(\d+))/gm)) {
      if (file === undefined) this.line(path, Number(line), count !== '0');
      else this.see((path = resolve(cwd, file)), { isMapped: false });
    }
    for (const test of testFiles) {
      this.see(test, { isMapped: true });
      if (STARTS_PROGRAMS.test(await readFile(test, 'utf8').catch(() => ''))) this.missProcess();
    }
  }

  report(): void {
    if (this.isUseless) return;
    for (const [path, { code, ran, idle, loading }] of this.files) {
      const isUnloaded = !this.isPartial && (loading === 'never' || (!loading && this.wouldHaveSeen(path)));
      if (loading !== 'loaded' && !isUnloaded) continue;
      const lines = [...code.keys()].filter((line) => isUnloaded || (idle.has(line) && !ran.has(line)));
      this.found.unrun(relative(this.found.root, path), lines);
    }
  }

  private wouldHaveSeen(path: string): boolean {
    const language = (file: string): string => extname(file).replace(/^\.[cm]?|x$/g, '');
    const isTraceable = [...this.seen].some((other) => language(other) === language(path));
    return isTraceable && !this.seen.has(path) && [...this.builds].every((folder) => path.startsWith(folder));
  }
}
