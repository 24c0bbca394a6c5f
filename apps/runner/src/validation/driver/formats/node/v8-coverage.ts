import { existsSync, readFileSync } from 'node:fs';
import { readFile, readdir } from 'node:fs/promises';
import { SourceMap, type SourceMapPayload, type SourceMapping } from 'node:module';
import { join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { isTestPath } from '../../../../files/test-paths.js';
import { type StepContext, readReport } from '../format.js';
import type { Coverage } from './coverage.js';

interface Range {
  startOffset: number;
  endOffset: number;
  count: number;
}

interface Mapped {
  lineLengths: number[];
  data: SourceMapPayload | null;
}

interface Dump {
  result: { url: string; functions: { ranges: Range[] }[] }[];
  'source-map-cache'?: Record<string, Mapped | undefined>;
}

/** What the witness notes. `folder` is another than ours under a tool such as c8. */
interface Started {
  pid: number;
  folder: string;
  isOwn: boolean;
}

/** Reads what NODE_V8_COVERAGE left. */
export async function readV8Coverage({ reports, found }: StepContext, coverage: Coverage): Promise<void> {
  const noted = await readFile(join(reports, 'processes'), 'utf8').catch(() => '');
  const started = noted.split('\n').flatMap((line) => (line ? (JSON.parse(line) as Started) : []));
  const own = join(reports, 'v8');
  const dumped = new Set<number>();
  const scripts: Script[] = [];
  for (const folder of new Set([own, ...started.map((one) => one.folder).filter(Boolean)])) {
    for (const name of await readdir(folder).catch(() => [])) {
      const pid = Number(/^coverage-(\d+)-/.exec(name)?.[1]);
      if (folder !== own && !started.some((one) => one.pid === pid)) continue;
      const dump = (await readReport(join(folder, name))
        .then(JSON.parse)
        .catch(() => undefined)) as Dump | undefined;
      if (!dump) continue;
      dumped.add(pid);
      scripts.push(...addDump(dump, coverage));
    }
  }
  if (started.some(({ pid, isOwn }) => isOwn && !dumped.has(pid))) coverage.missProcess();
  // Where no test was seen, these were only a build's processes, or the tests ran in something other than Node.
  const sawTests = scripts.some(({ path }) => isTestPath(relative(found.root, path)));
  if (!sawTests && !found.tests) {
    coverage.giveUp();
    return;
  }
  for (const { path, isMapped } of scripts) {
    if (sawTests) coverage.see(path, { isMapped });
    else found.loaded(path);
  }
}

interface Script {
  path: string;
  isMapped: boolean;
}

/** Returns the files that ran. */
function addDump({ result, 'source-map-cache': maps = {} }: Dump, coverage: Coverage): Script[] {
  return result.flatMap(({ url, functions }): Script[] => {
    const path = pathOf(url);
    if (!path || path.includes('/node_modules/')) return [];
    const ranges = functions.flatMap((one) => one.ranges);
    const length = ranges.reduce((most, { endOffset }) => Math.max(most, endOffset), 0);
    const file = coverage.files.get(path);
    const { data, lineLengths = [] } = maps[url] ?? {};
    const sources = data?.sources.map(pathOf) ?? [];
    const shift = file && !sources.includes(path) ? shiftOf(file.text, length, url, path) : undefined;

    if (file && shift !== undefined) {
      const hasRun = paint(ranges, length);
      for (const [line, offsets] of file.code)
        coverage.line(
          path,
          line,
          offsets.some((at) => hasRun[at - shift]),
        );
    } else if (!sources.includes(path)) coverage.loseTrace(path);

    if (data && sources.some((source) => coverage.files.has(source))) {
      // A map that was left from another version of the code would mark the wrong lines.
      const mapped = lineLengths.reduce((sum, one) => sum + one + 1, -1);
      for (const [at, source] of sources.entries()) {
        const content = (data.sourcesContent as (string | null)[] | undefined)?.[at]?.trim();
        const isStale = content && content !== coverage.files.get(source)?.text.trim();
        if (isStale || Math.abs(mapped - length) > 1) coverage.loseTrace(source);
      }
      addMapped(
        new SourceMap(data),
        { lineLengths, indents: indentsOf(path, length) },
        paint(ranges, length),
        coverage,
      );
    }
    return [path, ...sources].filter(Boolean).map((one) => ({ path: one, isMapped: Boolean(data) }));
  });
}

/** How far the offsets in a file are from those in its script, or nothing if the script is other code. */
function shiftOf(text: string, length: number, url: string, path: string): number | undefined {
  // Node blanks out types, and adds the file's name.
  const extra = ['', `\n\n//# sourceURL=${url}`, `\n\n//# sourceURL=${path}`].flatMap((end) => [end, `${end};`]);
  const shifts = text.startsWith('\ufeff') ? [1, 0] : [0];
  const ends = /\.[cm]?ts$/.test(path) ? extra : [''];
  return shifts.find((shift) => ends.some((end) => text.length - shift + end.length === length));
}

/** Of each line of a script, if it ran as it is on disk. */
function indentsOf(path: string, length: number): number[] {
  const text = existsSync(path) ? readFileSync(path, 'utf8') : '';
  return text.length === length ? text.split('\n').map((line) => line.search(/\S/)) : [];
}

function addMapped(
  map: SourceMap,
  { lineLengths, indents }: Record<'lineLengths' | 'indents', number[]>,
  hasRun: Uint8Array,
  coverage: Coverage,
): void {
  const paths = new Map(map.payload.sources.map((source) => [source, pathOf(source)]));
  let start = 0;
  for (const [line, length] of lineLengths.entries()) {
    for (let column = length - 1; column >= 0; column--) {
      const entry = map.findEntry(line, column) as Partial<SourceMapping>;
      if (entry.generatedLine !== line) break;
      column = Math.min(column, entry.generatedColumn ?? 0);
      // A line's first mapping may begin at its indentation, which lies outside the range of its statement.
      const ran = hasRun[start + Math.max(column, indents[line] ?? 0)] === 1;
      const path = paths.get(entry.originalSource ?? '');
      if (path) coverage.line(path, (entry.originalLine ?? 0) + 1, ran);
    }
    start += length + 1;
  }
}

/** For each offset, whether it ran. An inner range outweighs those around it. */
function paint(ranges: Range[], length: number): Uint8Array {
  const hasRun = new Uint8Array(length);
  const outerFirst = ranges.toSorted((a, b) => a.startOffset - b.startOffset || b.endOffset - a.endOffset);
  for (const { startOffset, endOffset, count } of outerFirst) hasRun.fill(Number(count > 0), startOffset, endOffset);
  return hasRun;
}

/** Empty for what is no file. */
function pathOf(url: string): string {
  return url.startsWith('file:///') ? fileURLToPath(url) : url.startsWith('/') ? url : '';
}
