import { DomainError, PROJECT_WORKFLOWS } from '@farhand/protocol';
import { loadAuthoring } from '@farhand/workflows';
import { mkdirSync, mkdtempSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { asTable } from '../admin/table.js';
import { Environment } from '../environment.js';
import { startLogging } from '../logging.js';
import { ensureSqlite } from '../sqlite/install.js';
import { dataDirOf, openLocalApp } from './local-app.js';

const authoring = await loadAuthoring();

export interface Outcome {
  facts: object;
  text: string;
  exitCode?: number;
}

export interface Common {
  root?: string;
  json?: boolean;
}

export type CheckOptions = Common & { only?: string[]; base?: string; ledger?: string };
export type CensusOptions = Common & { data?: string; workflow?: string; status?: string; list?: boolean };

export interface WalkOptions extends Common {
  mode: 'fresh' | 'reference';
  contextTokens: number;
  choose?: string[];
  everyBranch?: boolean;
  redispatch?: boolean;
  gate?: string | true;
  tolerance: number;
  saveBaseline?: string | true;
}

export async function check({ root = PROJECT_WORKFLOWS, ...options }: CheckOptions): Promise<Outcome> {
  const report = await authoring.check({ ...options, root: resolve(root) });
  const { findings, stale, fixed = [], harmless, fix_later, guards, workflows } = report;
  const lines = (found: typeof stale, mark = ''): string[] =>
    found.map(({ check, site, detail }) => `${mark}${join(root, site)}: ${detail} [${check}]`);
  const counts = Object.entries({
    stale: stale.length,
    fixed: fixed.length,
    harmless,
    'to fix later': fix_later,
  }).filter(([, count]) => count > 0);
  const summary = [
    `findings: ${findings.length}`,
    ...counts.map((count) => count.join(': ')),
    `guards: ${guards.length}`,
    `workflows: ${workflows.length}`,
  ];
  const text = [
    ...lines(findings),
    ...lines(stale, 'stale ledger entry: '),
    ...lines(fixed, 'fixed: '),
    summary.join(', '),
  ].join('\n');
  return { facts: report, text, exitCode: report.clean ? 0 : 1 };
}

export async function walk(id: string, { root: given = PROJECT_WORKFLOWS, ...options }: WalkOptions): Promise<Outcome> {
  startLogging('error');
  const root = resolve(given);
  const library = await authoring.readLibrary(root);
  const session = new authoring.PretendedSession();
  const choices = new Map(options.choose?.map(choiceOf));
  const scratch = mkdtempSync(join(tmpdir(), 'farhand-walk-'));
  const report = await (async () => {
    const app = await openLocalApp(scratch, {
      root,
      enforce: true,
      evidence: session.evidence,
      workspace: '/walk',
      makesNoFolders: true,
    });
    const robot = new authoring.Robot(app, library, session, { ...options, choices });
    return robot.walk(id).finally(() => app.close());
  })().finally(() => rmSync(scratch, { recursive: true }));

  const { completed, error, activities, characters, calls, contexts, redispatch } = report;
  const fileOf = (flag: string | true): string => (flag === true ? join(root, 'walk-baseline.json') : flag);
  if (completed && options.saveBaseline) authoring.saveBaseline(fileOf(options.saveBaseline), report);
  const gate =
    completed && options.gate
      ? authoring.compareWithBaseline(fileOf(options.gate), report, options.tolerance)
      : undefined;
  const lines = [
    `${id}: ${activities.join(' > ')}`,
    completed
      ? `characters: ${characters}, calls: ${calls}, contexts: ${contexts}`
      : `It did not complete. ${error ?? ''}`,
    redispatch &&
      `Sent again, its activities take ${redispatch.by_reference} characters in place of ${redispatch.fresh}.`,
    gate &&
      `${gate.change_percent}% on the baseline of ${gate.baseline}${gate.passed ? '.' : ': too much. If it is meant, record it with --save-baseline.'}`,
  ];
  return {
    facts: { ...report, gate },
    text: lines.filter(Boolean).join('\n'),
    exitCode: !completed ? 2 : gate?.passed === false ? 3 : 0,
  };
}

function choiceOf(text: string): [string, string] {
  const [, checkpoint, option] = /^(.+)=(.+)$/.exec(text) ?? [];
  if (checkpoint && option) return [checkpoint, option];
  throw new DomainError('invalid_arguments', `--choose ${text} names no option.`, 'Write checkpoint=option.');
}

export async function census({ root, data, list, ...filters }: CensusOptions): Promise<Outcome> {
  const library = root === undefined ? undefined : await authoring.readLibrary(resolve(root));
  const url = data === undefined ? new Environment().get('DATABASE_URL') : undefined;
  if (!url) await ensureSqlite();
  const { runs, ...counts } = await authoring.takeCensus({ ...filters, library, dataDir: dataDirOf(data), url });
  const text = list
    ? asTable(['session_index', 'workflow', 'status', 'activity', 'slug', 'parent', 'updated_at'], runs)
    : asTable(['workflow', 'version', 'status', 'activity', 'runs', ...(library ? ['drift'] : [])], counts.groups);
  return { facts: { ...counts, ...(list && { runs }) }, text };
}

export async function profile(
  transcript: string,
  { root = join(homedir(), '.claude', 'projects') }: Common,
): Promise<Outcome> {
  const facts = await authoring.profileTranscript(findTranscript(transcript, root));
  const { orchestrator, workers, total, timeline, unreadable_lines } = facts;
  const rows = Object.entries({ orchestrator, workers, total }).map(([who, usage]) => ({ who, ...usage }));
  const parts = [
    asTable(['who', ...Object.keys(total)], rows),
    timeline.length > 0 && asTable(['at', 'event', 'orchestrator_tokens', 'worker_tokens'], timeline),
    unreadable_lines > 0 && `Lines that are not JSON, and were left out: ${unreadable_lines}.`,
  ];
  return { facts, text: parts.filter(Boolean).join('\n\n') };
}

function findTranscript(given: string, root: string): string {
  const kindOf = (path: string): ReturnType<typeof statSync> => statSync(path, { throwIfNoEntry: false });
  if (kindOf(given)?.isFile()) return given;
  const files = kindOf(root)?.isDirectory() ? readdirSync(root, { recursive: true, encoding: 'utf8' }) : [];
  const found = files.find((file) => basename(file) === `${given}.jsonl`);
  if (found) return join(root, found);
  throw new DomainError('not_found', `${given} is neither a file nor a session in ${root}.`, 'Check it.');
}

export function writeSchemas(dir: string): void {
  mkdirSync(dir, { recursive: true });
  for (const name of authoring.SCHEMA_NAMES)
    writeFileSync(join(dir, `${name}.schema.json`), `${JSON.stringify(authoring.jsonSchemaOf(name), null, 2)}\n`);
}
